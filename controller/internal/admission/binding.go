package admission

import (
	"context"
	"errors"
	"maps"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
)

func refuseForgedBinding(_ context.Context, request *admissionv1.AdmissionRequest) (answer, error) {
	a, _, err := readBinding(request)
	return a, err
}

func readBinding(request *admissionv1.AdmissionRequest) (answer, *corev1.Binding, error) {
	var binding corev1.Binding
	if err := kjson.Unmarshal(request.Object.Raw, &binding); err != nil {
		return answer{}, nil, err
	}
	if forged := append(ownedKeys(binding.Annotations), ownedKeys(binding.Labels)...); len(forged) > 0 {
		return refuse("only nodeinfo may set " + strings.Join(first(forged), ", ") + ": remove it from the Binding"), nil, nil
	}
	return answer{outcome: allowed}, &binding, nil
}

// deliverOnBinding annotates the Binding, which the API server copies to the pod in the same write as its node.
func (h *Handler) deliverOnBinding(ctx context.Context, request *admissionv1.AdmissionRequest) (answer, error) {
	a, binding, err := readBinding(request)
	if binding == nil || !h.options.Serves(request.Namespace) || ptr.Deref(request.DryRun, false) {
		return a, err
	}
	key := state.Key{Namespace: request.Namespace, Name: binding.Name}
	// The API server copies these to the pod unchecked, and then refuses every update
	// of a pod that they make invalid. A value given to it could never be withdrawn.
	invalid := append(apivalidation.ValidateAnnotations(binding.Annotations, nil), metavalidation.ValidateLabels(binding.Labels, nil)...)
	if len(invalid) > 0 {
		a.leaveToReconciler(key, errors.New("the Binding has invalid annotations or labels"))
		return a, nil
	}
	pod, err := h.podOf(ctx, key, binding)
	if err != nil {
		a.leaveToReconciler(key, err)
		return a, nil
	}
	if pod.Node != "" || binding.UID != "" && binding.UID != pod.UID {
		return a, nil // the API server is about to refuse it
	}
	h.deliver(ctx, &a, pod, binding.Target.Name, binding.Annotations)
	if len(a.patch) > 0 && binding.UID == "" {
		a.add("/metadata/uid", pod.UID) // so that it cannot land on a successor of the same name
	}
	return a, nil
}

// podOf returns the pod as the Binding will leave it, but for its node.
func (h *Handler) podOf(ctx context.Context, key state.Key, binding *corev1.Binding) (*state.Pod, error) {
	cached := h.cluster.Pod(key)
	if cached != nil && cached.UID == binding.UID && len(binding.Annotations) == 0 {
		return cached, nil
	}
	// A replica that has lost the API server would make every bind wait for this read.
	if err := h.cluster.CheckWatches(); err != nil {
		return nil, err
	}
	live, err := h.cluster.ReadPod(ctx, key)
	if err != nil {
		return nil, err
	}
	// The API server does not check a Binding's annotations against the pod's limit, so they must count here.
	if live.Annotations == nil {
		live.Annotations = map[string]string{}
	}
	maps.Copy(live.Annotations, binding.Annotations)
	return state.NewPod(live), nil
}
