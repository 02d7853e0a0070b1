package admission

import (
	"context"
	"log/slog"
	"maps"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// checkProjection refuses a projection that does not compile. Its answer depends on nothing else, so it is served on a public path.
func checkProjection(_ context.Context, request *admissionv1.AdmissionRequest) (answer, error) {
	var projection v1alpha1.NodeInfoProjection
	if err := kjson.Unmarshal(request.Object.Raw, &projection); err != nil {
		return answer{}, err
	}
	_, problems := engine.CompileProjection(&projection)
	return answerFor(problems), nil
}

// addProjectedEnv gives a pod that has been admitted the env vars that projections ask for, and returns the result. They tell
// only what the namespace is offered, so a dry run gets them too. Whatever goes wrong, the pod goes on without them.
func (h *Handler) addProjectedEnv(ctx context.Context, ans *answer, pod *corev1.Pod) *corev1.Pod {
	if hasEnv, _ := h.cluster.EnvIsProjected(); !hasEnv {
		return pod
	}
	matching, failure := h.cluster.ProjectionsIn(ctx, pod.Namespace)
	coverage := matching.Cover(engine.ReadSubject(pod, engine.Request{}).Labels)
	ctx, cancel := context.WithTimeout(ctx, warningTimeout)
	defer cancel()
	wiring, _ := engine.AddProjectedEnv(pod, coverage, func(a engine.Attribute) bool {
		isOffered, err := h.options.Lister.IsOffered(ctx, pod.Namespace, a)
		if err != nil {
			failure = err
		}
		return isOffered
	})
	if failure != nil {
		slog.Info("Admitted without a projected env var", "namespace", pod.Namespace, "err", failure)
		ans.outcome = unanswered
		ans.warnings = append(ans.warnings, "the pod may lack a projected env var, since "+logListFailure(pod.Namespace, failure))
	}
	ans.insert(wiring.Insertions)
	return wiring.Pod
}

// projectingFor returns nil if a pod that is being placed has no projected key to gain or lose. Such a pod takes no live read.
// The binding is nil for a pod that is created with its node.
func (h *Handler) projectingFor(ctx context.Context, pod *state.Pod, binding *corev1.Binding) *engine.Projecting {
	if !pod.IsProjectable() {
		return nil
	}
	matching, err := h.cluster.ProjectionsIn(ctx, pod.Namespace)
	if err != nil || matching.IsEmpty() && !pod.HasProjectedKeys() || h.cluster.IsOutdated(pod) {
		return nil // Whatever is due is left to the leader.
	}
	in := &engine.Projecting{Subject: pod.Subject()}
	in.Coverage = matching.Cover(in.Subject.Labels)
	if len(in.Coverage.Wants) == 0 && !pod.HasProjectedKeys() {
		return nil
	}
	if binding != nil {
		in.Extent = results.AtBinding
		maps.Copy(in.Subject.Labels, binding.Labels)
	}
	return in
}

// readOwner starts to read the selector of a pod's owner, if its labels depend on that, so that the read overlaps those
// of the decision. The channel gets one value. If that is not known, the labels are left to the leader.
//
// A pod that is created with its node gets no label yet, since the record of a label names the pod's UID.
func (h *Handler) readOwner(ctx context.Context, pod *state.Pod, in *engine.Projecting) <-chan engine.OwnerSelector {
	owner := make(chan engine.OwnerSelector, 1)
	isLabel := func(want engine.Want) bool { return want.Part == results.InLabels }
	if in == nil || in.Extent != results.AtBinding || !slices.ContainsFunc(in.Coverage.Wants, isLabel) && !pod.HasProjectedKeys() {
		close(owner)
		return owner
	}
	go func() {
		// The read must leave time to answer, or the pod would lose what it asks for itself.
		ctx, cancel := context.WithTimeout(ctx, ownerTimeout)
		defer cancel()
		selector, _ := h.cluster.OwnerSelector(ctx, pod)
		owner <- selector
	}()
	return owner
}

// addProjected adds a pod's projected keys to those that it is given with its node.
func (given givenKeys) addProjected(projected engine.Projected) {
	for key, text := range projected.AnnotationEdits {
		if text != nil {
			given.annotations[key] = *text
		}
	}
	for key, text := range projected.LabelEdits {
		if text != nil {
			given.labels[key] = *text
		}
	}
}

// keepRecord undoes a change to a pod's record of its projected keys. A client that knows nothing of the record
// may drop it, and the guard would refuse that, since no deny could then take the keys back.
func (a *answer) keepRecord(stored, updated *corev1.Pod) {
	record, hadRecord := stored.Annotations[engine.KeyProjected]
	submitted, hasRecord := updated.Annotations[engine.KeyProjected]
	switch {
	case hadRecord && (!hasRecord || submitted != record):
		a.addMetadata("annotations", map[string]string{engine.KeyProjected: record}, updated.Annotations)
	case hasRecord && !hadRecord:
		a.remove([]engine.Path{{"metadata", "annotations", engine.KeyProjected}})
	}
}
