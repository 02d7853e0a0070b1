package reconcile

import (
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/drift"
	"nodeinfo.dev/nodeinfo/internal/history"
)

// fileDelay is the time between a pod's values and its release. The kubelet
// refreshes volumes apart from starting containers, so a container released at
// once may read an empty file.
const fileDelay = 2 * time.Second

// edits is part of a merge patch: nil removes a key.
type edits drift.Edits

// plan is the next write to a pod.
type plan struct {
	annotations, labels edits
	// delivery is where the pod is headed.
	delivery engine.Delivery
	// changedAt is the time that the plan stamps on the pod, or zero.
	changedAt time.Time
	// wait is when to plan again, if the release is still to come.
	wait time.Duration
}

// planFor works out the write that brings a pod in line with a decision, which
// is nil for a pod that should have nothing.
func planFor(pod *state.Pod, decision *engine.Decision, now time.Time) plan {
	has := pod.Holding()
	if decision == nil {
		return plan{annotations: edits(drift.Between(has.Annotations, nil)), labels: edits(drift.Between(has.Labels, nil))}
	}
	p := plan{delivery: pod.Request.Redeliver(decision, has)}
	difference := drift.Of(has.Annotations, has.Labels, p.delivery)
	p.annotations = edits(difference.Annotations)
	p.labels = edits(difference.Labels)

	changed := p.annotations.touchValues()
	// A pod with no room for an answer has none for the time either.
	if changed && len(p.delivery.Annotations) > 0 {
		p.changedAt = now.UTC().Truncate(time.Second)
		p.annotations[engine.KeyChangedAt] = new(p.changedAt.Format(time.RFC3339))
	}
	if pod.Held() && p.delivery.Ready && pod.Request.ReadsFiles {
		if p.wait = fileDelay; !changed {
			p.wait = max(0, fileDelay-now.Sub(pod.Seen))
		}
		if p.wait > 0 {
			delete(p.annotations, engine.KeyReady)
		}
	}
	return p
}

// attributes returns, in order, those whose keys are edited.
func (e edits) attributes() []engine.Attribute {
	var attributes []engine.Attribute
	for key := range e {
		if a, isValue := engine.AttributeOfKey(key); isValue {
			attributes = append(attributes, a)
		}
	}
	slices.Sort(attributes)
	return attributes
}

func (e edits) touchValues() bool { return len(e.attributes()) > 0 }

// appliedTo reports whether stored is as the edits would have left it.
func (e edits) appliedTo(stored map[string]string) bool {
	for key, want := range e {
		if got, present := stored[key]; present != (want != nil) || present && got != *want {
			return false
		}
	}
	return true
}

func (p plan) empty() bool { return len(p.annotations)+len(p.labels) == 0 }

// withdrawal is the plan reduced to removing each value that it would remove or
// replace. It adds no byte, and is safe on any version of the pod.
func (p plan) withdrawal(pod *state.Pod) plan {
	has := pod.Holding()
	only := func(e edits, has map[string]string) edits {
		removals := edits{}
		for key := range e {
			_, isValue := engine.AttributeOfKey(key)
			if _, had := has[key]; had && isValue {
				removals[key] = nil
			}
		}
		return removals
	}
	w := plan{annotations: only(p.annotations, has.Annotations), labels: only(p.labels, has.Labels)}
	if len(w.annotations) > 0 {
		w.annotations[engine.KeyReady] = nil // or a container could restart without them
	}
	return w
}

// record returns the pod's history with the plan's changes in it, or nil if the plan stamps no change.
func (p plan) record(pod *state.Pod, secret []byte) *corev1.PodCondition {
	if p.changedAt.IsZero() {
		return nil
	}
	has := pod.Holding().Annotations
	var changes []history.Change
	for _, a := range p.annotations.attributes() {
		// A container reads a missing value as "", so the two need not be told apart.
		key := a.AnnotationKey()
		changes = append(changes, history.Change{
			At: p.changedAt, Attribute: a,
			Old: history.Fingerprint(secret, pod.Namespace, a, has[key]),
			New: history.Fingerprint(secret, pod.Namespace, a, p.delivery.Annotations[key]),
		})
	}
	return new(history.Parse(pod.History, has[engine.KeyChangedAt]).Condition(changes))
}

// patch returns a strategic merge patch. It applies to one pod, not a successor
// of its name, and to one version of it if given. The condition may be nil.
func (p plan) patch(uid types.UID, resourceVersion string, condition *corev1.PodCondition) ([]byte, error) {
	type metadata struct {
		UID             types.UID `json:"uid"`
		ResourceVersion string    `json:"resourceVersion,omitempty"`
		Annotations     edits     `json:"annotations,omitempty"`
		Labels          edits     `json:"labels,omitempty"`
	}
	patch := struct {
		Metadata metadata          `json:"metadata"`
		Status   *corev1.PodStatus `json:"status,omitempty"`
	}{Metadata: metadata{uid, resourceVersion, p.annotations, p.labels}}
	if condition != nil {
		patch.Status = &corev1.PodStatus{Conditions: []corev1.PodCondition{*condition}}
	}
	return json.Marshal(patch)
}
