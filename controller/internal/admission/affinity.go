package admission

import (
	"context"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
)

const waitsAtSchedulingGate = "the pod waits at the scheduling gate " + engine.SchedulingGate

// addAffinity keeps a wired pod off the nodes that lack the labels behind its required
// attributes, if it asks for that. The labels come from the policies, so this is only for
// the secret path. They tell nothing of any node, so a dry run gets them too.
//
// The pod leaves with the scheduling gate if, and only if, those labels cannot be told yet. The leader then takes over.
func (h *Handler) addAffinity(ctx context.Context, ans *answer, pod *corev1.Pod, isDryRun bool) {
	attributes := engine.AffinityAttributes(pod)
	if len(attributes) == 0 {
		ans.removeSchedulingGate(pod)
		return
	}
	summary := state.NewPod(pod)
	summary.IsDryRun = isDryRun
	needs, err := h.cluster.LabelsBehind(ctx, summary, attributes)
	switch {
	case err != nil:
		ans.addSchedulingGate(pod)
		ans.leaveToLeader(summary.Key, err)
		ans.warnings = append(ans.warnings, waitsAtSchedulingGate+" until the controller has confirmed the policies")
	case len(needs.Awaited) > 0:
		ans.addSchedulingGate(pod)
		ans.outcome = held
		ans.warnings = append(ans.warnings, waitsAtSchedulingGate+" until a policy gives its namespace "+string(needs.Awaited[0]))
	default:
		ans.removeSchedulingGate(pod)
		ans.setRequiredAffinity(pod, engine.AddAffinity(pod, needs.Choices).Required)
	}
}

// keepAffinity lets the manifest of a Pod be applied again. A list of terms is replaced as a whole, so
// that would take off what nodeinfo added, and the API server refuses any such change.
// A manifest that was saved from a waiting pod, or copied from a wired template, would also put back the scheduling gate.
func (a *answer) keepAffinity(stored, updated *corev1.Pod) {
	a.setRequiredAffinity(updated, engine.AffinityToKeep(stored, updated))
	if !engine.HasSchedulingGate(stored) {
		a.removeSchedulingGate(updated)
	}
}

// addSchedulingGate makes a new pod wait, with room for the affinity that is to come.
func (a *answer) addSchedulingGate(pod *corev1.Pod) {
	a.setRequiredAffinity(pod, engine.SpareTerms(pod))
	if !engine.HasSchedulingGate(pod) {
		gates := append(slices.Clip(pod.Spec.SchedulingGates), corev1.PodSchedulingGate{Name: engine.SchedulingGate})
		a.add("/spec/schedulingGates", gates)
	}
}

func (a *answer) removeSchedulingGate(pod *corev1.Pod) {
	i := slices.Index(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: engine.SchedulingGate})
	switch {
	case i < 0:
	case len(pod.Spec.SchedulingGates) == 1:
		// An older API server takes an empty list for a change, and writes the pod again.
		a.remove([]engine.Path{{"spec", "schedulingGates"}})
	default:
		a.remove([]engine.Path{{"spec", "schedulingGates", strconv.Itoa(i)}})
	}
}

// setRequiredAffinity replaces the required node affinity of a pod, and keeps the rest of the affinity that it has.
// Given nil, it does nothing.
func (a *answer) setRequiredAffinity(pod *corev1.Pod, required *corev1.NodeSelector) {
	nodeAffinity := &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}
	switch {
	case required == nil:
	case pod.Spec.Affinity == nil:
		a.add("/spec/affinity", corev1.Affinity{NodeAffinity: nodeAffinity})
	case pod.Spec.Affinity.NodeAffinity == nil:
		a.add("/spec/affinity/nodeAffinity", nodeAffinity)
	default:
		a.add("/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution", required)
	}
}
