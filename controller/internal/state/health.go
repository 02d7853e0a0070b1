package state

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/watch"
)

const (
	// watchTimeout is how long the API server is asked to keep a watch open.
	watchTimeout = 10 * time.Second
	// recoveryWatchTimeout takes its place while the cache is stale, so that it recovers sooner.
	recoveryWatchTimeout = 2 * time.Second
	// responseGrace is how late the API server may be before a request is given up.
	responseGrace = 5 * time.Second
	// staleAfter is how long a cache is trusted without contact from the API server.
	staleAfter = watchTimeout + responseGrace
	// reopenWithin is how long a cache is trusted with no watch open at all.
	reopenWithin = time.Second
)

// watchHealth tells whether a cache's watch can be trusted to have reported every
// change. Its zero value is unhealthy.
//
// A watch on which nothing happens looks just like one whose connection is dead. So
// each watch is opened with a short timeout. It counts as contact when the API server
// ends the watch on time, when it sends an event, and when a list succeeds.
type watchHealth struct {
	mu          sync.Mutex
	lastContact time.Time
	open        bool
	// openChanged is when open was last set. While no watch is open, that is when the last one ended.
	openChanged time.Time
}

func (h *watchHealth) healthy() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	watching := h.open || time.Since(h.openChanged) < reopenWithin
	return watching && time.Since(h.lastContact) < staleAfter
}

// recordContact notes that the API server has just shown the cache to be up to date.
func (h *watchHealth) recordContact() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lastContact = time.Now()
}

// recordGap notes that events were missed. The watch is unhealthy until the next contact.
func (h *watchHealth) recordGap() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lastContact = time.Time{}
}

func (h *watchHealth) setOpen(open bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.open = open
	h.openChanged = time.Now()
}

// openWatchFunc opens a watch that the API server will end after the timeout.
type openWatchFunc func(ctx context.Context, timeout time.Duration) (watch.Interface, error)

// monitor opens one watch, and returns another that passes on its events. On the way
// it records each contact.
//
// If the API server does not end the watch on time, monitor gives it up. The returned
// watch then ends with no error, so the reflector resumes and need not list again.
func (h *watchHealth) monitor(ctx context.Context, open openWatchFunc) (watch.Interface, error) {
	timeout := watchTimeout
	if !h.healthy() {
		timeout = recoveryWatchTimeout
	}
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, timeout+responseGrace)
	source, err := open(ctx, timeout)
	if err != nil {
		cancel()
		return nil, err
	}

	events := make(chan watch.Event)
	proxy := watch.NewProxyWatcher(events)
	go func() {
		defer close(events)
		defer cancel()
		defer source.Stop()
		h.setOpen(true)
		defer h.setOpen(false)

		sourceEnded := h.forward(ctx, source, events, proxy.StopChan())
		// A watch that ends early proves nothing, since a broken connection ends it too.
		if sourceEnded && ctx.Err() == nil && time.Since(start) >= timeout {
			h.recordContact()
		}
	}()
	return proxy, nil
}

// forward copies the events of source to events, and records each as contact once the
// reflector has taken it. It returns true if source ended. It returns false if it
// stopped before that: ctx ended, the reflector stopped the watch, or an event was an error.
func (h *watchHealth) forward(ctx context.Context, source watch.Interface, events chan<- watch.Event, stop <-chan struct{}) bool {
	for event := range source.ResultChan() {
		if ctx.Err() != nil {
			return false
		}
		select {
		case events <- event:
		case <-stop:
			return false
		}
		if event.Type == watch.Error {
			return false
		}
		h.recordContact()
	}
	return true
}
