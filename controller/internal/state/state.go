package state

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"

	"nodeinfo.dev/nodeinfo/engine"
)

// Observer is told of the changes that matter to a decision. Its methods run while
// a cache is locked, so they must not block or call the State.
type Observer interface {
	// PodChanged is given nil for a pod that is gone, or that is no longer cached.
	PodChanged(key Key, pod *Pod)
	// CoverageChanged is for a pod that has changed only in what decides which projected keys it is to gain.
	CoverageChanged(key Key)
	NodeChanged(name string)
	NamespaceChanged(name string)
	// RulesChanged is called for each change to a policy or the baseline, and when they settle. It is
	// given the policies in whose namespaces a decision may differ now, of which there may be none.
	RulesChanged(affected []*engine.Policy)
	// ProjectionsChanged is given the versions of a projection before and after a change to its spec.
	ProjectionsChanged(versions []*engine.Projection)
}

// State is one replica's view of the cluster. It is safe for concurrent use.
type State struct {
	clients  *Clients
	options  Options
	observer atomic.Pointer[Observer]

	pods        *resourceCache[Pod]
	nodes       *resourceCache[version[*engine.Node]]
	namespaces  *resourceCache[version[*engine.Namespace]]
	policies    *resourceCache[Policy]
	baselines   *resourceCache[baseline]
	projections *resourceCache[Projection]

	// rules is told of each change to the policies and the baseline.
	rules          *ruleBook
	projectionBook *projectionBook
	// selectors maps a namespacedOwner to its engine.OwnerSelector.
	selectors *lru.Cache
	// policyListSlots bounds the live lists of policies that are in flight.
	policyListSlots *semaphore.Weighted
	barrier         *barrier
	policyMarker    *marker
	baselineMarker  *marker
	// lastBind is when this replica was last asked to decide for a bind, with [Live] freshness.
	lastBind   atomic.Pointer[time.Time]
	headStarts *semaphore.Weighted
	nodeList   nodeListTrigger
	// nodeChanges counts the changes to the cached nodes.
	nodeChanges atomic.Uint64
}

// New returns a view that is empty and stale until [State.Run] has filled it.
func New(clients *Clients, options Options) *State {
	s := &State{
		clients:         clients,
		options:         options,
		policyListSlots: semaphore.NewWeighted(maxPolicyLists),
		headStarts:      semaphore.NewWeighted(maxHeadStarts),
		projectionBook:  newProjectionBook(),
		selectors:       lru.New(rememberedOwners),
		nodeList:        nodeListTrigger{due: make(chan struct{}, 1)},
	}
	s.rules = newRuleBook(options, func(affected []*engine.Policy) {
		s.notify(func(o Observer) { o.RulesChanged(affected) })
	})
	core := clients.Core.RESTClient()
	s.pods = &resourceCache[Pod]{
		resource:     "pods",
		isNamespaced: true,
		client:       core,
		pageSize:     defaultPageSize,
		summarize:    s.summarizeForCache,
		onChange:     s.podChanged,
		rescans:      rescans{due: make(chan struct{}, 1)},
	}
	s.nodes = &resourceCache[version[*engine.Node]]{
		resource:  "nodes",
		client:    core,
		pageSize:  defaultPageSize,
		summarize: summarizeAsVersion(engine.NewNode),
		onChange:  s.nodeChanged,
	}
	s.namespaces = &resourceCache[version[*engine.Namespace]]{
		resource:  "namespaces",
		client:    core,
		pageSize:  defaultPageSize,
		summarize: summarizeAsVersion(engine.NewNamespace),
		onChange:  s.namespaceChanged,
	}
	s.policies = &resourceCache[Policy]{
		resource:  PolicyResource.Resource,
		client:    clients.Policies,
		pageSize:  policyPageSize,
		isCustom:  true,
		summarize: summarizePolicy,
		onChange:  s.rules.putPolicy,
	}
	s.baselines = &resourceCache[baseline]{
		resource:  baselineResource.Resource,
		client:    clients.Policies,
		pageSize:  policyPageSize,
		isCustom:  true,
		summarize: s.summarizeBaseline,
		onChange:  s.rules.putBaseline,
	}
	s.projections = &resourceCache[Projection]{
		resource:  ProjectionResource.Resource,
		client:    clients.Policies,
		pageSize:  policyPageSize,
		isCustom:  true,
		summarize: summarizeProjection,
		onChange:  s.projectionChanged,
	}
	s.policyMarker = &marker{
		client:   clients.Policies,
		resource: s.policies.resource,
		kind:     "NodeInfoPolicy",
		content:  `"spec": {"match": "false"}`,
		progress: &s.policies.progress,
	}
	s.baselineMarker = &marker{
		client:   clients.Policies,
		resource: s.baselines.resource,
		kind:     "NodeInfoBaseline",
		content:  `"policies": []`,
		progress: &s.baselines.progress,
	}
	s.barrier = newBarrier(s.catchUpOnRules, s.deleteMarkers)
	return s
}

