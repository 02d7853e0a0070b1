package state

import (
	"context"
	"errors"
	"slices"
	"time"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// ErrOutdated means that a pod was summarized before the projections last came to depend on more of it.
var ErrOutdated = errors.New("the pod's summary is older than the projections")

// Projecting returns what the caches say of a projectable pod's circumstances. It lacks the answer to the pod's own
// request. While the projections are changing, settlesAt says when to ask again. Otherwise it is zero.
//
// Projections only ask, so one that is out of date shows nothing that policy does not. They take no live read.
func (s *State) Projecting(pod *Pod) (_ engine.Projecting, settlesAt time.Time, _ error) {
	projections := s.projectionBook.current.Load()
	in := engine.Projecting{Subject: pod.Subject(), Owner: s.knownSelector(pod)}
	namespace := s.namespaces.get(Key{Name: pod.Namespace})
	switch {
	case projections.isEmpty || !s.options.Serves(pod.Namespace):
	case pod.subject.generation < projections.interest.generation:
		return in, time.Time{}, ErrOutdated
	case namespace == nil:
		return in, time.Time{}, ErrUnknown
	default:
		in.Coverage = projections.in(namespace.value).Cover(in.Subject.Labels)
	}
	if phase, endsAt := projections.burst.phaseAt(time.Now(), s.options.SettleTime); phase == changing {
		in.Extent, settlesAt = results.KeepUnwanted, endsAt
	}
	return in, settlesAt, nil
}

// ProjectionsIn returns the projections that match a namespace, for a pod that is being created or bound. It makes a live read
// only of a namespace that is so new that its watch has not reported it.
func (s *State) ProjectionsIn(ctx context.Context, name string) (engine.Matching, error) {
	projections := s.projectionBook.current.Load()
	if projections.isEmpty || !s.options.Serves(name) {
		return engine.Matching{}, nil
	}
	if namespace := s.namespaces.get(Key{Name: name}); namespace != nil {
		return projections.in(namespace.value), nil
	}
	if err := s.CheckWatches(); err != nil {
		return engine.Matching{}, err
	}
	live, err := confirm(ctx, s.namespaces, name, nil, time.Now())
	if err != nil || live.absent {
		return engine.Matching{}, err
	}
	return projections.set.In(live.value), nil
}

// IsOutdated reports whether the projections depend on more of a pod than its summary has.
func (s *State) IsOutdated(pod *Pod) bool {
	return pod.subject.generation < s.projectionBook.current.Load().interest.generation
}

// isCovered reports whether the caches show that some projection covers a pod.
func (s *State) isCovered(pod *Pod) bool {
	if !pod.IsProjectable() {
		return false
	}
	in, _, _ := s.Projecting(pod)
	return len(in.Coverage.Wants) > 0
}

// NamespacesMatching returns the names of the cached namespaces that any of the projections matches.
func (s *State) NamespacesMatching(projections []*engine.Projection) map[string]bool {
	return namespacesWhere(s, projections, (*engine.Projection).Matches)
}

// ServedNamespaces returns the cached namespaces that are served, in no order. One that changes gets a new pointer.
func (s *State) ServedNamespaces() []*engine.Namespace {
	var served []*engine.Namespace
	for _, namespace := range s.namespaces.all() {
		if s.options.Serves(namespace.value.Name()) {
			served = append(served, namespace.value)
		}
	}
	return served
}

// CountCovered counts, by the name of each projection, the pods that it covers and that have not finished.
// It returns false while that is not known, since the pods are being read again.
func (s *State) CountCovered() (map[string]int32, bool) {
	projections := s.projectionBook.current.Load()
	if projections.isEmpty || !s.pods.rescans.isComplete() {
		return nil, projections.isEmpty
	}
	type kind struct {
		namespace string
		labels    chain[label]
	}
	alike := map[kind]int32{}
	isOutdated := false
	s.pods.each(func(pod *Pod) {
		if !pod.Finished && pod.IsProjectable() {
			alike[kind{pod.Namespace, pod.subject.labels}]++
			isOutdated = isOutdated || pod.subject.generation < projections.interest.generation
		}
	})
	counts := map[string]int32{}
	for pods, count := range alike {
		namespace := s.namespaces.get(Key{Name: pods.namespace})
		if namespace == nil || !s.options.Serves(pods.namespace) {
			continue
		}
		for _, name := range projections.in(namespace.value).Cover(labelMap(pods.labels)).Projections {
			counts[name] += count
		}
	}
	return counts, !isOutdated
}

// NodeShowing looks among a few of the cached nodes for one on which a namespace gets an attribute. The
// answer comes from the caches, so whatever a tenant is told must be checked with [State.DecideOn].
func (s *State) NodeShowing(inputs NamespaceInputs, a engine.Attribute) (name string, found bool) {
	const sampleSize = 16
	sample := s.nodes.sample(sampleSize)
	i := slices.IndexFunc(sample, func(node *version[*engine.Node]) bool {
		return inputs.Policies.decide(inputs.Namespace, node.value).Outcome(a).Visible
	})
	if i < 0 {
		return "", false
	}
	return sample[i].value.Name(), true
}
