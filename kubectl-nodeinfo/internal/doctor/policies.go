package doctor

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
)

// checkCRD checks that the cluster serves policies, baselines and projections.
func (d *doctor) checkCRD(ctx context.Context) (Result, error) {
	for _, resource := range []cluster.Resource{cluster.Policies, cluster.Baselines, cluster.Projections} {
		_, _, err := d.config.Cluster.Sample(ctx, cluster.Query{Resource: resource})
		if resource == cluster.Projections && apierrors.IsForbidden(err) && !d.config.Cluster.Lacks(ctx, resource) {
			continue // Discovery has it.
		}
		if apierrors.IsNotFound(err) {
			return fault("the cluster does not serve "+resource.Kind+" "+v1alpha1.APIVersion, d.fixReinstall()), nil
		}
		if err != nil {
			return Result{}, err
		}
	}
	return healthy("the cluster serves %s, %s and %s %s", cluster.Policies.Kind, cluster.Baselines.Kind, cluster.Projections.Kind, v1alpha1.APIVersion), nil
}

// checkPolicies checks that every policy compiles, and that the controller has seen its latest version.
func (d *doctor) checkPolicies(ctx context.Context) (Result, error) {
	policies, err := d.listPolicies(ctx)
	if err != nil && !apierrors.IsNotFound(err) {
		return Result{}, err
	}
	var broken, unseen []string
	for _, policy := range policies {
		_, problems := engine.Compile(policy)
		if engine.HasErrors(problems) {
			broken = append(broken, policy.Name)
		} else if !isSeenByController(policy) {
			unseen = append(unseen, policy.Name)
		}
	}
	switch {
	case len(policies) == 0:
		const fix = "`kubectl nodeinfo init DIR` writes some to start from; " +
			"apply them with `kubectl apply --server-side -f DIR/baseline.yaml`, and then `kubectl apply -R -f DIR/policies`"
		return warning("there are no policies, so nothing is visible", fix), nil
	case len(broken) > 0:
		message := "these do not compile, and withhold what they cover: " + plural.Some(broken, 5)
		return fault(message, "kubectl get nodeinfopolicies -o yaml | kubectl nodeinfo lint -"), nil
	case len(unseen) > 0:
		message := "the controller has not reported on the latest " + plural.Some(unseen, 5)
		return warning(message, "if that lasts, read its log: "+d.logsCommand()), nil
	}
	return healthy("%s, all compiled and seen by the controller", plural.Count(len(policies), "policy")), nil
}

func (d *doctor) listPolicies(ctx context.Context) ([]*engine.NodeInfoPolicy, error) {
	policies, err := cluster.List[engine.NodeInfoPolicy](ctx, d.config.Cluster, cluster.Query{Resource: cluster.Policies})
	return slices.DeleteFunc(policies, func(policy *engine.NodeInfoPolicy) bool { return v1alpha1.IsMarkerName(policy.Name) }), err
}

func isSeenByController(policy *engine.NodeInfoPolicy) bool {
	ready := meta.FindStatusCondition(policy.Status.Conditions, "Ready")
	return ready != nil && ready.ObservedGeneration == policy.Generation
}
