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

// registerGauges adds those that are read from current state at each scrape.
// Anyone in the cluster may scrape, so none names a node, a policy or an attribute.
func registerGauges(registry *prometheus.Registry, cluster *state.State, keeper *certs.Keeper, limit setlimit.Limit) {
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	gauge := func(name, help string, labels prometheus.Labels, read func() int64) {
		promauto.With(registry).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels}, func() float64 { return float64(read()) })
	}
	gauge("nodeinfo_build_info", "Always 1.", prometheus.Labels{"version": version}, func() int64 { return 1 })
	gauge("nodeinfo_pods", "Pods that use nodeinfo.", nil, func() int64 {
		return int64(len(cluster.Pods(func(*state.Pod) bool { return true })))
	})
	gauge("nodeinfo_held_pods", "Bound pods that lack a required attribute.", nil, func() int64 {
		return int64(len(cluster.Pods((*state.Pod).Held)))
	})
	registry.MustRegister(heldPods{cluster})
	gauge("nodeinfo_policy_set_bytes", "The size of all stored policies together.", nil, func() (size int64) {
		for _, policy := range cluster.Policies() {
			size += policy.Compiled.Size()
		}
		return size
	})
	gauge("nodeinfo_policy_set_limit_bytes", "The size past which the set of policies may not grow.", nil, func() int64 { return int64(limit) })
	gauge("nodeinfo_policies", "Stored policies.", nil, func() int64 { return int64(len(cluster.Policies())) })
	gauge("nodeinfo_policy_errors", "Stored policies that do not compile.", nil, func() (broken int64) {
		for _, policy := range cluster.Policies() {
			if engine.HasErrors(policy.Problems) {
				broken++
			}
		}
		return broken
	})
	gauge("nodeinfo_certificate_expiry_timestamp_seconds", "When the serving certificate expires; 0 while there is none.", nil, func() int64 {
		if c, err := keeper.Certificate(); err == nil {
			return c.Leaf.NotAfter.Unix()
		}
		return 0
	})
	for resource := range cluster.WatchHealth() {
		gauge("nodeinfo_watch_stale", "1 while a watch is down or silent, and this replica delivers nothing.", prometheus.Labels{"resource": resource}, func() int64 {
			if cluster.WatchHealth()[resource] {
				return 0
			}
			return 1
		})
	}
}

// heldPods counts the held pods of each namespace that has any.
type heldPods struct{ cluster *state.State }

var heldPodsDescription = prometheus.NewDesc("nodeinfo_namespace_held_pods",
	"Bound pods that lack a required attribute, by whether a container is waiting for it or all are running.",
	// Prometheus gives the label "namespace" to the controller's own.
	[]string{"pod_namespace", "state"}, nil)

func (heldPods) Describe(descriptions chan<- *prometheus.Desc) { descriptions <- heldPodsDescription }

func (h heldPods) Collect(metrics chan<- prometheus.Metric) {
	type series struct{ namespace, state string }
	counts := map[series]int{}
	for _, pod := range h.cluster.Pods((*state.Pod).Held) {
		if pod.Waiting {
			counts[series{pod.Namespace, "waiting"}]++
		} else {
			counts[series{pod.Namespace, "running"}]++
		}
	}
	for s, count := range counts {
		metrics <- prometheus.MustNewConstMetric(heldPodsDescription, prometheus.GaugeValue, float64(count), s.namespace, s.state)
	}
}
