package reconcile

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
)

// errUndone means that the API server accepted a patch, and a mutating webhook put the old values back.
var errUndone = errors.New("a webhook undid the patch")

// write applies a plan to one version of a pod, or to any if resourceVersion is empty.
//
// It writes through pods/status, which takes annotations and labels and cannot
// change a spec. Few webhooks and policies look at that subresource. If one does
// and is in the way, the pod itself is patched instead.
func (t *term) write(ctx context.Context, pod *state.Pod, p plan, resourceVersion string) error {
	patch, err := p.patch(pod.UID, resourceVersion, p.record(pod, t.secret()))
	if err != nil {
		return err
	}
	statusErr := t.patch(ctx, pod, p, patch, "status")
	isOutdated := resourceVersion != "" && apierrors.IsConflict(statusErr)
	if statusErr == nil || isOutdated {
		return statusErr
	}
	if err := t.patch(ctx, pod, p, patch); err != nil {
		return fmt.Errorf("patching pods/status: %w; patching the pod: %w", statusErr, err)
	}
	return nil
}

// patch sends one request, and counts its outcome.
func (t *term) patch(ctx context.Context, pod *state.Pod, p plan, patch []byte, subresource ...string) error {
	// Each request has time of its own, so that a webhook that hangs on one leaves time for the next.
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	pods := t.clients.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(pod.Namespace)
	stored, err := pods.Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager}, subresource...)
	if err == nil && (!p.annotations.appliedTo(stored.Annotations) || !p.labels.appliedTo(stored.Labels)) {
		err = errUndone
	}
	switch {
	case err == nil:
		slog.Debug("Patched", "pod", pod.String(), "ready", p.delivery.Ready)
		t.patches.WithLabelValues("applied").Inc()
	case apierrors.IsNotFound(err):
		// The pod is most likely gone, which the next attempt finds out. A webhook may refuse with any code.
	case apierrors.IsConflict(err):
		t.patches.WithLabelValues("conflict").Inc()
	case isRefusal(err):
		t.patches.WithLabelValues("refused").Inc()
	default:
		t.patches.WithLabelValues("failed").Inc()
	}
	return err
}

func isRefusal(err error) bool {
	return errors.Is(err, errUndone) ||
		apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err)
}

// isRace reports whether the pod changed or went away under a patch, which is no fault.
func isRace(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) }

// podSet is a set of pods that is safe for concurrent use. Its zero value is empty.
type podSet struct {
	mu   sync.Mutex
	keys map[state.Key]struct{}
}

func (s *podSet) set(key state.Key, isMember bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !isMember {
		delete(s.keys, key)
		return
	}
	if s.keys == nil {
		s.keys = map[state.Key]struct{}{}
	}
	s.keys[key] = struct{}{}
}

func (s *podSet) size() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.keys)
}
