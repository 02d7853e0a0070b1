package state

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/lru"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
)

// Projection is the summary of a stored NodeInfoProjection, with its spec compiled. It is immutable.
type Projection struct {
	Name string
	revision
	Status   v1alpha1.ProjectionStatus
	Problems []engine.Problem
	Compiled *engine.Projection
}

// summarizeProjection compiles a projection, unless its spec is the one that old was compiled from.
func summarizeProjection(object runtime.Object, old *Projection) *Projection {
	stored := object.(*v1alpha1.NodeInfoProjection)
	projection := &Projection{Name: stored.Name, revision: revisionOf(&stored.ObjectMeta), Status: stored.Status}
	switch {
	case old == nil || old.revision != projection.revision:
		projection.Compiled, projection.Problems = engine.CompileProjection(stored)
	case equality.Semantic.DeepEqual(old.Status, stored.Status):
		return old
	default:
		projection.Compiled, projection.Problems = old.Compiled, old.Problems
	}
	return projection
}

// Projections returns the cached projections, in no order.
func (s *State) Projections() []*Projection { return s.projections.all() }

// EnvIsProjected reports whether some projection has an env var. The answer is known only while their cache is current.
func (s *State) EnvIsProjected() (isProjected, isKnown bool) {
	hasEnv := func(p *Projection) bool { return p.Compiled.HasEnv() }
	isKnown = s.projections.progress.isCurrent()
	return isKnown && slices.ContainsFunc(s.Projections(), hasEnv), isKnown
}

// projectionSet is the projections at one time. It is immutable.
type projectionSet struct {
	set      engine.ProjectionSet
	isEmpty  bool
	interest *interest
	// burst is the run of changes that led to it. One apply may move a key from a projection to another,
	// and the key must not come off the pods in between.
	burst burst
	// byNamespace maps an *engine.Namespace to its engine.Matching.
	byNamespace *lru.Cache
}

func (set *projectionSet) in(namespace *engine.Namespace) engine.Matching {
	if set.isEmpty {
		return engine.Matching{}
	}
	if remembered, found := set.byNamespace.Get(namespace); found {
		return remembered.(engine.Matching)
	}
	matching := set.set.In(namespace)
	set.byNamespace.Add(namespace, matching)
	return matching
}

// projectionBook follows the projections through their changes. Their cache calls it with its lock held.
type projectionBook struct {
	current atomic.Pointer[projectionSet]

	mu             sync.Mutex
	compiled       map[string]*engine.Projection
	lastGeneration uint32
}

func newProjectionBook() *projectionBook {
	b := &projectionBook{compiled: map[string]*engine.Projection{}}
	b.current.Store(&projectionSet{isEmpty: true, interest: &interest{}})
	return b
}

// put replaces a projection, or removes it if it is nil. It reports whether pods must now be summarized otherwise.
func (b *projectionBook) put(name string, projection *engine.Projection, settleTime time.Duration) (hasNewInterest bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	before := b.current.Load()
	next := &projectionSet{interest: before.interest, burst: before.burst.with(time.Now(), settleTime), byNamespace: lru.New(rememberedNamespaces)}
	if projection == nil {
		delete(b.compiled, name)
	} else {
		b.compiled[name] = projection
		b.lastGeneration++
		next.interest = before.interest.with(projection, b.lastGeneration)
	}
	if next.isEmpty = len(b.compiled) == 0; next.isEmpty {
		next.interest = &interest{}
	}
	next.set = engine.NewProjectionSet(slices.Collect(maps.Values(b.compiled))...)
	b.current.Store(next)
	return next.interest != before.interest
}

func (s *State) projectionChanged(key Key, old, updated *Projection) {
	var versions []*engine.Projection
	var latest *engine.Projection
	if old != nil {
		versions = append(versions, old.Compiled)
	}
	if updated != nil {
		latest = updated.Compiled
		versions = append(versions, latest)
	}
	if old != nil && old.Compiled == latest {
		return // Only the status has changed.
	}
	if s.projectionBook.put(key.Name, latest, s.options.SettleTime) {
		s.pods.rescans.request()
	}
	s.notify(func(o Observer) { o.ProjectionsChanged(versions) })
	if s.options.ProjectionsChanged != nil {
		s.options.ProjectionsChanged()
	}
}
