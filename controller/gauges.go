package main

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"nodeinfo.dev/nodeinfo/controller/internal/certs"
	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/setlimit"
)

// registerGauges adds the gauges that every replica works out at each scrape.
// Anyone in the cluster may scrape, so none names a node, a policy or an attribute.
func registerGauges(registry *prometheus.Registry, cluster *state.State, keeper *certs.Keeper, limit setlimit.Limit) {
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(heldPodsCollector{cluster})

	gauge := func(name, help string, labels prometheus.Labels, read func() int64) {
		options := prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels}
		promauto.With(registry).NewGaugeFunc(options, func() float64 { return float64(read()) })
	}
	gauge("nodeinfo_build_info", "Always 1.", prometheus.Labels{"version": version},
		func() int64 { return 1 })
	gauge("nodeinfo_pods", "Pods that use nodeinfo.", nil,
		func() int64 { return countPods(cluster, func(*state.Pod) bool { return true }) })
	gauge("nodeinfo_projected_pods", "Pods that have a projected key.", nil,
		func() int64 { return int64(len(cluster.AllPods((*state.Pod).HasProjectedKeys))) })
	gauge("nodeinfo_held_pods", "Bound pods that lack a required attribute.", nil,
		func() int64 { return countPods(cluster, (*state.Pod).Held) })
	gauge("nodeinfo_pin_differs_pods", "Pods that keep a pinned text where their node would give other text, or none.", nil,
		func() int64 { return countPods(cluster, (*state.Pod).PinDiffers) })
	gauge("nodeinfo_policy_set_bytes", "The size of all stored policies together.", nil,
		func() int64 { return totalSize(cluster.Policies()) })
	gauge("nodeinfo_policy_set_limit_bytes", "The size past which the set of policies may not grow.", nil,
		func() int64 { return int64(limit) })
	gauge("nodeinfo_policies", "Stored policies.", nil,
		func() int64 { return int64(len(cluster.Policies())) })
	gauge("nodeinfo_policy_errors", "Stored policies that do not compile.", nil,
		func() int64 { return countBroken(cluster.Policies()) })
	gauge("nodeinfo_baseline_stored", "1 while a baseline is stored.", nil,
		func() int64 { return oneIf(cluster.Approval().IsStored) })
	gauge("nodeinfo_rules_settled", "0 while the policies or the baseline have just changed, and bound pods wait.", nil,
		func() int64 { return oneIf(cluster.SettledPolicies() != nil) })
	gauge("nodeinfo_certificate_expiry_timestamp_seconds", "When the serving certificate expires; 0 while there is none.", nil,
		func() int64 { return certificateExpiry(keeper) })
	for resource := range cluster.WatchHealth() {
		gauge("nodeinfo_watch_stale", "1 while a watch is down, silent or missing changes.",
			prometheus.Labels{"resource": resource},
			func() int64 {
				health := cluster.WatchHealth()[resource]
				return oneIf(!health.IsCurrent || health.MissesEvents)
			})
	}
	promauto.With(registry).NewCounterFunc(
		prometheus.CounterOpts{Name: "nodeinfo_marker_failures_total", Help: "Writes to the markers that failed, so that a bind listed the policies."},
		func() float64 { return float64(cluster.BarrierFailures()) })
}

func countPods(cluster *state.State, keep func(*state.Pod) bool) int64 {
	return int64(len(cluster.Pods(keep)))
}

func totalSize(policies []*state.Policy) int64 {
	var size int64
	for _, policy := range policies {
		size += policy.Compiled.Size()
	}
	return size
}

func countBroken(policies []*state.Policy) int64 {
	var broken int64
	for _, policy := range policies {
		if engine.HasErrors(policy.Problems) {
			broken++
		}
	}
	return broken
}

// certificateExpiry returns a Unix time, or 0 while there is no certificate.
func certificateExpiry(keeper *certs.Keeper) int64 {
	certificate, err := keeper.Certificate()
	if err != nil {
		return 0
	}
	return certificate.Leaf.NotAfter.Unix()
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

// heldPodsCollector counts the held pods of each namespace that has any. It is a
// [prometheus.Collector], and not a gauge, because its series come and go.
type heldPodsCollector struct{ cluster *state.State }

var heldPodsDescription = prometheus.NewDesc("nodeinfo_namespace_held_pods",
	"Pods that lack a required attribute, by whether a container is waiting for it or all are running.",
	// Prometheus sets the label "namespace" to the controller's own, so the pod's needs another name.
	[]string{"pod_namespace", "state"}, nil)

func (heldPodsCollector) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- heldPodsDescription
}

func (c heldPodsCollector) Collect(metrics chan<- prometheus.Metric) {
	type series struct{ namespace, state string }
	counts := map[series]int{}
	for _, pod := range c.cluster.Pods(func(pod *state.Pod) bool { return pod.Held() || pod.HasSchedulingGate }) {
		podState := "running"
		if pod.Waiting || pod.HasSchedulingGate {
			podState = "waiting"
		}
		counts[series{namespace: pod.Namespace, state: podState}]++
	}
	for s, count := range counts {
		metrics <- prometheus.MustNewConstMetric(heldPodsDescription, prometheus.GaugeValue, float64(count), s.namespace, s.state)
	}
}
