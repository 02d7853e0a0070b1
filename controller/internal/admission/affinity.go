package admission

import (
	"context"
	"log/slog"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
)

// addAffinity keeps a wired pod off the nodes that lack the labels behind its required
// attributes, if it asks for that. The labels come from the policies, so this is only for
// the secret path. They tell nothing of any node, so a dry run gets them too.
//
// If this replica cannot tell, the pod is admitted with a warning. The gate still protects it.
func (h *Handler) addAffinity(ctx context.Context, ans *answer, pod *corev1.Pod) {
	summary := state.NewPod(pod)
	var failure error
	affinity := engine.NodeAffinity(pod, func(a engine.Attribute) (choices []engine.LabelChoice) {
		if failure == nil {
			choices, failure = h.cluster.LabelsBehind(ctx, summary, a)
		}
		return choices
	})
	if failure != nil {
		slog.Info("Admitted without node affinity", "pod", summary.String(), "err", failure)
		ans.warnings = append(ans.warnings, "node affinity could not be added, so the pod may be bound to a node on which it is held")
		ans.outcome = deferred
		return
	}
	if affinity.Required != nil {
		ans.setRequiredAffinity(pod.Spec.Affinity, affinity.Required)
	}
}

// setRequiredAffinity replaces the required node affinity of a pod, and keeps the rest of the affinity that it has.
func (a *answer) setRequiredAffinity(existing *corev1.Affinity, required *corev1.NodeSelector) {
	nodeAffinity := &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}
	switch {
	case existing == nil:
		a.add("/spec/affinity", corev1.Affinity{NodeAffinity: nodeAffinity})
	case existing.NodeAffinity == nil:
		a.add("/spec/affinity/nodeAffinity", nodeAffinity)
	default:
		a.add("/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution", required)
	}
}
