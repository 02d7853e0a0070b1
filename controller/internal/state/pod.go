package state

import (
	"cmp"
	"slices"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/history"
)

// Pod is the little that the controller keeps of a pod. It is immutable.
type Pod struct {
	Key
	UID             types.UID
	ResourceVersion string
	// Node is empty until the pod is bound.
	Node    string
	Request engine.Request
	// Seen is when this replica first saw the pod as it is, status updates aside.
	Seen     time.Time
	Finished bool
	// Waiting is true if the pod has a container that the gate may be keeping from starting.
	Waiting bool
	// History is the pod's record of changes, still encoded.
	History string

	annotations, labels owned
}

// NewPod reads a pod, and keeps no reference to it.
func NewPod(pod *corev1.Pod) *Pod {
	p := &Pod{
		Key: keyOf(pod), UID: pod.UID, ResourceVersion: pod.ResourceVersion, Node: share(pod.Spec.NodeName), Seen: time.Now(),
		Finished: pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed,
	}
	if isMirror(pod) {
		return p
	}
	p.Waiting = isWaiting(pod)
	p.History = share(history.Message(pod))
	p.Request, p.annotations, p.labels = engine.ReadRequest(pod), ownedOf(pod.Annotations), ownedOf(pod.Labels)
	for i, ask := range p.Request.Asks {
		p.Request.Asks[i].Attribute = share(ask.Attribute)
	}
	return p
}

// isWaiting counts a pod that has not started yet, and one whose container cannot be created again.
func isWaiting(pod *corev1.Pod) bool {
	if pod.Annotations[engine.KeyGate] == "false" {
		return false
	}
	cannotBeCreated := func(status corev1.ContainerStatus) bool {
		return status.State.Waiting != nil && status.State.Waiting.Reason == "CreateContainerConfigError"
	}
	return pod.Status.Phase == corev1.PodPending ||
		slices.ContainsFunc(pod.Status.InitContainerStatuses, cannotBeCreated) || slices.ContainsFunc(pod.Status.ContainerStatuses, cannotBeCreated)
}

// isMirror reports whether the pod stands for a static one. No kubelet runs such a pod.
func isMirror(pod *corev1.Pod) bool {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	return mirror
}

// Holding returns the controller-owned keys that the pod has.
func (p *Pod) Holding() engine.Holding {
	return engine.Holding{Annotations: p.annotations.expand(), Labels: p.labels.expand(), Finished: p.Finished}
}

// Concerned reports whether the pod asks for something, or has something.
func (p *Pod) Concerned() bool { return p.Request.Active || p.HasKeys() }

// HasKeys reports whether the pod has any controller-owned key.
func (p *Pod) HasKeys() bool { return len(p.annotations)+len(p.labels) > 0 }

// Held reports whether the pod is on a node and waits for its attributes.
func (p *Pod) Held() bool {
	return p.Request.Active && p.Node != "" && !p.Finished &&
		!slices.ContainsFunc(p.annotations, func(e entry) bool { return e.key.Value() == engine.KeyReady })
}

func (p *Pod) same(other *Pod) bool {
	return other != nil && p.UID == other.UID && p.Node == other.Node && p.Finished == other.Finished &&
		p.Request.Equal(other.Request) && slices.Equal(p.annotations, other.annotations) && slices.Equal(p.labels, other.labels)
}

// Slim is [NewPod] for a pod that may be in a namespace that is not served. Such a
// pod asks for nothing, and so loses what it was given while its namespace was served.
func (s *State) Slim(pod *corev1.Pod) *Pod {
	p := NewPod(pod)
	if s.options.Serves(p.Namespace) {
		return p
	}
	p.Request = engine.Request{}
	// Labels alone were never delivered. Nothing here stops an owner from selecting
	// on them, and it would replace its pods without end if they were removed.
	if len(p.annotations) == 0 {
		p.labels = nil
	}
	return p
}

// slimPod keeps an unrelated pod only until it is bound, so that binding it needs no read.
func (s *State) slimPod(object runtime.Object, old *Pod) *Pod {
	p := s.Slim(object.(*corev1.Pod))
	switch {
	case !p.Concerned() && (p.Node != "" || !s.options.Serves(p.Namespace)):
		return nil
	case !p.same(old):
		return p
	case p.ResourceVersion == old.ResourceVersion:
		return old
	}
	p.Seen = old.Seen
	return p
}

// owned is a compact map of controller-owned keys, whose strings all pods share.
type owned []entry

type entry struct{ key, value unique.Handle[string] }

func ownedOf(all map[string]string) owned {
	var entries owned
	for key, value := range all {
		if engine.IsOwned(key) {
			entries = append(entries, entry{unique.Make(key), unique.Make(value)})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.key.Value(), b.key.Value()) })
	return slices.Clone(entries) // without spare capacity
}

func (o owned) expand() map[string]string {
	all := make(map[string]string, len(o))
	for _, e := range o {
		all[e.key.Value()] = e.value.Value()
	}
	return all
}

// share returns a copy of text that recent callers have too.
func share[T ~string](text T) T { return unique.Make(text).Value() }
