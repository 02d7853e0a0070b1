package state

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime"
)

var errOvertaken = errors.New("a list has filled the cache meanwhile")

// rescans lets a cache summarize every object again, after a change in what its summaries keep.
//
// A list would stop the watch, and with many pods it takes so long that the cache would go stale.
// So a rescan runs beside the watch, and leaves alone what that has reported since the rescan began.
type rescans struct {
	// requested counts the requests so far, and served is what it was when the last complete pass began.
	requested, served atomic.Uint64
	// due carries a signal while a rescan may be wanted. It is nil for a cache that is never rescanned.
	due chan struct{}

	// writing is held by whoever summarizes an object and stores the result.
	writing sync.Mutex
	// reported has the keys of the events since the rescan began. It is nil unless one is under way.
	reported map[Key]bool
}

func (r *rescans) request() {
	r.requested.Add(1)
	r.wake()
}

func (r *rescans) wake() {
	select {
	case r.due <- struct{}{}:
	default: // A signal is waiting already.
	}
}

// isComplete reports whether every summary has been made since the last request.
func (r *rescans) isComplete() bool { return r.served.Load() == r.requested.Load() }

// rescanWhenDue serves the requests for a rescan until ctx ends.
func (c *resourceCache[T]) rescanWhenDue(ctx context.Context) {
	for ctx.Err() == nil {
		if c.rescans.isComplete() {
			select {
			case <-ctx.Done():
			case <-c.rescans.due:
			}
			continue
		}
		if err := c.rescan(ctx); err != nil {
			if ctx.Err() == nil && !errors.Is(err, errOvertaken) {
				slog.Warn("Could not list again", "resource", c.resource, "err", err)
			}
			pause(ctx, listRetryPause)
		}
	}
}

func (c *resourceCache[T]) rescan(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &c.rescans
	r.writing.Lock()
	requested := r.requested.Load()
	r.reported = map[Key]bool{}
	r.writing.Unlock()

	_, err := c.readAll(ctx, func(key Key, object runtime.Object) {
		r.writing.Lock()
		defer r.writing.Unlock()
		if r.reported == nil {
			stop(errOvertaken)
		} else if !r.reported[key] {
			c.put(key, c.summarize(object, c.get(key)))
		}
	})

	r.writing.Lock()
	defer r.writing.Unlock()
	if r.reported == nil {
		return errOvertaken
	}
	r.reported = nil
	if err == nil {
		r.served.Store(requested)
	}
	return err
}
