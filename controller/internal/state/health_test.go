package state

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// TestPulse plays the API server, on a fake clock, for a mirror that has just listed.
func TestPulse(t *testing.T) {
	type server func(ctx context.Context, term time.Duration, events chan<- watch.Event)
	for name, test := range map[string]struct {
		serve server
		// retry is the reflector's pause between watches.
		retry, after time.Duration
		fresh        bool
	}{
		"a quiet watch that ends on time is alive": {
			func(_ context.Context, term time.Duration, _ chan<- watch.Event) { time.Sleep(term) }, 0, time.Hour, true},
		"a silent watch is trusted for a while": {
			func(ctx context.Context, _ time.Duration, _ chan<- watch.Event) { <-ctx.Done() }, 0, staleAfter - time.Second, true},
		"opening silent watches again proves nothing": {
			func(ctx context.Context, _ time.Duration, _ chan<- watch.Event) { <-ctx.Done() }, 0, staleAfter + time.Second, false},
		"nor do watches that end early": {
			func(context.Context, time.Duration, chan<- watch.Event) { time.Sleep(time.Second) }, 0, time.Minute, false},
		"nor do errors": {
			func(_ context.Context, _ time.Duration, events chan<- watch.Event) {
				events <- watch.Event{Type: watch.Error, Object: &metav1.Status{}}
			}, reopenWithin / 2, time.Minute, false},
		"events do": {
			func(_ context.Context, _ time.Duration, events chan<- watch.Event) {
				time.Sleep(time.Second)
				events <- watch.Event{Type: watch.Bookmark}
			}, 0, time.Minute, true},
		"a watch that is known to be down is stale at once": {
			func(context.Context, time.Duration, chan<- watch.Event) {}, time.Minute, reopenWithin, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var p pulse
				if p.fresh() {
					t.Error("fresh before any list")
				}
				p.hear()
				ctx, stop := context.WithCancel(t.Context())
				done := make(chan struct{})
				go func() {
					defer close(done)
					for ; ctx.Err() == nil; time.Sleep(test.retry) {
						w, _ := p.watch(ctx, func(ctx context.Context, term time.Duration) (watch.Interface, error) {
							events := make(chan watch.Event)
							go func() { defer close(events); test.serve(ctx, term, events) }()
							return watch.NewProxyWatcher(events), nil
						})
						for open := true; open; {
							_, open = <-w.ResultChan()
						}
					}
				}()
				time.Sleep(test.after)
				if p.fresh() != test.fresh {
					t.Errorf("after %s, fresh is %v", test.after, !test.fresh)
				}
				stop()
				<-done
			})
		})
	}
}
