package state

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"nodeinfo.dev/nodeinfo/engine"
)

const (
	// policyPageSize is small because one policy may have a megabyte of text.
	policyPageSize = 20
	// maxPolicyLists bounds the live lists of policies in flight. It is more than one because
	// the API server may delay each until its next 100 ms check of etcd's progress, so a
	// caller that queued behind another's list would wait twice.
	maxPolicyLists = 16

	// When a live list differs from the cache, confirmPolicies pauses for the watch to catch
	// up. The pause starts at firstCatchUpPause and doubles, up to maxCatchUpPause.
	firstCatchUpPause = 10 * time.Millisecond
	maxCatchUpPause   = 500 * time.Millisecond
)

// Policy is the summary of a stored NodeInfoPolicy, with its spec compiled. It is immutable.
type Policy struct {
	Name       string
	UID        types.UID
	Generation int64
	Conditions []metav1.Condition
	Problems   []engine.Problem
	Compiled   *engine.Policy
}

// summarizePolicy compiles a policy, unless its spec is the one that old was compiled from.
func summarizePolicy(object runtime.Object, old *Policy) *Policy {
	stored := object.(*engine.NodeInfoPolicy)
	policy := &Policy{Name: stored.Name, UID: stored.UID, Generation: stored.Generation, Conditions: stored.Status.Conditions}
	if old.compiledFrom(&stored.ObjectMeta) {
		policy.Compiled = old.Compiled
		policy.Problems = old.Problems
	} else {
		policy.Compiled, policy.Problems = engine.Compile(stored)
	}
	return policy
}

// compiledFrom reports whether p, which may be nil, was compiled from the spec of the
// object with this metadata. The API server raises the generation with each change of spec.
func (p *Policy) compiledFrom(object *metav1.ObjectMeta) bool {
	return p != nil && p.UID == object.UID && p.Generation == object.Generation
}

// Policies returns the cached policies, in no order.
func (s *State) Policies() []*Policy { return s.policies.all() }

// policyChanged is called with the cache of policies locked. Either version may be nil.
func (s *State) policyChanged(_ Key, old, updated *Policy) {
	sameSpec := old != nil && updated != nil && old.Compiled == updated.Compiled
	if sameSpec {
		s.notify(func(o Observer) { o.PolicyChanged(nil) })
		return
	}

	s.builtPolicySet.Store(nil)
	var versions []*engine.Policy
	if old != nil {
		versions = append(versions, old.Compiled)
	}
	if updated != nil {
		versions = append(versions, updated.Compiled)
	}
	s.notify(func(o Observer) { o.PolicyChanged(versions) })
}

// policySet returns the cached policies as one input to a decision. It is never nil.
func (s *State) policySet() *version[*PolicySet] {
	s.policies.mu.RLock()
	defer s.policies.mu.RUnlock()
	return s.policySetLocked()
}

// policySetLocked is policySet for a caller that has read-locked the cache of policies.
//
// The lock keeps policyChanged from discarding the set in the meantime. Several readers
// may build a set at once, but only the first is stored, and all of them return that one.
func (s *State) policySetLocked() *version[*PolicySet] {
	if s.builtPolicySet.Load() == nil {
		compiled := make([]*engine.Policy, 0, len(s.policies.items))
		for _, policy := range s.policies.items {
			compiled = append(compiled, policy.Compiled)
		}
		s.builtPolicySet.CompareAndSwap(nil, newVersion(NewPolicySet(compiled)))
	}
	return s.builtPolicySet.Load()
}

// ConfirmPolicies returns nil once [State.Policies] reflects every write that ended before the call.
func (s *State) ConfirmPolicies(ctx context.Context) error {
	_, err := s.confirmPolicies(ctx, time.Now())
	return err
}

// confirmPolicies returns the cached policies once they agree with a live list that
// began at or after since.
//
// The list has only metadata, which is cheap but cannot be compiled. So if it differs
// from the cache, confirmPolicies waits for the watch to catch up and lists again. It
// returns [ErrStale] if the two still differ after its longest pause.
func (s *State) confirmPolicies(ctx context.Context, since time.Time) (*version[*PolicySet], error) {
	if set := s.policySet(); set.currentAt(since) {
		return set, nil
	}
	if err := s.policyListSlots.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.policyListSlots.Release(1)
	// Another caller's list may have confirmed the set while this one waited for a slot.
	if set := s.policySet(); set.currentAt(since) {
		return set, nil
	}

	for pause := firstCatchUpPause; ; pause *= 2 {
		start := time.Now()
		live, err := s.listPolicyMetadata(ctx)
		if err != nil {
			return nil, err
		}
		if set := s.policySetMatching(live); set != nil {
			set.markConfirmed(start)
			return set, nil
		}
		if pause > maxCatchUpPause {
			return nil, fmt.Errorf("%w: %s", ErrStale, PolicyResource.Resource)
		}
		time.Sleep(pause)
	}
}

// listPolicyMetadata makes a live list. A cluster without the CRD has no policies.
func (s *State) listPolicyMetadata(ctx context.Context) ([]metav1.PartialObjectMetadata, error) {
	list, err := s.clients.Metadata.Resource(PolicyResource).List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// policySetMatching returns the cached policies if they are exactly the live ones, and
// otherwise nil. One lock covers both steps, so the set is the one that was compared.
func (s *State) policySetMatching(live []metav1.PartialObjectMetadata) *version[*PolicySet] {
	s.policies.mu.RLock()
	defer s.policies.mu.RUnlock()
	if len(live) != len(s.policies.items) {
		return nil
	}
	for i := range live {
		cached := s.policies.items[Key{Name: live[i].Name}]
		if !cached.compiledFrom(&live[i].ObjectMeta) {
			return nil
		}
	}
	return s.policySetLocked()
}
