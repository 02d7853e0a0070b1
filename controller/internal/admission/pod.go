package admission

import (
	"context"
	"log/slog"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
)

// wirePod uses nothing but the pod itself, so anyone may call it.
func (h *Handler) wirePod(_ context.Context, request *admissionv1.AdmissionRequest) (answer, error) {
	a, _, err := h.admit(request, false)
	return a, err
}

// checkWiring sees the pod after every mutating webhook. Anyone may call it.
func (h *Handler) checkWiring(_ context.Context, request *admissionv1.AdmissionRequest) (answer, error) {
	a, _, err := h.admit(request, true)
	return a, err
}

// deliverOnPod wires a pod, and delivers to it if it was created with a node.
func (h *Handler) deliverOnPod(ctx context.Context, request *admissionv1.AdmissionRequest) (answer, error) {
	a, admission, err := h.admit(request, false)
	if !admission.Served || admission.Refused || admission.Pod.Spec.NodeName == "" || ptr.Deref(request.DryRun, false) {
		return a, err
	}
	pod := state.NewPod(admission.Pod)
	h.deliver(ctx, &a, pod, pod.Node, admission.Pod.Annotations)
	return a, nil
}

// admit puts the engine's admission of a pod into an answer.
func (h *Handler) admit(request *admissionv1.AdmissionRequest, final bool) (answer, engine.Admission, error) {
	var pod corev1.Pod
	if err := kjson.Unmarshal(request.Object.Raw, &pod); err != nil {
		return answer{}, engine.Admission{}, err
	}
	pod.Namespace = request.Namespace
	admission := engine.Admit(&pod, engine.AdmitOptions{Unserved: !h.options.Serves(pod.Namespace), Final: final})
	a := judge(admission.Problems)
	a.remove(admission.Removed)
	a.insert(admission.Insertions)
	return a, admission, nil
}

// deliver adds what the pod asks for to an object that arrived with the given
// annotations. In doubt it adds nothing, and the gate holds the pod.
func (h *Handler) deliver(ctx context.Context, a *answer, pod *state.Pod, node string, annotations map[string]string) {
	if !pod.Request.Active {
		return
	}
	decision, err := h.cluster.DecidePlacement(ctx, pod, node)
	if err != nil {
		a.leaveToReconciler(pod.Key, err)
		return
	}
	a.deliver(pod.Request.Deliver(decision), annotations)
}

func (a *answer) leaveToReconciler(pod state.Key, why error) {
	slog.Info("Admitted without delivering", "pod", pod.String(), "err", why)
	a.outcome = deferred
}
