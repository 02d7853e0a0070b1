package reconcile

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
)

// gateWorkers is how many pods are let through the scheduling gate at a time.
const gateWorkers = 4

// gatedPods is the pods that wait at the scheduling gate. Each may need the prover, and any tenant
// can make them. So they have a queue and workers of their own, and never delay a withdrawal.
type gatedPods struct {
	queue podQueue
	// told maps the key of a pod to its last warnings, so that each is raised once.
	told sync.Map
}

func newGatedPods() *gatedPods {
	return &gatedPods{queue: newPodQueue(maxRetryDelay, func(state.Key) bool { return false })}
}

// notice is given each pod that a change may affect, or nil for one that is gone.
func (g *gatedPods) notice(key state.Key, pod *state.Pod) {
	if pod != nil && pod.HasSchedulingGate {
		g.queue.Add(key)
	} else {
		g.told.Delete(key)
	}
}

// followGatedPods works on the queue of gated pods until ctx ends.
func (l *leader) followGatedPods(ctx context.Context) {
	l.serve(ctx, l.gated.queue, gateWorkers, "Could not add a pod's node affinity", l.syncGatedPod)
}

// syncGatedPod adds a pod's node affinity and lifts its scheduling gate, or else tells it what it waits for.
// It waits only while the policies provably give it a required attribute on no node, so no pod waits that could start.
func (l *leader) syncGatedPod(ctx context.Context, key state.Key) error {
	pod := l.state.Pod(key)
	if pod == nil || !pod.HasSchedulingGate {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*requestTimeout)
	defer cancel()
	needs, retryAt, err := l.state.SettledLabelsBehind(ctx, pod)
	switch {
	case errors.Is(err, state.ErrUnknown):
		return nil // The missing namespace queues the pod when it appears.
	case err != nil:
		return err
	case !retryAt.IsZero():
		l.gated.queue.AddAfter(key, time.Until(retryAt))
		return nil
	case len(needs.Awaited) > 0:
		l.reportAwaited(pod, needs.Awaited)
		return nil
	}

	if err := l.release(ctx, pod, needs.Choices); err != nil {
		l.countPatchError(err)
		l.events.reportPatchError(pod, err, l.gated.queue.NumRequeues(key) >= forceAfterFailures)
		return err
	}
	return nil
}

func (l *leader) reportAwaited(pod *state.Pod, awaited []engine.Attribute) {
	current := warnings{uid: pod.UID, unavailable: listAttributes(awaited)}
	if previous, _ := l.gated.told.Swap(pod.Key, current); previous != current {
		l.events.raise(pod, corev1.EventTypeWarning, "NodeInfoSchedulingGated",
			"The pod is not scheduled until a policy gives its namespace these required node attributes: "+current.unavailable)
	}
}
