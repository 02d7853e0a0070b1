package state

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
)

// A quiet watch looks like a dead one. So each is opened for a short term, and
// the API server ending it on time is a sign of life, as is any event.
const (
	watchTerm = 10 * time.Second
	// probeTerm is the term while stale, to recover sooner.
	probeTerm = 2 * time.Second
	// grace is how long after its term a watch is given up.
	grace      = 5 * time.Second
	staleAfter = watchTerm + grace
	// reopenWithin is how long there may be no watch at all.
	reopenWithin = time.Second
)

// pulse tells whether a mirror can be trusted. Its zero value cannot.
type pulse struct {
	mu    sync.Mutex
	heard time.Time
	open  bool
	// closed is when the last watch ended.
	closed time.Time
}

func (p *pulse) fresh() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Since(p.heard) < staleAfter && (p.open || time.Since(p.closed) < reopenWithin)
}

func (p *pulse) hear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heard = time.Now()
}

// lose records that events were missed.
func (p *pulse) lose() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heard = time.Time{}
}

func (p *pulse) setOpen(open bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open, p.closed = open, time.Now()
}

func (m *mirror[T]) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if m.lacksCRD {
		m.awaitCRD(ctx)
		return nil, apierrors.NewResourceExpired("the CRD may be back") // so that the reflector lists again
	}
	return m.pulse.watch(ctx, func(ctx context.Context, term time.Duration) (watch.Interface, error) {
		options.Watch, options.TimeoutSeconds = true, ptr.To(int64(term.Seconds()))
		return m.client.Get().Resource(m.resource).SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Watch(ctx)
	})
}

// awaitCRD stands in for the watch of a resource that is not served. It returns
// at any answer other than "not found", and each of those is a sign of life.
func (m *mirror[T]) awaitCRD(ctx context.Context) {
	m.pulse.setOpen(true)
	defer m.pulse.setOpen(false)
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
		err := m.client.Get().Resource(m.resource).Param("limit", "1").Timeout(grace).Do(ctx).Error()
		if !apierrors.IsNotFound(err) {
			return
		}
		m.pulse.hear()
	}
}

// watch opens a watch for one term, and listens in on it.
func (p *pulse) watch(ctx context.Context, open func(context.Context, time.Duration) (watch.Interface, error)) (watch.Interface, error) {
	term := watchTerm
	if !p.fresh() {
		term = probeTerm
	}
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, term+grace)
	source, err := open(ctx, term)
	if err != nil {
		cancel()
		return nil, err
	}
	events := make(chan watch.Event)
	relay := watch.NewProxyWatcher(events)
	go func() {
		defer close(events)
		defer cancel()
		defer source.Stop()
		p.setOpen(true)
		defer p.setOpen(false)
		// Giving up ends the stream with no error, so the reflector resumes and need not list again.
		for event := range source.ResultChan() {
			if ctx.Err() != nil {
				return
			}
			select {
			case events <- event:
			case <-relay.StopChan():
				return
			}
			if event.Type == watch.Error {
				return
			}
			p.hear()
		}
		if ctx.Err() == nil && time.Since(start) >= term {
			p.hear()
		}
	}()
	return relay, nil
}
