package state

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
)

const (
	// nodesPerRead is about how many nodes the API server lists for the work of serving one by name.
	nodesPerRead = 20
	// minReadsForList keeps a small cluster from listing its nodes for every few pods.
	minReadsForList = 16
)

// nodeListTrigger asks for one list of all nodes when that is less work than reading
// each by name, as it is when many pods are bound at once. The list confirms the cached
// nodes, so the binds that follow need no read of their own. It only saves work: a bind
// that no list has covered reads its node.
//
// With Live freshness, a list serves only the pods that existed before it. So the trigger
// counts the pods that wait for a node and are newer than the last list, since binding
// each takes a read. A pod counts toward one list at most. With Watched freshness, a list
// serves later pods too, so the trigger counts the reads made since the last one.
type nodeListTrigger struct {
	// due carries a signal while a list is wanted.
	due chan struct{}

	mu sync.Mutex
	// lastTriggered is when a list was last asked for.
	lastTriggered time.Time
	// unboundPods is the count for Live freshness, and nodeReads is the one for Watched.
	unboundPods int
	nodeReads   int
}

// podChanged keeps the count of unbound pods. Either version of the pod may be nil.
func (t *nodeListTrigger) podChanged(old, updated *Pod) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.willNeedReadLocked(old) {
		t.unboundPods--
	}
	if t.willNeedReadLocked(updated) {
		t.unboundPods++
	}
}

// willNeedReadLocked reports whether binding the pod would take a read of its node.
func (t *nodeListTrigger) willNeedReadLocked(pod *Pod) bool {
	return pod != nil && pod.Node == "" && pod.expectsDelivery() && pod.Seen.After(t.lastTriggered)
}

// noteBind is called as a pod is bound, with Live freshness. The count is checked then,
// and not as pods arrive, so that pods which no scheduler takes cause no list.
func (t *nodeListTrigger) noteBind(nodeCount int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.triggerIfCheaperLocked(t.unboundPods, nodeCount)
}

// noteNodeRead is called as a bind is about to read its node, with Watched freshness.
func (t *nodeListTrigger) noteNodeRead(nodeCount int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.nodeReads++
	t.triggerIfCheaperLocked(t.nodeReads, nodeCount)
}

// triggerIfCheaperLocked asks for a list if that is no more work than so many reads by name.
func (t *nodeListTrigger) triggerIfCheaperLocked(reads, nodeCount int) {
	if reads < max(minReadsForList, nodeCount/nodesPerRead) {
		return
	}
	t.lastTriggered = time.Now()
	t.unboundPods = 0
	t.nodeReads = 0
	select {
	case t.due <- struct{}{}:
	default: // A list is due already.
	}
}

// listNodesWhenDue confirms every cached node each time that the trigger asks for a
// list, until ctx ends. No bind waits for it.
func (s *State) listNodesWhenDue(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.nodeList.due:
		}
		start := time.Now()
		_, err := s.nodes.readAll(ctx, func(key Key, object runtime.Object) {
			// If the node differs from the cached one, live is a new version that nothing
			// keeps, and the cached one rightly stays unconfirmed.
			live := s.nodes.summarize(object, s.nodes.get(key))
			live.markConfirmed(start)
		})
		if err != nil && ctx.Err() == nil {
			slog.Warn("Could not list the nodes, so each bind reads its own", "err", err)
		}
	}
}
