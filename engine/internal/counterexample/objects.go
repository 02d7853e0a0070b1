package counterexample

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
)

// Objects returns the namespace and the first node. It reports false if the API server would refuse one,
// or might: an example has to be valid, and need not be the oddest one that is.
func (x Example) Objects() (namespace *corev1.Namespace, node *corev1.Node, isValid bool) {
	namespace = &corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
	namespace.Name = x.NamespaceName
	node = &corev1.Node{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}}
	node.Name = x.NodeName

	isValid = len(validation.IsDNS1123Label(namespace.Name)) == 0 && len(validation.IsDNS1123Subdomain(node.Name)) == 0
	var entries []Fact
	for _, fact := range x.Facts {
		if fact.Side != Second {
			entries = append(entries, fact.entries()...)
		}
	}
	for _, fact := range entries {
		var isAdded bool
		if fact.Map.OfNamespace {
			isAdded = addMetadata(&namespace.ObjectMeta, fact)
		} else {
			isAdded = addToNode(node, fact)
		}
		isValid = isValid && isAdded && attribute.IsText(fact.Key+fact.Text)
	}
	return namespace, node, isValid && hasRoom(namespace.Annotations) && hasRoom(node.Annotations)
}

func hasRoom(annotations map[string]string) bool {
	return apivalidation.ValidateAnnotationsSize(annotations) == nil
}

func addMetadata(meta *metav1.ObjectMeta, fact Fact) bool {
	entry := map[string]string{fact.Key: fact.Text}
	if fact.Map.Source == attribute.SourceLabel {
		metav1.SetMetaDataLabel(meta, fact.Key, fact.Text)
		return len(metavalidation.ValidateLabels(entry, nil)) == 0
	}
	metav1.SetMetaDataAnnotation(meta, fact.Key, fact.Text)
	// The API server parses these two on a Node.
	isParsed := fact.Key == corev1.TaintsAnnotationKey || fact.Key == corev1.PreferAvoidPodsAnnotationKey
	return !isParsed && len(apivalidation.ValidateAnnotations(entry, nil)) == 0
}

func addToNode(node *corev1.Node, fact Fact) bool {
	switch fact.Map.Source {
	case attribute.SourceLabel, attribute.SourceAnnotation:
		return addMetadata(&node.ObjectMeta, fact)
	case attribute.SourceAddress:
		return addAddresses(&node.Status, fact)
	case attribute.SourceCapacity:
		return addResource(&node.Status.Capacity, fact)
	case attribute.SourceAllocatable:
		return addResource(&node.Status.Allocatable, fact)
	case attribute.SourceCondition:
		condition := corev1.NodeCondition{Type: corev1.NodeConditionType(fact.Key), Status: corev1.ConditionStatus(fact.Text)}
		node.Status.Conditions = append(node.Status.Conditions, condition)
		return fact.Key != ""
	case attribute.SourceInfo:
		return setInfo(&node.Status.NodeInfo, fact)
	case attribute.SourceSpec:
		return setSpec(&node.Spec, fact)
	case attribute.SourceTaint:
		return addTaints(&node.Spec, fact)
	default:
		return false
	}
}

func addAddresses(status *corev1.NodeStatus, fact Fact) bool {
	isListed := map[string]bool{}
	for text := range strings.SplitSeq(fact.Text, ",") {
		if isListed[text] {
			return false
		}
		isListed[text] = true
		status.Addresses = append(status.Addresses, corev1.NodeAddress{Type: corev1.NodeAddressType(fact.Key), Address: text})
	}
	return fact.Key != ""
}

func addResource(list *corev1.ResourceList, fact Fact) bool {
	// Parsing takes time in the size of the exponent.
	const longestQuantity = 24
	if len(fact.Text) > longestQuantity || strings.ContainsAny(strings.TrimRight(fact.Text, "Ei"), "eE") {
		return false
	}
	quantity, err := resource.ParseQuantity(fact.Text)
	if err != nil {
		return false
	}
	if *list == nil {
		*list = corev1.ResourceList{}
	}
	name := corev1.ResourceName(fact.Key)
	(*list)[name] = quantity

	const milli = 1000
	mayBeFraction := name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage
	return fact.Key != "" && quantity.Sign() >= 0 && (mayBeFraction || quantity.MilliValue()%milli == 0)
}

func setInfo(info *corev1.NodeSystemInfo, fact Fact) bool {
	field, isKnown := map[string]*string{
		"architecture":            &info.Architecture,
		"bootID":                  &info.BootID,
		"containerRuntimeVersion": &info.ContainerRuntimeVersion,
		"kernelVersion":           &info.KernelVersion,
		"kubeletVersion":          &info.KubeletVersion,
		"machineID":               &info.MachineID,
		"operatingSystem":         &info.OperatingSystem,
		"osImage":                 &info.OSImage,
		"systemUUID":              &info.SystemUUID,
	}[fact.Key]
	if isKnown {
		*field = fact.Text
	}
	return isKnown
}

func setSpec(spec *corev1.NodeSpec, fact Fact) bool {
	if fact.Key == "providerID" {
		spec.ProviderID = fact.Text
		return true
	}
	spec.PodCIDRs = strings.Split(fact.Text, ",")
	spec.PodCIDR = spec.PodCIDRs[0]
	// A node has at most one range of each family.
	hasFamily := map[int]bool{}
	for _, text := range spec.PodCIDRs {
		prefix, err := netip.ParsePrefix(text)
		family := prefix.Addr().BitLen()
		if err != nil || prefix != prefix.Masked() || prefix.Addr().Is4In6() || hasFamily[family] {
			return false
		}
		hasFamily[family] = true
	}
	return fact.Key == "podCIDRs"
}

func addTaints(spec *corev1.NodeSpec, fact Fact) bool {
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	earlier := len(spec.Taints) // Those have other keys.
	for text := range strings.SplitSeq(fact.Text, ",") {
		value, effect, _ := strings.Cut(text, ":")
		taint := corev1.Taint{Key: fact.Key, Value: value, Effect: corev1.TaintEffect(effect)}
		isRepeated := slices.ContainsFunc(spec.Taints[earlier:], func(other corev1.Taint) bool { return other.MatchTaint(&taint) })
		isLikeLabel := len(metavalidation.ValidateLabels(map[string]string{taint.Key: value}, nil)) == 0
		if isRepeated || !isLikeLabel || !slices.Contains(effects, taint.Effect) {
			return false
		}
		spec.Taints = append(spec.Taints, taint)
	}
	return true
}
