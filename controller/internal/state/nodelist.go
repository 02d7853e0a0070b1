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
	// smallestBacklog keeps a small cluster from listing its nodes for every few pods.
	smallestBacklog = 16
)

// backlog tells when one list of the nodes is less work than reading each by name.
//
// With Live freshness it counts the pods that wait for a node, and that no list
// has covered yet, since binding each takes a read. A pod counts toward one list
// at most. With Watched freshness a list serves later pods too, so it counts the
// reads that have been made since the last one.
type backlog struct {
	// due holds a signal while a list is wanted.
	due chan struct{}

	mu     sync.Mutex
	listed time.Time
	count  int
	reads  int
}

func (b *backlog) podChanged(old, now *Pod) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.counts(old) {
		b.count--
	}
	if b.counts(now) {
		b.count++
	}
}

func (b *backlog) counts(pod *Pod) bool {
	return pod != nil && pod.Node == "" && pod.Request.Active && pod.Seen.After(b.listed)
}

// binding is called as a pod is bound, so that pods which no scheduler takes cause no list.
func (b *backlog) binding(nodes int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.listIfWorth(b.count, nodes)
}

// readingNode is called as a bind is about to read its node, with Watched freshness.
func (b *backlog) readingNode(nodes int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reads++
	b.listIfWorth(b.reads, nodes)
}

// listIfWorth needs mu held.
func (b *backlog) listIfWorth(reads, nodes int) {
	if reads < max(smallestBacklog, nodes/nodesPerRead) {
		return
	}
	b.listed, b.count, b.reads = time.Now(), 0, 0
	select {
	case b.due <- struct{}{}:
	default:
	}
}

// serveBacklog confirms every node whenever that is due. No bind waits for it.
func (s *State) serveBacklog(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.backlog.due:
		}
		start := time.Now()
		_, err := s.nodes.readAll(ctx, func(key Key, object runtime.Object) {
			// For a node that differs from the mirror's, this is a copy that nothing keeps.
			s.nodes.slim(object, s.nodes.get(key)).agreedAt(start)
		})
		if err != nil && ctx.Err() == nil {
			slog.Warn("Could not list the nodes, so each bind reads its own", "err", err)
		}
	}
}
