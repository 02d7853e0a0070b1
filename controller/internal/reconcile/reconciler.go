package reconcile

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"
	"k8s.io/client-go/tools/record"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
)

const (
	fieldManager = "nodeinfo"
	workers      = 8
	// requestTimeout is longer than the 10 s that a webhook has by default, so that
	// a patch outlasts another party's webhook that hangs and fails open.
	requestTimeout = 15 * time.Second
)

// Reconciler has what lasts as long as the process. A replica may become leader many
// times, and calls [Reconciler.Run] each time.
type Reconciler struct {
	state          *state.State
	clients        *state.Clients
	recorder       record.EventRecorder
	fingerprintKey func() []byte
	addsEnv        func() bool
	metrics        metrics
	// running is nil while this replica is not the leader.
	running atomic.Pointer[leader]
}

// Options configure a Reconciler.
type Options struct {
	// FingerprintKey gives the key for the fingerprints in a pod's history, which tenants must not know.
	FingerprintKey func() []byte
	// AddsEnv reports whether the webhook that adds projected env vars is turned on.
	AddsEnv func() bool
}

// New returns a reconciler that is not yet running, and registers its metrics.
func New(cluster *state.State, clients *state.Clients, recorder record.EventRecorder, options Options, registry prometheus.Registerer) *Reconciler {
	r := &Reconciler{state: cluster, clients: clients, recorder: recorder, fingerprintKey: options.FingerprintKey, addsEnv: options.AddsEnv}
	r.metrics = newMetrics(registry)
	registerLeaderGauges(registry, r.running.Load)
	return r
}

// leader has what lasts for one call of [Reconciler.Run]. None of it need survive a
// change of leader, since each run begins by checking every pod.
type leader struct {
	*Reconciler
	queue     podQueue
	changes   *changes
	events    *events
	gated     *gatedPods
	projected *projectedPods
	// Only the goroutine that writes statuses uses the two counters.
	policyReach     reach[*engine.Policy]
	projectionReach reach[*engine.Projection]
	// errorLog thins the log of failing rules, since one bad rule can fail for every pod.
	errorLog rate.Sometimes
	// unwithdrawn is the pods on which the last forced withdrawal failed.
	unwithdrawn podSet
	// unapproved counts the policies by which the rules showed more than the baseline, when they last settled.
	unapproved atomic.Int64
}

// Run checks every pod and policy, and then follows changes until ctx ends.
func (r *Reconciler) Run(ctx context.Context) {
	l := &leader{
		Reconciler: r,
		queue:      newPodQueue(maxRetryDelay, r.isHeld),
		changes:    newChanges(),
		events:     newEvents(r.recorder),
		gated:      newGatedPods(),
		projected:  newProjectedPods(),
		errorLog:   rate.Sometimes{Interval: time.Second},
	}
	r.running.Store(l)
	defer r.running.CompareAndSwap(l, nil)

	// Observing begins before the first pass, so no change can fall between the two.
	stopObserving := r.state.Observe(l.changes)
	defer stopObserving()
	signal(l.changes.statusesDue)
	for _, pod := range r.state.AllPods(func(*state.Pod) bool { return true }) {
		l.enqueue(pod)
	}

	var goroutines sync.WaitGroup
	goroutines.Go(func() { l.serve(ctx, l.queue, workers, "Could not update a pod", l.syncBoundPod) })
	goroutines.Go(func() { l.followStatuses(ctx) })
	goroutines.Go(func() { l.followGatedPods(ctx) })
	goroutines.Go(func() { l.followProjectedPods(ctx) })
	l.followChanges(ctx)
	goroutines.Wait()
}

// enqueue puts a pod in the main queue if it has a request or something to lose, and otherwise in that of the projections if it may gain by them.
func (l *leader) enqueue(pod *state.Pod) {
	if mayNeedWrite(pod) {
		l.queue.Add(pod.Key)
	} else if mayGainKeys(pod) {
		l.projected.queue.Add(pod.Key)
	}
}

func (r *Reconciler) isHeld(key state.Key) bool {
	pod := r.state.Pod(key)
	return pod != nil && pod.Held()
}

// followChanges queues the pods that each batch of changes may affect, until ctx ends.
func (l *leader) followChanges(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.changes.batchDue:
		}
		batch := l.changes.take()
		for key := range batch.pods {
			l.queue.Add(key)
		}
		for _, pod := range batch.affectedPods(l.state) {
			l.enqueue(pod)
		}
		for key := range batch.reprojected {
			l.projected.queue.Add(key)
		}
		for _, pod := range batch.podsUnderProjections(l.state) {
			l.projected.queue.Add(pod.Key)
		}
	}
}

// serve runs so many workers on a queue, until ctx ends.
func (l *leader) serve(ctx context.Context, queue podQueue, count int, failure string, syncOne func(context.Context, state.Key) error) {
	var goroutines sync.WaitGroup
	for range count {
		goroutines.Go(func() { l.work(ctx, queue, failure, syncOne) })
	}
	<-ctx.Done()
	queue.ShutDown()
	goroutines.Wait()
}

// work syncs one pod of a queue after another, until it shuts down or ctx ends. A pod that fails is
// logged with the message failure, and retried. Work pauses while any watch is stale, since the caches may then be wrong.
func (l *leader) work(ctx context.Context, queue podQueue, failure string, syncOne func(context.Context, state.Key) error) {
	for {
		key, shutDown := queue.Get()
		if shutDown || l.state.WaitForWatches(ctx) != nil {
			return
		}
		if err := syncOne(ctx, key); err != nil {
			if !isRace(err) && ctx.Err() == nil {
				slog.Warn(failure, "pod", key.String(), "err", err)
			}
			queue.AddRateLimited(key)
		} else {
			queue.Forget(key)
		}
		queue.Done(key)
	}
}

// syncBoundPod syncs a pod, which then has nothing left to withdraw. The rest is for the queue of the projections.
func (l *leader) syncBoundPod(ctx context.Context, key state.Key) error {
	if err := l.syncPod(ctx, key); err != nil {
		return err
	}
	l.unwithdrawn.remove(key)
	l.projected.notice(l.state.Pod(key))
	return nil
}
