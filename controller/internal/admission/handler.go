// Package admission answers the API server's admission reviews. It never writes to the cluster.
package admission

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/semaphore"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/setlimit"
)

const (
	// budget leaves time to answer within the webhooks' timeout of 2 s.
	budget = 1500 * time.Millisecond
	// maxBody holds an object of the API server's largest size, and its old version.
	maxBody = 7 << 20
	// maxItems bounds memory, as three bytes of JSON can decode to a whole container.
	maxItems = 50_000
	// largeBody is the size past which reviews are decoded one at a time.
	largeBody = 64 << 10
)

// Cluster is what admission needs of a [state.State].
type Cluster interface {
	CheckWatches() error
	Pod(state.Key) *state.Pod
	Pods(keep func(*state.Pod) bool) []*state.Pod
	ReadPod(context.Context, state.Key) (*corev1.Pod, error)
	Policies() []*state.Policy
	ConfirmPolicies(context.Context) error
	NamespacesUnder([]*engine.Policy) map[string]bool
	DecidePlacement(ctx context.Context, pod *state.Pod, node string) (*engine.Decision, error)
	DecideFromCacheWith(*state.PolicySet, *state.Pod) (*engine.Decision, error)
}

// Options configure a Handler.
type Options struct {
	// Serves tells whether the pods of a namespace are wired and answered.
	Serves func(namespace string) bool
	// IsSecret accepts the only paths on which answers that depend on a node are given.
	IsSecret       func(path string) bool
	PolicySetLimit setlimit.Limit
}

// Handler serves the webhooks.
type Handler struct {
	cluster Cluster
	options Options

	large    *semaphore.Weighted
	duration *prometheus.HistogramVec
	reviews  *prometheus.CounterVec
}

// NewHandler returns a handler whose metrics are registered.
func NewHandler(cluster Cluster, options Options, metrics prometheus.Registerer) *Handler {
	return &Handler{
		cluster: cluster, options: options, large: semaphore.NewWeighted(1),
		duration: promauto.With(metrics).NewHistogramVec(prometheus.HistogramOpts{
			Name: "nodeinfo_admission_duration_seconds", Help: "Time taken to answer an admission review.",
			Buckets: []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2},
		}, []string{"hook"}),
		reviews: promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "nodeinfo_admission_reviews_total", Help: "Admission reviews, by webhook and outcome.",
		}, []string{"hook", "outcome"}),
	}
}

// hook answers one webhook. An error means that the review was malformed.
type hook func(context.Context, *admissionv1.AdmissionRequest) (answer, error)

// ServeHTTP implements [http.Handler].
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	route := h.route(r.URL.Path)
	if route == nil || r.Method != http.MethodPost {
		h.reviews.WithLabelValues("unknown", string(malformed)).Inc()
		http.NotFound(w, r)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), budget)
	defer cancel()
	name, review, outcome, err := h.review(ctx, http.MaxBytesReader(w, r.Body, maxBody), route)
	if err != nil {
		slog.Debug("Malformed admission review", "hook", name, "err", err)
		http.Error(w, err.Error(), http.StatusBadRequest)
	} else {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review) // the API server reports a failed call
	}
	h.reviews.WithLabelValues(name, string(outcome)).Inc()
	h.duration.WithLabelValues(name).Observe(time.Since(start).Seconds())
}

// route picks, for a path, the hook of each kind. It is nil for an unknown path.
func (h *Handler) route(path string) func(kind string) (string, hook) {
	public := func(name string, only hook) func(string) (string, hook) {
		return func(string) (string, hook) { return name, only }
	}
	switch {
	case path == "/wire":
		return public("wire", h.wirePod)
	case path == "/wired":
		return public("wired", h.checkWiring)
	case path == "/forged-binding":
		return public("forged-bindings", refuseForgedBinding)
	case path == "/policy":
		return public("policies", h.checkPolicy)
	case !h.options.IsSecret(path):
		return nil
	}
	return func(kind string) (string, hook) {
		switch kind {
		case "Binding":
			return "bindings", h.deliverOnBinding
		case "NodeInfoPolicy":
			return "impact", h.warnOfImpact
		}
		return "pods", h.deliverOnPod
	}
}

func (h *Handler) review(ctx context.Context, body io.Reader, route func(string) (string, hook)) (string, *admissionv1.AdmissionReview, outcome, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return "unknown", nil, malformed, err
	}
	if len(data) > largeBody {
		if countItems(data) > maxItems {
			return "unknown", nil, malformed, errors.New("the object has too many fields")
		}
		if err := h.large.Acquire(ctx, 1); err != nil {
			return "unknown", nil, malformed, err
		}
		defer h.large.Release(1)
	}
	var review admissionv1.AdmissionReview
	if err := kjson.Unmarshal(data, &review); err != nil || review.Request == nil {
		return "unknown", nil, malformed, errors.Join(errors.New("not an AdmissionReview"), err)
	}
	name, answerTo := route(review.Request.Kind.Kind)
	a, err := answerTo(ctx, review.Request)
	if err != nil {
		return name, nil, malformed, err
	}
	response, err := a.response(review.Request.UID)
	return name, &admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response}, a.outcome, err
}

// countItems counts the commas of a JSON text that are outside its strings.
func countItems(data []byte) int {
	count, quoted := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case c == ',' && !quoted:
			count++
		}
	}
	return count
}
