package state

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// serveWatchFunc plays the API server for one watch, which ends when it returns.
type serveWatchFunc func(ctx context.Context, timeout time.Duration, events chan<- watch.Event)

// keepWatching plays the reflector: it opens one watch after another until ctx ends.
func keepWatching(ctx context.Context, health *watchHealth, serve serveWatchFunc, pause time.Duration) {
	open := func(ctx context.Context, timeout time.Duration) (watch.Interface, error) {
		events := make(chan watch.Event)
		go func() {
			defer close(events)
			serve(ctx, timeout, events)
		}()
		return watch.NewProxyWatcher(events), nil
	}
	for ctx.Err() == nil {
		watcher, _ := health.monitor(ctx, open)
		for isOpen := true; isOpen; {
			_, isOpen = <-watcher.ResultChan()
		}
		time.Sleep(pause)
	}
}

// Each case starts with a cache that has just listed, and runs on a fake clock.
func TestWatchHealth(t *testing.T) {
	staySilent := func(ctx context.Context, _ time.Duration, _ chan<- watch.Event) { <-ctx.Done() }
	for name, test := range map[string]struct {
		serve serveWatchFunc
		// pause is the reflector's pause between watches.
		pause       time.Duration
		after       time.Duration
		wantHealthy bool
	}{
		"a quiet watch that ends on time is healthy": {
			serve: func(_ context.Context, timeout time.Duration, _ chan<- watch.Event) { time.Sleep(timeout) },
			after: time.Hour, wantHealthy: true,
		},
		"a silent watch is trusted for a while": {
			serve: staySilent,
			after: staleAfter - time.Second, wantHealthy: true,
		},
		"opening silent watches again proves nothing": {
			serve: staySilent,
			after: staleAfter + time.Second, wantHealthy: false,
		},
		"watches that end early prove nothing": {
			serve: func(context.Context, time.Duration, chan<- watch.Event) { time.Sleep(time.Second) },
			after: time.Minute, wantHealthy: false,
		},
		"errors prove nothing": {
			serve: func(_ context.Context, _ time.Duration, events chan<- watch.Event) {
				events <- watch.Event{Type: watch.Error, Object: &metav1.Status{}}
			},
			pause: reopenWithin / 2,
			after: time.Minute, wantHealthy: false,
		},
		"events keep a watch healthy": {
			serve: func(_ context.Context, _ time.Duration, events chan<- watch.Event) {
				time.Sleep(time.Second)
				events <- watch.Event{Type: watch.Bookmark}
			},
			after: time.Minute, wantHealthy: true,
		},
		"a watch that is known to be down is stale at once": {
			serve: func(context.Context, time.Duration, chan<- watch.Event) {},
			pause: time.Minute,
			after: reopenWithin, wantHealthy: false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var health watchHealth
				if health.healthy() {
					t.Error("healthy before any list")
				}
				health.recordContact()
				ctx, stop := context.WithCancel(t.Context())
				done := make(chan struct{})
				go func() {
					defer close(done)
					keepWatching(ctx, &health, test.serve, test.pause)
				}()
				time.Sleep(test.after)
				if got := health.healthy(); got != test.wantHealthy {
					t.Errorf("after %s, healthy is %v", test.after, got)
				}
				stop()
				<-done
			})
		})
	}
}
