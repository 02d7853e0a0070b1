package reconcile

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
)

// The values of the label "outcome" of nodeinfo_patches_total.
const (
	patchApplied  = "applied"
	patchConflict = "conflict"
	patchRefused  = "refused"
	patchFailed   = "failed"
)

// metrics is the reconciler's counters.
type metrics struct {
	evaluations       prometheus.Counter
	evaluationErrors  *prometheus.CounterVec
	patches           *prometheus.CounterVec
	changedAttributes prometheus.Counter
}

func newMetrics(registry prometheus.Registerer) metrics {
	factory := promauto.With(registry)
	m := metrics{
		evaluations: factory.NewCounter(prometheus.CounterOpts{
			Name: "nodeinfo_evaluations_total",
			Help: "Times that the leader decided for a bound pod.",
		}),
		evaluationErrors: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "nodeinfo_evaluation_errors_total",
			Help: "Attributes on which the policies failed or disagreed.",
		}, []string{"reason"}),
		patches: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "nodeinfo_patches_total",
			Help: "Patches of pods, by outcome.",
		}, []string{"outcome"}),
		changedAttributes: factory.NewCounter(prometheus.CounterOpts{
			Name: "nodeinfo_attribute_changes_total",
			Help: "Attributes that were replaced, withdrawn or added on pods that had been answered already.",
		}),
	}
	// A series that starts at zero lets an alert see its first increase.
	for _, outcome := range []string{patchApplied, patchConflict, patchRefused, patchFailed} {
		m.patches.WithLabelValues(outcome)
	}
	m.evaluationErrors.WithLabelValues(string(engine.Error))
	m.evaluationErrors.WithLabelValues(string(engine.Conflict))
	return m
}

// registerLeaderGauges adds the gauges that describe the leader's work. They are 0
// while running returns nil, as it does on every other replica.
func registerLeaderGauges(registry prometheus.Registerer, running func() *leader) {
	gauge := func(name, help string, read func(*leader) int) {
		promauto.With(registry).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			if l := running(); l != nil {
				return float64(read(l))
			}
			return 0
		})
	}
	gauge("nodeinfo_leader", "1 on the replica that reconciles.",
		func(*leader) int { return 1 })
	gauge("nodeinfo_queued_pods", "Pods waiting to be reconciled.",
		func(l *leader) int { return l.queue.Len() })
	gauge("nodeinfo_queued_projected_pods", "Pods waiting for their projected keys to be brought in line.",
		func(l *leader) int { return l.projected.queue.Len() })
	gauge("nodeinfo_unwithdrawn_pods",
		"Pods that hold a value which policy no longer gives them, and from which it could not be removed.",
		func(l *leader) int { return l.unwithdrawn.size() })
	gauge("nodeinfo_unapproved_policies", "Policies whose change or removal is not proved to stay within the baseline.",
		func(l *leader) int { return int(l.unapproved.Load()) })
}

// podSet is a set of pods that a gauge counts. It is safe for concurrent use, and its zero value is empty.
type podSet struct {
	mu   sync.Mutex
	keys map[state.Key]struct{}
}

func (s *podSet) add(key state.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.keys == nil {
		s.keys = map[state.Key]struct{}{}
	}
	s.keys[key] = struct{}{}
}

func (s *podSet) remove(key state.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.keys, key)
}

func (s *podSet) size() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.keys)
}
