package reconcile

import (
	"context"
	"errors"
	"log/slog"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
)

const (
	// patience is how many attempts may fail before a withdrawal is forced.
	patience = 3
	// unconfirmedPatience is the same for a decision that cannot be confirmed. These
	// attempts take 25 s, by when a watch that had gone silent would have been noticed.
	unconfirmedPatience = 9
)

// syncPod brings one pod in line. An error means that it is to be tried again.
func (t *term) syncPod(ctx context.Context, key state.Key) error {
	failures := t.queue.NumRequeues(key)
	pod := t.currentPod(ctx, key, failures)
	if pod == nil {
		t.events.forget(key)
		return nil
	}
	p, confirmed, err := t.plan(ctx, pod)
	if errors.Is(err, state.ErrUnknown) {
		return nil // the node or namespace queues the pod when it appears
	}
	if err == nil && !p.empty() {
		err = t.write(ctx, pod, p, pod.ResourceVersion)
		t.events.reportPatchError(pod, err, failures >= patience)
	}
	if err != nil {
		if confirmed && failures >= patience || failures >= unconfirmedPatience {
			return errors.Join(err, t.withdraw(ctx, pod, p))
		}
		return err
	}
	t.events.report(pod, p)
	if p.wait > 0 {
		t.queue.AddAfter(key, p.wait)
	}
	return nil
}

// currentPod returns nil for a pod that is gone or needs nothing. Once patience has
// run out it reads the pod live, since the conflicts so far may come from a watch
// that is behind, which is no reason to force anything.
func (t *term) currentPod(ctx context.Context, key state.Key, failures int) *state.Pod {
	cached := t.state.Pod(key)
	if cached == nil || failures < patience {
		return cached
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	live, err := t.state.ReadPod(ctx, key)
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return cached // a failing read must not put off a withdrawal
	}
	return t.state.Summarize(live)
}

// plan reads from the API server only if the mirrors suggest a write. If those
// reads fail, it returns the mirrors' plan, unconfirmed, along with the error.
func (t *term) plan(ctx context.Context, pod *state.Pod) (p plan, confirmed bool, err error) {
	if pod.Node == "" || !pod.Request.Active {
		return planFor(pod, nil, time.Now()), true, nil
	}
	decision, err := t.state.DecideFromCache(pod)
	if err != nil {
		return plan{}, false, err
	}
	p = planFor(pod, decision, time.Now())
	if !p.empty() {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		decision, err = t.state.Decide(ctx, pod)
		if err != nil {
			return p, false, err
		}
		p = planFor(pod, decision, time.Now())
	}
	t.evaluations.Inc()
	t.reportDoubts(pod, decision, p.delivery)
	return p, true, nil
}

// withdraw removes each value that the plan would remove or replace, from any
// version of the pod. Updating a pod without pause, or making it unfit for the
// full patch, must not be a way to keep a value.
func (t *term) withdraw(ctx context.Context, pod *state.Pod, p plan) error {
	removals := p.withdrawal(pod)
	var err error
	if !removals.empty() {
		err = t.write(ctx, pod, removals, "")
	}
	t.unwithdrawn.set(pod.Key, err != nil)
	if err != nil {
		t.events.reportFailedWithdrawal(pod, removals)
	}
	return err
}

// reportDoubts tells operators what tenants are not told. One bad rule can fail for every pod, so the log is thinned.
func (t *term) reportDoubts(pod *state.Pod, decision *engine.Decision, delivery engine.Delivery) {
	for _, o := range delivery.Outcomes {
		if o.Kept {
			o = decision.Outcome(o.Attribute) // the pod kept what it had: see why
		}
		// An Error with no cause is that of a node that is gone, which is no fault of a policy.
		if o.Reason != engine.Error && o.Reason != engine.Conflict || len(o.Causes) == 0 {
			continue
		}
		t.doubts.WithLabelValues(string(o.Reason)).Inc()
		t.doubtLog.Do(func() {
			for _, cause := range o.Causes {
				slog.Warn("A policy gave no answer", "pod", pod.String(), "node", pod.Node, "attribute", o.Attribute,
					"reason", o.Reason, "rule", cause.Rule.String(), "err", cause.Err)
			}
		})
	}
}
