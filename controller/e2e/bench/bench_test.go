//go:build e2e

// Package bench measures the controller on a real API server: run "make bench-controller".
package bench

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
)

var kube *cluster.Cluster

func TestMain(m *testing.M) {
	os.Exit(cluster.Main(func(started *cluster.Cluster) (int, error) {
		kube = started
		if err := kube.LoadImage(); err != nil {
			return 0, err
		}
		return m.Run(), nil
	}))
}

// BenchmarkController's parts are in order of size. Each can run alone, with -bench Controller/NAME.
func BenchmarkController(b *testing.B) {
	part := func(name string, run func(*testing.B)) {
		b.Run(name, func(b *testing.B) {
			if b.N != 1 {
				b.Fatal("each part measures for itself: use -benchtime 1x")
			}
			run(b)
			b.ReportMetric(0, "ns/op")
		})
	}
	part("unrelated", benchUnrelated)
	part("custom-kinds", benchCustomKinds)
	part("drain-notice", benchDrainNotice)
	part("bind-1000", func(b *testing.B) { benchBind(b, 1000) })
	part("settings", benchSettings)
	part("policy-writes", benchPolicyWrites)
	part("policy-limit", benchPolicyLimit)
	part("projected-binds", benchProjectedBinds)
	part("withdraw-10000", benchWithdrawal)
	part("project-10000", benchNewProjection)
	part("bind-5000", func(b *testing.B) { benchBind(b, 5000) })
	part("list", benchList)
	part("projected-150000", benchAllProjected)
	part("memory-150000", benchLargest)
}

// samples has each metric's result in each round. A machine's speed drifts,
// so a ratio is taken within a round, and the median round is reported.
type samples map[string][]float64

func (s samples) add(metric string, value float64) { s[metric] = append(s[metric], value) }

func (s samples) report(b *testing.B) {
	for _, metric := range slices.Sorted(maps.Keys(s)) {
		b.Logf("%s: %.2f", metric, s[metric])
		b.ReportMetric(slices.Sorted(slices.Values(s[metric]))[len(s[metric])/2], metric)
	}
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// must takes a call's results, as in must(f())(b).
func must[T any](value T, err error) func(*testing.B) T {
	return func(b *testing.B) T {
		b.Helper()
		check(b, err)
		return value
	}
}

// install installs the chart and the benchmark's policy, which denies the given attributes.
func install(b *testing.B, denied ...string) { installWith(b, nil, denied...) }

func installWith(b *testing.B, helmFlags []string, denied ...string) {
	check(b, kube.Install(helmFlags...))
	_, err := kube.ApplyPolicy("bench", policy(denied...))
	check(b, err)
	leader, err := kube.Leader()
	check(b, err)
	awaitIdle(b, leader)
}

// awaitIdle waits until the rules have settled, and the leader has decided for every pod and stopped deciding.
func awaitIdle(b *testing.B, leader cluster.Replica) {
	check(b, cluster.Poll(10*time.Minute, func() error {
		if settled, err := leader.Metric("nodeinfo_rules_settled"); settled == 0 {
			return errors.Join(err, errors.New("the rules have not settled"))
		}
		before, err := leader.Metric("nodeinfo_evaluations_total")
		time.Sleep(2 * time.Second)
		after, _ := leader.Metric("nodeinfo_evaluations_total")
		if err == nil && (after != before || int(after) < podTotal) {
			return fmt.Errorf("%v evaluations for %d pods", after, podTotal)
		}
		return err
	}))
}

func uninstall(b *testing.B) {
	_, err := cluster.Run("", "helm", "uninstall", "nodeinfo", "-n", cluster.System, "--wait", "--ignore-not-found")
	check(b, err)
	check(b, cluster.Poll(time.Minute, func() error {
		replicas, err := kube.Replicas()
		if len(replicas) > 0 {
			return errors.New("replicas are left")
		}
		return err
	}))
	// The next replicas would wait for the Lease to expire.
	_, err = cluster.Run("", "kubectl", "delete", "lease", "nodeinfo", "-n", cluster.System, "--ignore-not-found")
	check(b, err)
}
