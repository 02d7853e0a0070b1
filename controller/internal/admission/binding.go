package admission

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
)

// refuseForgedBinding refuses a Binding that has controller-owned keys, since the API server
// would copy them to the pod. It uses nothing but the Binding, so it is served on a public path.
func refuseForgedBinding(_ context.Context, request *admissionv1.AdmissionRequest) (answer, error) {
	var binding corev1.Binding
	if err := kjson.Unmarshal(request.Object.Raw, &binding); err != nil {
		return answer{}, err
	}
	return checkForgery(&binding), nil
}

func checkForgery(binding *corev1.Binding) answer {
	forged := slices.Concat(ownedKeys(binding.Annotations), ownedKeys(binding.Labels))
	if len(forged) > 0 {
		return refuse("only nodeinfo may set " + strings.Join(truncate(forged), ", ") + ": remove it from the Binding")
	}
	return allow()
}

// ownedKeys returns the controller-owned keys among some annotations or labels, sorted.
func ownedKeys(all map[string]string) []string {
	var keys []string
	for key := range all {
		if engine.IsOwned(key) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// deliverOnBinding gives a pod its attributes as the scheduler binds it, which is how most
// pods get them. It annotates the Binding, and the API server copies the annotations to the
// pod in the same write as its node. So the kubelet never sees the pod without them.
// The same goes for labels from Kubernetes 1.35 on. An older API server drops them, and the leader adds them.
//
// It refuses only a forged Binding. Whatever else goes wrong, the pod is bound and left to the leader.
func (h *Handler) deliverOnBinding(ctx context.Context, request *admissionv1.AdmissionRequest) (answer, error) {
	var binding corev1.Binding
	if err := kjson.Unmarshal(request.Object.Raw, &binding); err != nil {
		return answer{}, err
	}
	ans := checkForgery(&binding)
	if ans.outcome == refused || !h.options.Serves(request.Namespace) || isDryRun(request) {
		return ans, nil
	}

	key := state.Key{Namespace: request.Namespace, Name: binding.Name}
	// The API server copies a Binding's metadata to the pod unchecked, and then refuses every
	// update of a pod that this has made invalid. A value given to it could never be withdrawn.
	if !hasValidMetadata(&binding) {
		ans.leaveToLeader(key, errors.New("the Binding has invalid annotations or labels"))
		return ans, nil
	}
	pod, err := h.podToBind(ctx, key, &binding)
	if err != nil {
		ans.leaveToLeader(key, err)
		return ans, nil
	}
	isForAnotherPod := binding.UID != "" && binding.UID != pod.UID
	if pod.Node != "" || isForAnotherPod {
		// The API server is about to refuse this Binding.
		return ans, nil
	}

	given := h.deliver(ctx, &ans, pod, binding.Target.Name, &binding)
	// A Binding's keys overwrite the pod's, but none of these is the pod's own.
	ans.addMetadata("annotations", given.annotations, binding.Annotations)
	ans.addMetadata("labels", given.labels, binding.Labels)
	if len(ans.patch) > 0 && binding.UID == "" {
		// With a UID, the Binding cannot take these values to a later pod of the same name.
		ans.add("/metadata/uid", pod.UID)
	}
	return ans, nil
}

func hasValidMetadata(binding *corev1.Binding) bool {
	return len(apivalidation.ValidateAnnotations(binding.Annotations, nil)) == 0 &&
		len(metavalidation.ValidateLabels(binding.Labels, nil)) == 0
}

// podToBind returns the pod as the Binding will leave it, except that its node is not set.
// It makes a live read, unless the Binding names the cached pod's UID and adds no annotations, and that summary is not outdated.
func (h *Handler) podToBind(ctx context.Context, key state.Key, binding *corev1.Binding) (*state.Pod, error) {
	cached := h.cluster.Pod(key)
	if cached != nil && cached.UID == binding.UID && len(binding.Annotations) == 0 && !h.cluster.IsOutdated(cached) {
		return cached, nil
	}
	// Without this check, a replica that has lost the API server would make every bind wait for the read.
	if err := h.cluster.CheckWatches(); err != nil {
		return nil, err
	}
	live, err := h.cluster.ReadPod(ctx, key)
	if err != nil {
		return nil, err
	}
	// The API server does not check a Binding's annotations against the size limit of a pod's,
	// so they must count here toward the room that is left for values.
	if live.Annotations == nil {
		live.Annotations = map[string]string{}
	}
	maps.Copy(live.Annotations, binding.Annotations)
	return h.cluster.Summarize(live), nil
}
