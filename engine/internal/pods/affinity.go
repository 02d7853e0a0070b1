package pods

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
)

const (
	// maxAffinityAttributes bounds the proofs that one pod can ask for.
	maxAffinityAttributes = 16
	// maxTerms bounds the growth of a pod's affinity, since each choice of labels multiplies its terms.
	maxTerms = 64
)

// LabelChoice is some label keys, sorted, of which a node must have at least one.
type LabelChoice []string

// Affinity is what admission adds to a pod that has KeyNodeAffinity.
type Affinity struct {
	// Required is the pod's whole required node affinity, with the additions. It is nil if there are none.
	Required *corev1.NodeSelector
	// Added holds what the pod's own selector and affinity did not ensure already.
	Added []LabelChoice
}

// AffinityAttributes returns the attributes whose labels a wired pod is to be steered towards. They
// are the first few that it requires. There are none if it does not ask for that, or can get no affinity.
func AffinityAttributes(pod *corev1.Pod) []attribute.Attribute {
	if pod.Annotations[KeyNodeAffinity] != "true" || whyNoAffinity(pod) != "" {
		return nil
	}
	attributes := requiredFromLabels(pod)
	return attributes[:min(len(attributes), maxAffinityAttributes)]
}

// requiredFromLabels returns the attributes that a pod requires, and that may come from a node's labels.
func requiredFromLabels(pod *corev1.Pod) []attribute.Attribute {
	var attributes []attribute.Attribute
	for _, ask := range ReadRequest(pod).Asks {
		source := ask.Attribute.Source()
		if ask.Required && (source == attribute.SourceLabel || source == attribute.SourceValue) {
			attributes = append(attributes, ask.Attribute)
		}
	}
	return attributes
}

// whyNoAffinity says why a wired pod gets no affinity under any policies. It is empty if it may get some.
func whyNoAffinity(pod *corev1.Pod) string {
	owner := metav1.GetControllerOfNoCopy(pod)
	switch {
	case pod.Spec.NodeName != "":
		return "the pod names its node, and a kubelet fails a pod whose affinity does not match"
	case owner != nil && owner.Kind == "DaemonSet":
		return "each pod of a DaemonSet is for one node"
	case len(requiredFromLabels(pod)) == 0:
		return "the pod requires no label or value"
	case !hasGatedContainer(pod):
		return "no container has the gate, so the pod starts on any node"
	default:
		return ""
	}
}

func hasGatedContainer(pod *corev1.Pod) bool {
	for _, container := range containersOf(pod) {
		if hasGate(container) {
			return true
		}
	}
	return false
}

// AddAffinity narrows each term of a pod's required node affinity to the nodes that meet all the
// choices. It does not change the pod. Given its own result, it adds nothing more.
//
// A choice that would make too many terms is left out, which only leaves more nodes to the pod.
func AddAffinity(pod *corev1.Pod, choices []LabelChoice) Affinity {
	terms, hasOwnTerms := ownTerms(pod)
	var added []LabelChoice
	// One choice may meet another in some terms, so that one which was too large before now fits.
	for before := -1; before != len(added); {
		before = len(added)
		for _, choice := range choices {
			if isSelected(pod.Spec.NodeSelector, choice) {
				continue
			}
			narrowed, hasChanged := narrowTerms(terms, choice, hasOwnTerms)
			if hasChanged && len(narrowed) <= max(maxTerms, len(terms)) {
				terms = narrowed
				added = append(added, choice)
			}
		}
	}
	if len(added) == 0 {
		return Affinity{}
	}
	return Affinity{Required: &corev1.NodeSelector{NodeSelectorTerms: terms}, Added: added}
}

// ownTerms returns the terms of a pod's required node affinity. For a pod with none, it returns one empty term to build on.
func ownTerms(pod *corev1.Pod) (terms []corev1.NodeSelectorTerm, hasOwn bool) {
	affinity := pod.Spec.Affinity
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return []corev1.NodeSelectorTerm{{}}, false
	}
	return affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms, true
}

func isSelected(nodeSelector map[string]string, choice LabelChoice) bool {
	return slices.ContainsFunc(choice, func(key string) bool {
		_, isThere := nodeSelector[key]
		return isThere
	})
}

// narrowTerms makes each term need one of some labels. A node need match only one term, so a term
// becomes one for each label.
func narrowTerms(terms []corev1.NodeSelectorTerm, choice LabelChoice, areOwn bool) (narrowed []corev1.NodeSelectorTerm, hasChanged bool) {
	for _, term := range terms {
		// To the scheduler an empty term matches no node. With a label added, it would match some.
		matchesNothing := areOwn && len(term.MatchExpressions) == 0 && len(term.MatchFields) == 0
		if matchesNothing || ensuresOneOf(term, choice) {
			narrowed = append(narrowed, term)
			continue
		}
		for _, key := range choice {
			exists := corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpExists}
			narrowed = append(narrowed, corev1.NodeSelectorTerm{
				MatchExpressions: append(slices.Clip(term.MatchExpressions), exists),
				MatchFields:      term.MatchFields,
			})
		}
		hasChanged = true
	}
	return narrowed, hasChanged
}

// ensuresOneOf reports whether every node that matches a term has one of some labels.
func ensuresOneOf(term corev1.NodeSelectorTerm, choice LabelChoice) bool {
	return slices.ContainsFunc(term.MatchExpressions, func(requirement corev1.NodeSelectorRequirement) bool {
		matchesAbsent := requirement.Operator == corev1.NodeSelectorOpNotIn || requirement.Operator == corev1.NodeSelectorOpDoesNotExist
		return !matchesAbsent && slices.Contains(choice, requirement.Key)
	})
}
