package state

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"nodeinfo.dev/nodeinfo/engine"
)

// maxRounds bounds the reads of one decision. A round is repeated if an input changes during it.
const maxRounds = 10

var (
	// ErrStale means that this replica may have missed changes.
	ErrStale = errors.New("watch is not current")
	// ErrUnknown means that the pod's Namespace does not exist, or that its Node
	// does not and the pod has nothing to lose.
	ErrUnknown = errors.New("unknown node or namespace")
)

// Guess decides for a bound pod from the mirrors alone. It shows whether a
// write is due, but what is given to a pod must come from [State.Decide].
func (s *State) Guess(pod *Pod) (*engine.Decision, error) {
	return s.GuessWith(s.policySet().value, pod)
}

// GuessWith is Guess for other policies than the stored ones.
func (s *State) GuessWith(set *PolicySet, pod *Pod) (*engine.Decision, error) {
	ns, node := s.namespaces.get(Key{Name: pod.Namespace}), s.nodes.get(Key{Name: pod.Node})
	switch {
	case ns == nil || node == nil && !pod.HasKeys():
		return nil, ErrUnknown
	case node == nil:
		return set.decide(ns.value, nil), nil
	}
	return set.decide(ns.value, node.value), nil
}

// Decide decides for a bound pod, from policies, a namespace and a node that all
// held together at some moment since the pod was last seen to change.
func (s *State) Decide(ctx context.Context, pod *Pod) (*engine.Decision, error) {
	return s.decideSince(ctx, pod, pod.Node, pod.Seen)
}

// DecidePlacement decides for a pod that is being placed on a node. With [Live]
// freshness it gives the guarantee of [State.Decide]. With [Watched], the inputs
// held together at some moment, and the watches have reported no change since.
func (s *State) DecidePlacement(ctx context.Context, pod *Pod, node string) (*engine.Decision, error) {
	if s.options.Freshness == Watched {
		if known := s.nodes.get(Key{Name: node}); !known.heldAt(s.newestInput(pod.Namespace, known)) {
			s.backlog.readingNode(s.nodes.size())
		}
		return s.decideSince(ctx, pod, node, time.Time{})
	}
	if pod.Node == "" {
		s.backlog.binding(s.nodes.size())
	}
	return s.decideSince(ctx, pod, node, pod.Seen)
}

// newestInput is when the newest of a decision's three inputs was first seen.
func (s *State) newestInput(namespace string, node *input[*engine.Node]) time.Time {
	return latest(s.policySet().firstSeen(), s.namespaces.get(Key{Name: namespace}).firstSeen(), node.firstSeen())
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// decideSince decides from inputs that all held at one moment, not before notBefore.
//
// Watches promise no order between resources: a new label may arrive ahead of the
// deny that came before it. So each input must have been confirmed by a live
// read since the newest of them was seen. Reads are shared, and none is made
// while nothing changes.
func (s *State) decideSince(ctx context.Context, pod *Pod, nodeName string, notBefore time.Time) (*engine.Decision, error) {
	if err := s.Fresh(); err != nil {
		return nil, err
	}
	set, ns, node := s.policySet(), s.namespaces.get(Key{Name: pod.Namespace}), s.nodes.get(Key{Name: nodeName})
	// A tenant who edits its Namespace without pause must not put off a decision.
	// A Namespace that was read after the other two inputs were first seen needs no
	// second read: if they still hold afterwards, all three held during that read.
	namespaceIsEnclosed := false
	for range maxRounds {
		since := latest(notBefore, set.firstSeen(), ns.firstSeen(), node.firstSeen())
		if set.heldAt(since) && node.heldAt(since) && (ns.heldAt(since) || namespaceIsEnclosed) {
			return set.value.decide(ns.value, node.value), nil
		}

		oldSet, oldNamespace, oldNode := set, ns, node
		var reads errgroup.Group
		reads.Go(func() (err error) { set, err = s.confirmPolicies(ctx, since); return err })
		reads.Go(func() (err error) { node, err = confirm(ctx, s.nodes, nodeName, node, since); return err })
		if !namespaceIsEnclosed {
			reads.Go(func() (err error) { ns, err = confirm(ctx, s.namespaces, pod.Namespace, ns, since); return err })
		}
		if err := reads.Wait(); err != nil {
			return nil, err
		}
		if ns.absent || node.absent && !pod.HasKeys() {
			return nil, ErrUnknown
		}
		namespaceIsEnclosed = set == oldSet && node == oldNode && (namespaceIsEnclosed || ns != oldNamespace)
	}
	return nil, errors.New("the policies or the node keep changing")
}
