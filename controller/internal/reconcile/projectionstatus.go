package reconcile

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
)

// syncProjectionStatuses writes the status of each projection that is out of date. It reports
// whether one waits for the webhook that adds env vars, or for its pods to be counted.
func (l *leader) syncProjectionStatuses(ctx context.Context, namespaces []*engine.Namespace) (isPending bool, _ error) {
	projections := l.state.Projections()
	compiled := make([]*engine.Projection, len(projections))
	for i, projection := range projections {
		compiled[i] = projection.Compiled
	}
	matched := l.projectionReach.count(compiled, namespaces)
	covered, isCounted := l.state.CountCovered()

	var failures []error
	for _, projection := range projections {
		status := v1alpha1.ProjectionStatus{
			Conditions: slices.Clone(projection.Status.Conditions),
			Namespaces: new(matched[projection.Compiled]),
			Pods:       projection.Status.Pods,
		}
		if isCounted {
			status.Pods = new(covered[projection.Name])
		}
		ready := readyCondition(projection.Problems, projection.Generation)
		// A pod that is created too early never gets the env vars, so there must be something to wait for.
		if projection.Compiled.HasEnv() && !l.addsEnv() {
			ready.Status, ready.Reason = metav1.ConditionFalse, "EnvWebhookOff"
			ready.Message = "new pods do not get its env vars yet: if that lasts, run `kubectl nodeinfo doctor`"
			isPending = true
		}
		meta.SetStatusCondition(&status.Conditions, ready)
		if !equality.Semantic.DeepEqual(status, projection.Status) {
			client := l.clients.Metadata.Resource(state.ProjectionResource)
			failures = append(failures, patchStatus(ctx, client, projection.Name, projection.UID, status))
		}
	}
	return isPending || !isCounted, errors.Join(failures...)
}
