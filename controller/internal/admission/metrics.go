package admission

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// hookName is the label "hook" of the metrics.
type hookName string

const (
	wireHook           hookName = "wire"
	wiredHook          hookName = "wired"
	podsHook           hookName = "pods"
	bindingsHook       hookName = "bindings"
	forgedBindingsHook hookName = "forged-bindings"
	policiesHook       hookName = "policies"
	baselinesHook      hookName = "baselines"
	projectionsHook    hookName = "projections"
	impactHook         hookName = "impact"
	listHook           hookName = "list"
	offersHook         hookName = "offers"
	// unknownHook is for a request that failed before its webhook was known.
	unknownHook hookName = "unknown"
)

var hookNames = []hookName{
	wireHook, wiredHook, podsHook, bindingsHook, forgedBindingsHook,
	policiesHook, baselinesHook, projectionsHook, impactHook, listHook, offersHook, unknownHook,
}

// outcome is the label "outcome" of nodeinfo_admission_reviews_total.
type outcome string

const (
	// allowed is an object that was admitted with nothing to deliver.
	allowed outcome = "allowed"
	// delivered is a pod that was given every required attribute.
	delivered outcome = "delivered"
	// held is a pod that lacks a required attribute, so its gate stays closed, or it waits at the scheduling gate.
	held outcome = "held"
	// deferred is a pod that was left to the leader, because this replica could not decide.
	deferred outcome = "deferred"
	// unanswered is a review for which this replica could not tell what the namespace is offered.
	unanswered outcome = "unanswered"
	// refused is an object that was not admitted.
	refused outcome = "refused"
	// malformed is a request that was not a review that a webhook could read.
	malformed outcome = "malformed"
)

var outcomes = []outcome{allowed, delivered, held, deferred, unanswered, refused, malformed}

type metrics struct {
	duration *prometheus.HistogramVec
	reviews  *prometheus.CounterVec
}

func newMetrics(registry prometheus.Registerer) metrics {
	factory := promauto.With(registry)
	m := metrics{
		duration: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "nodeinfo_admission_duration_seconds",
			Help:    "Time taken to answer an admission review.",
			Buckets: []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2},
		}, []string{"hook"}),
		reviews: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "nodeinfo_admission_reviews_total",
			Help: "Admission reviews, by webhook and outcome.",
		}, []string{"hook", "outcome"}),
	}
	// A series that starts at zero lets an alert see its first increase.
	for _, hook := range hookNames {
		m.duration.WithLabelValues(string(hook))
		for _, outcome := range outcomes {
			m.reviews.WithLabelValues(string(hook), string(outcome))
		}
	}
	return m
}

func (m metrics) count(hook hookName, outcome outcome) {
	m.reviews.WithLabelValues(string(hook), string(outcome)).Inc()
}

func (m metrics) observe(hook hookName, took time.Duration) {
	m.duration.WithLabelValues(string(hook)).Observe(took.Seconds())
}
