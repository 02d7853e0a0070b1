package reconcile

import (
	"context"
	"errors"
	"log/slog"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/drift"
)

const (
	// forceAfterFailures is how many attempts to sync a pod may fail before a withdrawal is forced.
	forceAfterFailures = 3
	// forceUnconfirmedAfterFailures is the same for a decision that live reads could not confirm.
	// So many attempts take 25 s, by when a watch that had gone silent would have been noticed.
	forceUnconfirmedAfterFailures = 9
)

// syncPod gives one pod what the policies allow it now, and takes away the rest. It
// runs when the pod, its node, its namespace or a rule that applies to it has changed,
// and for every pod when this replica becomes leader. An error queues the pod again.
//
// A value is written only from a confirmed decision, and only to the version of the pod
// that the decision was made for. If the pod changes in between, the patch meets a
// conflict and is planned again. If another input does, that change queues the pod again.
//
// If attempts keep failing, syncPod falls back on forceWithdrawal, which needs neither
// of those guarantees because it only removes.
func (l *leader) syncPod(ctx context.Context, key state.Key) error {
	failures := l.queue.NumRequeues(key)
	pod := l.podToSync(ctx, key, failures)
	l.gated.notice(key, pod)
	if pod == nil {
		l.events.forget(key)
		return nil
	}

	next, err := l.decideAndPlan(ctx, pod)
	if errors.Is(err, state.ErrUnknown) {
		// The missing node or namespace queues the pod when it appears.
		return nil
	}
	if err != nil {
		if failures >= forceUnconfirmedAfterFailures {
			return errors.Join(err, l.forceWithdrawal(ctx, pod, next))
		}
		return err
	}

	if !next.empty() {
		if err := l.apply(ctx, pod, next, pod.ResourceVersion); err != nil {
			keepsFailing := failures >= forceAfterFailures
			l.events.reportPatchError(pod, err, keepsFailing)
			if keepsFailing {
				return errors.Join(err, l.forceWithdrawal(ctx, pod, next))
			}
			return err
		}
	}
	l.metrics.changedAttributes.Add(float64(len(next.changedAttributes(pod))))
	if !next.isPartial || next.delivery.Annotations != nil {
		l.events.reportApplied(pod, next)
	}
	if next.requeueAfter > 0 {
		l.queue.AddAfter(key, next.requeueAfter)
	}
	return nil
}

// podToSync returns the pod to plan for, or nil if it is gone or needs nothing.
//
// That is the cached pod, until so many attempts have failed that the next may force a
// withdrawal. Then it makes a live read, since the conflicts so far may come from a
// watch that is behind, which is no reason to force anything.
func (l *leader) podToSync(ctx context.Context, key state.Key, failures int) *state.Pod {
	cached := l.state.Pod(key)
	if cached == nil || failures < forceAfterFailures {
		return cached
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	live, err := l.state.ReadPod(ctx, key)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		// A failing read must not put off a withdrawal.
		return cached
	}
	return l.state.Summarize(live)
}

// decideAndPlan returns the write that a pod needs. It decides from the caches first,
// and confirms with live reads only if that calls for a write, so a pod that is in
// line costs no request.
//
// If the live reads fail, or there is no key for the pod's pins, it returns the error along with the plan
// from the caches. That plan is unconfirmed, and only its removals may ever be applied.
func (l *leader) decideAndPlan(ctx context.Context, pod *state.Pod) (plan, error) {
	if pod.Node == "" || !pod.Request.Active && !pod.HasProjectedKeys() {
		return planRemoval(pod), nil
	}
	decision, err := l.state.DecideFromCache(pod)
	if err != nil {
		return plan{}, err
	}
	signer, err := l.state.Signer(pod)
	next := planDecision(pod, signer, decision, time.Now())
	if err != nil {
		return next, err
	}
	if !next.empty() {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		decision, err = l.state.Decide(ctx, pod)
		if err != nil {
			return next, err
		}
		next = planDecision(pod, signer, decision, time.Now())
	}
	l.metrics.evaluations.Inc()
	if decision.Earlier == nil {
		// On the way from one set of rules to the next, an error or a conflict may be no fault of either.
		l.reportEvaluationErrors(pod, decision.Decision, next.delivery)
	}
	return next, nil
}

// forceWithdrawal removes each value that a plan would remove or replace, from whatever
// version of the pod is stored. A tenant must not be able to keep a value by updating
// its pod without pause, or by making the pod unfit for the full patch.
func (l *leader) forceWithdrawal(ctx context.Context, pod *state.Pod, failed plan) error {
	removals := failed.withdrawal(pod)
	if !removals.empty() {
		if err := l.apply(ctx, pod, removals, anyResourceVersion); err != nil {
			l.unwithdrawn.add(pod.Key)
			l.events.reportFailedWithdrawal(pod, removals)
			return err
		}
		l.metrics.changedAttributes.Add(float64(len(removals.changedAttributes(pod))))
		l.markForcedChange(ctx, pod, failed)
	}
	l.unwithdrawn.remove(pod.Key)
	return nil
}

// markForcedChange writes the time of a forced withdrawal, which is not in the pod's history. Without it,
// the plugin would take a container's env for current. It is a write of its own, since it may fail as the plan did.
func (l *leader) markForcedChange(ctx context.Context, pod *state.Pod, failed plan) {
	if failed.changedAt.IsZero() {
		return
	}
	mark := plan{annotations: drift.Edits{engine.KeyChangedAt: new(time.Now().UTC().Format(time.RFC3339))}}
	if err := l.apply(ctx, pod, mark, anyResourceVersion); err != nil {
		slog.Info("Could not record the time of a withdrawal", "pod", pod.String(), "err", err)
	}
}

// reportEvaluationErrors counts and logs the attributes on which the policies failed or
// disagreed. It is for operators: tenants are never told why an attribute is missing.
func (l *leader) reportEvaluationErrors(pod *state.Pod, decision *engine.Decision, delivery engine.Delivery) {
	for _, outcome := range delivery.Outcomes {
		if outcome.PinDiffers {
			// The delivery shows the value that the pod keeps. The decision has the failure behind that.
			outcome = decision.Outcome(outcome.Attribute)
		}
		if outcome.Reason != engine.Error && outcome.Reason != engine.Conflict {
			continue
		}
		l.metrics.evaluationErrors.WithLabelValues(string(outcome.Reason)).Inc()
		l.errorLog.Do(func() { logCauses(pod, outcome) })
	}
}

func logCauses(pod *state.Pod, outcome engine.Outcome) {
	for _, cause := range outcome.Causes {
		slog.Warn("A policy gave no answer", "pod", pod.String(), "node", pod.Node, "attribute", outcome.Attribute,
			"reason", outcome.Reason, "rule", cause.Rule.String(), "err", cause.Err)
	}
}
