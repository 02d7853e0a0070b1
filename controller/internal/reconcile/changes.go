package reconcile

import (
	"sync"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
)

// changes is the leader's [state.Observer]. It gathers changes into batches, so that a
// burst costs one pass over the pods, and the pods need no index by node or namespace.
type changes struct {
	// batchDue carries a signal while there is a batch to take.
	batchDue chan struct{}
	// statusesDue carries a signal while the status of a policy or a projection may be out of date.
	statusesDue chan struct{}

	mu    sync.Mutex
	batch batch
}

// batch is what has changed since the last batch was taken.
type batch struct {
	pods              map[state.Key]bool
	nodes, namespaces map[string]bool
	// policies has those in whose namespaces a decision may differ now.
	policies []*engine.Policy
	// reprojected has the pods that have changed only in what projections may give them.
	reprojected map[state.Key]bool
	// projections has those in whose namespaces other keys may be asked for now.
	projections []*engine.Projection
}

func newChanges() *changes {
	return &changes{batchDue: make(chan struct{}, 1), statusesDue: make(chan struct{}, 1), batch: newBatch()}
}

func newBatch() batch {
	return batch{pods: map[state.Key]bool{}, nodes: map[string]bool{}, namespaces: map[string]bool{}, reprojected: map[state.Key]bool{}}
}

// take returns the batch so far, and starts an empty one.
func (c *changes) take() batch {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := c.batch
	c.batch = newBatch()
	return taken
}

// affectedPods returns the pods that the batch may change through their node, their
// namespace or a policy. A policy counts only in the namespaces where it applies or applied.
func (b batch) affectedPods(cluster *state.State) []*state.Pod {
	underPolicy := cluster.NamespacesUnder(b.policies)
	if len(b.nodes) == 0 && len(b.namespaces) == 0 && len(underPolicy) == 0 {
		return nil
	}
	return cluster.AllPods(func(pod *state.Pod) bool {
		return b.nodes[pod.Node] || b.namespaces[pod.Namespace] || underPolicy[pod.Namespace]
	})
}

// podsUnderProjections returns the pods in whose namespaces the batch may change what projections ask for.
func (b batch) podsUnderProjections(cluster *state.State) []*state.Pod {
	matched := cluster.NamespacesMatching(b.projections)
	if len(matched) == 0 {
		return nil
	}
	return cluster.AllPods(func(pod *state.Pod) bool { return mayGainKeys(pod) && matched[pod.Namespace] })
}

// mayGainKeys reports whether a pod could be given something by a projection.
func mayGainKeys(pod *state.Pod) bool { return pod.IsProjectable() && pod.Node != "" }

// mayNeedWrite reports whether a pod has something to lose, or could be given something that it asks for.
// It keeps a new pod out of the queue until the pod is bound, because only then is it
// known whether the pod is held, and so whether it goes ahead of the others.
func mayNeedWrite(pod *state.Pod) bool {
	return pod.HasKeysToLose() || pod.HasSchedulingGate || (pod.Request.Active && pod.Node != "")
}

// record adds a change to the batch.
func (c *changes) record(add func(*batch)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	add(&c.batch)
	signal(c.batchDue)
}

// signal wakes the reader of a channel with a buffer of one. It never blocks.
func signal(due chan<- struct{}) {
	select {
	case due <- struct{}{}:
	default: // A signal is waiting already.
	}
}

// PodChanged implements [state.Observer]. A pod that is gone is queued too, so that
// the leader forgets what it remembers about that pod.
func (c *changes) PodChanged(key state.Key, pod *state.Pod) {
	if pod == nil || mayNeedWrite(pod) {
		c.record(func(b *batch) { b.pods[key] = true })
	} else if mayGainKeys(pod) {
		c.CoverageChanged(key)
	}
}

// CoverageChanged implements [state.Observer].
func (c *changes) CoverageChanged(key state.Key) {
	c.record(func(b *batch) { b.reprojected[key] = true })
}

// ProjectionsChanged implements [state.Observer].
func (c *changes) ProjectionsChanged(versions []*engine.Projection) {
	signal(c.statusesDue)
	c.record(func(b *batch) { b.projections = append(b.projections, versions...) })
}

// NodeChanged implements [state.Observer].
func (c *changes) NodeChanged(name string) {
	c.record(func(b *batch) { b.nodes[name] = true })
}

// NamespaceChanged implements [state.Observer].
func (c *changes) NamespaceChanged(name string) {
	c.record(func(b *batch) { b.namespaces[name] = true })
}

// RulesChanged implements [state.Observer].
func (c *changes) RulesChanged(affected []*engine.Policy) {
	signal(c.statusesDue)
	if len(affected) > 0 {
		c.record(func(b *batch) { b.policies = append(b.policies, affected...) })
	}
}