// Run keeps the view current until ctx ends.
func (s *State) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { s.projections.run(ctx) })
	running.Go(func() { s.followPods(ctx) })
	running.Go(func() { s.nodes.run(ctx) })
	running.Go(func() { s.namespaces.run(ctx) })
	running.Go(func() { s.policies.run(ctx) })
	running.Go(func() { s.listNodesWhenDue(ctx) })
	// The baseline is read after the policies, so that it shares what they have compiled.
	waitUntil(ctx, s.policies.progress.isCurrent)
	running.Go(func() { s.baselines.run(ctx) })
	waitUntil(ctx, s.baselines.progress.isCurrent)
	s.rules.complete()
	running.Wait()
}

// followPods reads the pods after the projections, which decide what is kept of them.
func (s *State) followPods(ctx context.Context) {
	waitUntil(ctx, s.projections.progress.isCurrent)
	var running sync.WaitGroup
	running.Go(func() { s.pods.run(ctx) })
	waitUntil(ctx, s.pods.progress.isCurrent)
	s.pods.rescanWhenDue(ctx)
	running.Wait()
}

// Observe sends changes to observer, in place of any earlier one, until stop is called.
func (s *State) Observe(observer Observer) (stop func()) {
	s.observer.Store(&observer)
	return func() { s.observer.CompareAndSwap(&observer, nil) }
}

// notify calls the observer, if there is one.
func (s *State) notify(call func(Observer)) {
	if observer := s.observer.Load(); observer != nil {
		call(*observer)
	}
}

func (s *State) podChanged(key Key, old, updated *Pod) {
	s.nodeList.podChanged(old, updated)
	if updated == nil || !updated.sameForDelivery(old) {
		s.notify(func(o Observer) { o.PodChanged(key, updated) })
	} else if updated.subject != old.subject {
		s.notify(func(o Observer) { o.CoverageChanged(key) })
	}
	if old == nil {
		s.giveHeadStart(updated)
	}
}

func (s *State) nodeChanged(key Key, _, _ *version[*engine.Node]) {
	s.nodeChanges.Add(1)
	s.notify(func(o Observer) { o.NodeChanged(key.Name) })
}

func (s *State) namespaceChanged(key Key, _, _ *version[*engine.Namespace]) {
	s.notify(func(o Observer) { o.NamespaceChanged(key.Name) })
}

// WatchHealth is how well one resource is followed.
type WatchHealth struct {
	// IsCurrent is true if the cache was known to be current within the last 15 seconds.
	IsCurrent bool
	// MissesEvents is true while only lists keep it so.
	MissesEvents bool
}

func (c *resourceCache[T]) health() WatchHealth {
	return WatchHealth{IsCurrent: c.progress.isCurrent(), MissesEvents: c.missesEvents.Load()}
}

// WatchHealth reports on each resource, by its name.
func (s *State) WatchHealth() map[string]WatchHealth {
	return map[string]WatchHealth{
		s.pods.resource:        s.pods.health(),
		s.nodes.resource:       s.nodes.health(),
		s.namespaces.resource:  s.namespaces.health(),
		s.policies.resource:    s.policies.health(),
		s.baselines.resource:   s.baselines.health(),
		s.projections.resource: s.projections.health(),
	}
}

// CheckWatches returns nil if every cache is current. It returns [ErrStale] before the
// first lists have ended and the rules have first settled, and while any cache is not.
func (s *State) CheckWatches() error {
	var stale []error
	for resource, health := range s.WatchHealth() {
		if !health.IsCurrent {
			stale = append(stale, fmt.Errorf("%w: %s", ErrStale, resource))
		}
	}
	if len(stale) == 0 && !s.rules.hasEverSettled() {
		return fmt.Errorf("%w: the policies have not settled since this replica started", ErrStale)
	}
	return errors.Join(stale...)
}

// WaitForWatches returns nil once every cache is current, or an error once ctx has ended.
func (s *State) WaitForWatches(ctx context.Context) error {
	waitUntil(ctx, func() bool { return s.CheckWatches() == nil })
	return ctx.Err()
}

// waitUntil returns once a condition is true, or ctx has ended.
func waitUntil(ctx context.Context, isTrue func() bool) {
	for !isTrue() && ctx.Err() == nil {
		time.Sleep(100 * time.Millisecond)
	}
}

// Pod returns a cached pod. It returns nil for an unknown pod, and for a bound one that has nothing to gain or lose.
func (s *State) Pod(key Key) *Pod { return s.pods.get(key) }

// Pods returns the cached pods that use nodeinfo and that keep accepts, in no order.
// The cache is locked while keep runs, so keep must not call the State.
func (s *State) Pods(keep func(*Pod) bool) []*Pod {
	return s.pods.filter(func(pod *Pod) bool { return pod.usesNodeinfo() && keep(pod) })
}

// AllPods is [State.Pods] with the other cached pods too, such as those that only projections concern.
func (s *State) AllPods(keep func(*Pod) bool) []*Pod { return s.pods.filter(keep) }

// ReadPod makes a live read of a pod.
func (s *State) ReadPod(ctx context.Context, key Key) (*corev1.Pod, error) {
	return s.clients.Core.Pods(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
}
