// Package reconcile keeps bound pods, and the status of policies, in line with
// the cluster. Only the leader runs it.
package reconcile

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
)

const (
	fieldManager = "nodeinfo"
	workers      = 8
	// requestTimeout is longer than the 10 s that a webhook has by default.
	requestTimeout = 15 * time.Second
)

// Reconciler outlives its terms as leader.
type Reconciler struct {
	state    *state.State
	clients  *state.Clients
	recorder record.EventRecorder
	secret   func() []byte
	current  atomic.Pointer[term]

	evaluations     prometheus.Counter
	doubts, patches *prometheus.CounterVec
}

// New returns a reconciler that is not yet running. The function secret gives
// the key of the fingerprints in a pod's history, which tenants must not know.
func New(s *state.State, clients *state.Clients, recorder record.EventRecorder, secret func() []byte, registry prometheus.Registerer) *Reconciler {
	metrics := promauto.With(registry)
	r := &Reconciler{
		state: s, clients: clients, recorder: recorder, secret: secret,
		evaluations: metrics.NewCounter(prometheus.CounterOpts{
			Name: "nodeinfo_evaluations_total", Help: "Times that the leader decided for a bound pod."}),
		doubts: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "nodeinfo_evaluation_errors_total", Help: "Attributes on which the policies failed or disagreed."}, []string{"reason"}),
		patches: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "nodeinfo_patches_total", Help: "Patches of pods, by outcome."}, []string{"outcome"}),
	}
	// A series that starts at zero lets an alert see its first increase.
	for _, outcome := range []string{"applied", "conflict", "refused", "failed"} {
		r.patches.WithLabelValues(outcome)
	}
	r.doubts.WithLabelValues("Error")
	r.doubts.WithLabelValues("Conflict")
	gauge := func(name, help string, ofTerm func(*term) int) {
		metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			if t := r.current.Load(); t != nil {
				return float64(ofTerm(t))
			}
			return 0
		})
	}
	gauge("nodeinfo_leader", "1 on the replica that reconciles.", func(*term) int { return 1 })
	gauge("nodeinfo_queued_pods", "Pods waiting to be reconciled.", func(t *term) int { return t.queue.Len() })
	gauge("nodeinfo_unwithdrawn_pods", "Pods that hold a value which policy no longer gives them, and from which it could not be removed.",
		func(t *term) int { return t.unwithdrawn.size() })
	return r
}

// term is one spell as leader.
type term struct {
	*Reconciler
	queue    workqueue.TypedRateLimitingInterface[state.Key]
	changes  *changes
	events   events
	doubtLog rate.Sometimes
	// unwithdrawn holds the pods on which the last forced withdrawal failed.
	unwithdrawn podSet
}

// Run checks every pod, and then follows changes until ctx ends.
func (r *Reconciler) Run(ctx context.Context) {
	t := &term{
		Reconciler: r, changes: newChanges(), doubtLog: rate.Sometimes{Interval: time.Second},
		events: events{recorder: r.recorder, told: map[state.Key]warnings{}},
	}
	order := &fairQueue{urgent: func(key state.Key) bool { pod := r.state.Pod(key); return pod != nil && pod.Held() }}
	t.queue = workqueue.NewTypedRateLimitingQueueWithConfig(
		workqueue.NewTypedItemExponentialFailureRateLimiter[state.Key](50*time.Millisecond, 30*time.Second),
		workqueue.TypedRateLimitingQueueConfig[state.Key]{DelayingQueue: workqueue.NewTypedDelayingQueueWithConfig(
			workqueue.TypedDelayingQueueConfig[state.Key]{Queue: workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[state.Key]{Queue: order})})})
	r.current.Store(t)
	defer r.current.CompareAndSwap(t, nil)
	defer r.state.Observe(t.changes)()
	signal(t.changes.statuses)
	for _, pod := range r.state.Pods(mayNeedWrite) {
		t.queue.Add(pod.Key)
	}

	var running sync.WaitGroup
	for range workers {
		running.Go(func() { t.work(ctx) })
	}
	running.Go(func() { t.followStatuses(ctx) })
	t.followChanges(ctx)
	t.queue.ShutDown()
	running.Wait()
}

func (t *term) followChanges(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-t.changes.pending:
		}
		batch := t.changes.take()
		for key := range batch.pods {
			t.queue.Add(key)
		}
		for _, pod := range batch.affected(t.state) {
			t.queue.Add(pod.Key)
		}
	}
}

func (t *term) followStatuses(ctx context.Context) {
	var retry <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-t.changes.statuses:
		case <-retry:
		}
		if err := t.syncStatuses(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("Could not write a policy's status", "err", err)
			retry = time.After(5 * time.Second)
		}
	}
}

func (t *term) work(ctx context.Context) {
	for {
		key, stopped := t.queue.Get()
		if stopped || t.state.WaitForWatches(ctx) != nil {
			return
		}
		if err := t.syncPod(ctx, key); err == nil {
			t.unwithdrawn.set(key, false)
			t.queue.Forget(key)
		} else {
			if !isRace(err) && ctx.Err() == nil {
				slog.Warn("Could not update a pod", "pod", key.String(), "err", err)
			}
			t.queue.AddRateLimited(key)
		}
		t.queue.Done(key)
	}
}
