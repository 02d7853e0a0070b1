package reconcile

import (
	"sync"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
)

// changes gathers what the state reports, so that a burst costs one pass over
// the pods, and they need no index.
type changes struct {
	// pending and statuses each hold a signal while there is work.
	pending, statuses chan struct{}

	mu    sync.Mutex
	batch batch
}

type batch struct {
	pods              map[state.Key]bool
	nodes, namespaces map[string]bool
	// policies holds each changed policy as it was and as it is.
	policies []*engine.Policy
}

func newChanges() *changes {
	c := &changes{pending: make(chan struct{}, 1), statuses: make(chan struct{}, 1)}
	c.take()
	return c
}

func (c *changes) take() batch {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := c.batch
	c.batch = batch{pods: map[state.Key]bool{}, nodes: map[string]bool{}, namespaces: map[string]bool{}}
	return taken
}

// affected returns the pods that the batch may change through their node, their
// namespace or a policy. A policy counts only in the namespaces where it has or had a say.
func (b batch) affected(s *state.State) []*state.Pod {
	governed := s.NamespacesUnder(b.policies)
	if len(b.nodes)+len(b.namespaces)+len(governed) == 0 {
		return nil
	}
	return s.Pods(func(pod *state.Pod) bool {
		return mayNeedWrite(pod) && (b.nodes[pod.Node] || b.namespaces[pod.Namespace] || governed[pod.Namespace])
	})
}

// mayNeedWrite keeps a pod out of the queue until it is bound, when it is known whether it goes first.
func mayNeedWrite(pod *state.Pod) bool {
	return pod.HasOwnedKeys() || pod.Request.Active && pod.Node != ""
}

func (c *changes) record(change func(*batch)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.batch)
	signal(c.pending)
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (c *changes) PodChanged(key state.Key, pod *state.Pod) {
	if pod == nil || mayNeedWrite(pod) {
		c.record(func(b *batch) { b.pods[key] = true })
	}
}

func (c *changes) NodeChanged(name string) { c.record(func(b *batch) { b.nodes[name] = true }) }

func (c *changes) NamespaceChanged(name string) {
	c.record(func(b *batch) { b.namespaces[name] = true })
}

func (c *changes) PolicyChanged(versions []*engine.Policy) {
	signal(c.statuses)
	if len(versions) > 0 {
		c.record(func(b *batch) { b.policies = append(b.policies, versions...) })
	}
}
