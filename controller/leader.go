package main

import (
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

// maxStaleSeconds is how long a leader's watches may be stale before it steps down.
const maxStaleSeconds = 5

// lead calls work each time that this replica becomes leader, until ctx ends. The
// context that work is given ends when the replica stops leading.
//
// A replica is a candidate only while its watches are healthy, since a leader that cannot
// see the cluster would keep another from doing the work. Two leaders may overlap for a
// moment. That is harmless, as each patch that gives a value names the version of the pod
// that it applies to.
func lead(
	ctx context.Context, leases coordinationclient.LeasesGetter, namespace string,
	cluster *state.State, work func(context.Context),
) error {
	lock := &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: "nodeinfo"},
		Client:     leases,
		Labels:     map[string]string{"app.kubernetes.io/name": "nodeinfo"},
		LockConfig: resourcelock.ResourceLockConfig{Identity: newIdentity()},
	}
	// The elector does not wait for its callback to return, so this mutex makes one call
	// of work end before the next begins.
	var working sync.Mutex
	onElected := func(leading context.Context) {
		working.Lock()
		defer working.Unlock()
		work(leading)
		slog.Info("No longer leading")
	}
	for cluster.WaitForWatches(ctx) == nil {
		if err := runElection(ctx, lock, cluster, onElected); err != nil {
			return err
		}
	}
	return nil
}

// newIdentity names this process in the Lease. The random suffix tells it from an
// earlier process in the same pod.
func newIdentity() string {
	name := os.Getenv("POD_NAME")
	if name == "" {
		name, _ = os.Hostname() // The suffix alone will do if there is no host name.
	}
	return name + "_" + rand.String(8)
}

// runElection competes for the Lease, and starts onElected if it wins. It returns once
// this replica has lost the Lease, its watches have gone stale, or ctx has ended.
func runElection(ctx context.Context, lock resourcelock.Interface, cluster *state.State, onElected func(context.Context)) error {
	ctx, stepDown := context.WithCancel(ctx)
	defer stepDown()
	go stepDownWhenStale(ctx, cluster, stepDown)

	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock:            lock,
		LeaseDuration:   15 * time.Second,
		RenewDeadline:   10 * time.Second,
		RetryPeriod:     2 * time.Second,
		ReleaseOnCancel: true,
		Callbacks:       leaderelection.LeaderCallbacks{OnStartedLeading: onElected, OnStoppedLeading: func() {}},
	})
	if err != nil {
		return err
	}
	elector.Run(ctx)
	return nil
}

// stepDownWhenStale checks the watches every second until ctx ends. It calls stepDown
// once they have been stale for more than maxStaleSeconds in a row.
func stepDownWhenStale(ctx context.Context, cluster *state.State, stepDown func()) {
	staleSeconds := 0
	for ctx.Err() == nil {
		err := cluster.CheckWatches()
		if err == nil {
			staleSeconds = 0
		} else {
			staleSeconds++
		}
		if staleSeconds > maxStaleSeconds {
			slog.Warn("Not delivering or leading until the watches recover", "err", err)
			stepDown()
		}
		time.Sleep(time.Second)
	}
}
