package state

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"nodeinfo.dev/nodeinfo/engine"
)

// policyPageSize is small because one policy may have a megabyte of text.
const policyPageSize = 20

// Policy is a stored policy, compiled. It is immutable.
type Policy struct {
	Name       string
	UID        types.UID
	Generation int64
	Conditions []metav1.Condition
	Problems   []engine.Problem
	Compiled   *engine.Policy
}

func slimPolicy(object runtime.Object, old *Policy) *Policy {
	source := object.(*engine.NodeInfoPolicy)
	p := &Policy{Name: source.Name, UID: source.UID, Generation: source.Generation, Conditions: source.Status.Conditions}
	if old.is(&source.ObjectMeta) {
		p.Compiled, p.Problems = old.Compiled, old.Problems
	} else {
		p.Compiled, p.Problems = engine.Compile(source)
	}
	return p
}

// is reports whether p was compiled from that object's spec.
func (p *Policy) is(object *metav1.ObjectMeta) bool {
	return p != nil && p.UID == object.UID && p.Generation == object.Generation
}

// Policies returns the stored policies, in no order.
func (s *State) Policies() []*Policy { return s.policies.values(func(*Policy) bool { return true }) }

// policyChanged is called with the mirror locked. Either version may be nil.
func (s *State) policyChanged(_ Key, old, now *Policy) {
	var versions []*engine.Policy
	if old == nil || now == nil || old.Compiled != now.Compiled {
		s.set.Store(nil)
		for _, version := range []*Policy{old, now} {
			if version != nil {
				versions = append(versions, version.Compiled)
			}
		}
	}
	s.tell(func(o Observer) { o.PolicyChanged(versions) })
}

func (s *State) policySet() *input[*PolicySet] {
	s.policies.mu.RLock()
	defer s.policies.mu.RUnlock()
	return s.lockedPolicySet()
}

func (s *State) lockedPolicySet() *input[*PolicySet] {
	if s.set.Load() == nil {
		compiled := make([]*engine.Policy, 0, len(s.policies.items))
		for _, p := range s.policies.items {
			compiled = append(compiled, p.Compiled)
		}
		s.set.CompareAndSwap(nil, newInput(NewPolicySet(compiled)))
	}
	return s.set.Load()
}

// policyReads bounds the lists of policies in flight. The API server may hold each until its
// next 100 ms check of etcd's progress, so a caller that queued behind one would wait twice.
const policyReads = 16

// ConfirmPolicies returns once [State.Policies] has every write that ended before the call.
func (s *State) ConfirmPolicies(ctx context.Context) error {
	_, err := s.confirmPolicies(ctx, time.Now())
	return err
}

// confirmPolicies returns the policies once the mirror agrees with a read that
// began after since. Callers past the bound share the reads of those before them.
func (s *State) confirmPolicies(ctx context.Context, since time.Time) (*input[*PolicySet], error) {
	if set := s.policySet(); set.heldAt(since) {
		return set, nil
	}
	if err := s.confirming.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.confirming.Release(1)
	if set := s.policySet(); set.heldAt(since) {
		return set, nil
	}
	for pause := 10 * time.Millisecond; ; pause *= 2 {
		start := time.Now()
		live, err := s.clients.Metadata.Resource(PolicyResource).List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) {
			live = &metav1.PartialObjectMetadataList{} // no CRD means no policies
		} else if err != nil {
			return nil, err
		}
		if set := s.setMatching(live.Items); set != nil {
			set.agreedAt(start)
			return set, nil
		}
		if pause > 500*time.Millisecond {
			return nil, fmt.Errorf("%w: %s", ErrStale, PolicyResource.Resource)
		}
		time.Sleep(pause) // for the watch to catch up
	}
}

// setMatching returns nil unless the mirror holds exactly the live policies.
func (s *State) setMatching(live []metav1.PartialObjectMetadata) *input[*PolicySet] {
	s.policies.mu.RLock()
	defer s.policies.mu.RUnlock()
	differs := func(p metav1.PartialObjectMetadata) bool {
		return !s.policies.items[Key{Name: p.Name}].is(&p.ObjectMeta)
	}
	if len(live) != len(s.policies.items) || slices.ContainsFunc(live, differs) {
		return nil
	}
	return s.lockedPolicySet()
}
