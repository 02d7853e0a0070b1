package pods

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine/results"
	"nodeinfo.dev/nodeinfo/internal/spell"
)

// Admit says what admission does with a pod, whose namespace must be set.
//
// A pod that does not use nodeinfo is never refused. Nor is one in kube-system
// or with KeyGate "false" refused for a malformed request: it gets warnings.
func Admit(pod *corev1.Pod, options results.AdmitOptions) results.Admission {
	if options.Unserved {
		return results.Admission{Pod: pod, Problems: asWarnings(Wire(pod).Problems)}
	}
	var admission results.Admission
	switch {
	case options.ControllerDown:
		admission = admitInOutage(pod)
	case options.Final:
		admission = admitFinally(pod)
	default:
		admission = admitAndWire(pod)
	}
	admission.Served = !isMirror(pod)
	admission.Refused = results.HasErrors(admission.Problems)
	return admission
}

// admitAndWire is the work of the mutating webhooks. They wire the pod, and take off the
// controller-owned and projected keys, which a pod has if it was made from a copy of a running one.
func admitAndWire(pod *corev1.Pod) results.Admission {
	var unprojected []results.Path
	if !isMirror(pod) {
		pod, unprojected = withoutProjections(pod)
	}
	wiring := Wire(pod)
	admission := results.Admission{
		Pod: wiring.Pod, Insertions: wiring.Insertions, Expanded: wiring.Expanded, Problems: wiring.Problems, Unprojected: unprojected,
	}
	if isMirror(pod) {
		admission.Pod, admission.Insertions, admission.Expanded = pod.DeepCopy(), nil, false
	}
	excuseLateContainers(pod, admission.Problems)
	if isNeverRefused(pod) {
		admission.Problems = asWarnings(admission.Problems)
	}

	for _, key := range ownedKeysOf(pod.Annotations) {
		delete(admission.Pod.Annotations, key)
		admission.Removed = append(admission.Removed, annotationPath(key))
	}
	for _, key := range ownedKeysOf(pod.Labels) {
		// An owner that selects on a removed label would create pods without end.
		if metav1.GetControllerOfNoCopy(pod) != nil {
			admission.Problems = append(admission.Problems, forgedKey(labelPath(key)))
			continue
		}
		delete(admission.Pod.Labels, key)
		admission.Removed = append(admission.Removed, labelPath(key))
	}
	return admission
}

// admitFinally is the work of the validating webhook, which sees the pod as it will be stored.
func admitFinally(pod *corev1.Pod) results.Admission {
	admission := results.Admission{Pod: pod}
	// A pod that is created with a node has been given its annotations by now.
	if pod.Spec.NodeName == "" {
		for _, key := range ownedKeysOf(pod.Annotations) {
			admission.Problems = append(admission.Problems, forgedKey(annotationPath(key)))
		}
	}
	for _, key := range ownedKeysOf(pod.Labels) {
		admission.Problems = append(admission.Problems, forgedKey(labelPath(key)))
	}
	if isNeverRefused(pod) {
		return admission
	}
	wiring := Wire(pod)
	admission.Problems = append(admission.Problems, wiring.Problems...)
	if len(wiring.Insertions) > 0 {
		admission.Problems = append(admission.Problems, results.Problem{
			Path: wiring.Insertions[0].Path,
			Message: "the pod has a request that was not wired: " +
				"another webhook added it after nodeinfo's last, or the controller did not answer",
			Hint: "run `kubectl nodeinfo doctor`",
		})
	}
	return admission
}

// isNeverRefused reports whether the pod is admitted whatever is wrong with its
// request, because the cluster may depend on it.
func isNeverRefused(pod *corev1.Pod) bool {
	return pod.Namespace == metav1.NamespaceSystem || optsOutOfGate(pod) || isMirror(pod)
}

// isMirror reports whether the pod only reflects one that the kubelet runs from a file, so that wiring
// it would do nothing. Anyone can mark a pod so, and its keys are therefore checked like any other's.
func isMirror(pod *corev1.Pod) bool {
	return metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey)
}

// excuseLateContainers turns the error for a name in KeyContainers that no
// container has into a warning, since a later webhook may add that container. A
// name that looks like a typo of one of the pod's other containers stays an error.
func excuseLateContainers(pod *corev1.Pod, problems []results.Problem) {
	named := splitList(pod.Annotations[KeyContainers])
	unnamed := slices.DeleteFunc(containerNames(pod), func(name string) bool { return slices.Contains(named, name) })
	excused := map[string]bool{}
	for _, name := range named {
		if _, isTypo := spell.Nearest(name, unnamed); !isTypo {
			excused[noSuchContainer(name)] = true
		}
	}
	for i, p := range problems {
		if excused[p.Message] {
			problems[i].Message += ", so it is refused unless another webhook adds one"
			problems[i].Warning = true
		}
	}
}

// forgedKey is the error for a controller-owned annotation or label that somebody else set.
func forgedKey(at results.Path) results.Problem {
	return results.Problem{
		Path:    at,
		Message: fmt.Sprintf("only the controller may set %q, so admission refuses the pod", at[len(at)-1]),
		Hint:    "remove it from the pod template and selector, and ask for the attribute with " + EnvPrefix + "NAME or " + KeyLabels,
	}
}

// asWarnings turns each of the problems into a warning, in place.
func asWarnings(problems []results.Problem) []results.Problem {
	for i := range problems {
		problems[i].Warning = true
	}
	return problems
}

// ownedKeysOf returns the controller-owned keys of some annotations or labels, in order.
func ownedKeysOf(entries map[string]string) []string {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(entries)), func(key string) bool { return !IsOwned(key) })
	slices.Sort(keys)
	return keys
}
