package main

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
)

// staleSeconds is how long a leader's view may be stale before it steps down.
const staleSeconds = 5

// lead runs work for each term that this replica is leader, until ctx ends. It
// stands only while its view is fresh. Two leaders may overlap for a moment,
// which is harmless, as each patch names the version that it applies to.
func lead(ctx context.Context, leases coordinationclient.LeasesGetter, namespace string, cluster *state.State, work func(context.Context)) error {
	host, _ := os.Hostname()
	lock := &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: namespace, Name: "nodeinfo"}, Client: leases,
		Labels:     map[string]string{"app.kubernetes.io/name": "nodeinfo"},
		LockConfig: resourcelock.ResourceLockConfig{Identity: cmp.Or(os.Getenv("POD_NAME"), host) + "_" + rand.String(8)},
	}
	var working sync.Mutex // a term's work ends before the next one's begins
	elect := func() error {
		standing, stepDown := context.WithCancel(ctx)
		defer stepDown()
		go whenStale(standing, cluster, stepDown)
		elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
			Lock: lock, LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second, ReleaseOnCancel: true,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(term context.Context) {
					working.Lock()
					defer working.Unlock()
					work(term)
					slog.Info("No longer leading")
				},
				OnStoppedLeading: func() {},
			},
		})
		if err == nil {
			elector.Run(standing)
		}
		return err
	}
	for cluster.WaitForWatches(ctx) == nil {
		if err := elect(); err != nil {
			return err
		}
	}
	return nil
}

func whenStale(ctx context.Context, cluster *state.State, stepDown func()) {
	for seconds := 0; ctx.Err() == nil; time.Sleep(time.Second) {
		err := cluster.CheckWatches()
		if err == nil {
			seconds = 0
		} else if seconds++; seconds > staleSeconds {
			slog.Warn("Not delivering or leading until the watches recover", "err", err)
			stepDown()
		}
	}
}
