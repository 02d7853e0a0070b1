package doctor

import (
	"context"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
)

const envHook = "env.nodeinfo.dev"

// checkProjections checks that every projection compiles and is in effect, and that the pods which they cover are in line.
func (d *doctor) checkProjections(ctx context.Context) (Result, error) {
	projections, err := cluster.List[v1alpha1.NodeInfoProjection](ctx, d.config.Cluster, cluster.Query{Resource: cluster.Projections})
	if err != nil && !apierrors.IsNotFound(err) {
		return Result{}, err
	}
	var broken, unseen, withEnv []string
	for _, projection := range projections {
		compiled, problems := engine.CompileProjection(projection)
		ready := meta.FindStatusCondition(projection.Status.Conditions, "Ready")
		if engine.HasErrors(problems) {
			broken = append(broken, projection.Name)
		} else if ready == nil || ready.ObservedGeneration != projection.Generation {
			unseen = append(unseen, projection.Name)
		}
		if compiled.HasEnv() {
			withEnv = append(withEnv, projection.Name)
		}
	}
	if len(broken) > 0 {
		return fault("these do not compile, and cover no pod: "+plural.Some(broken, 5), "kubectl get nodeinfoprojections -o yaml | kubectl nodeinfo lint -"), nil
	}
	if len(unseen) > 0 {
		return warning("the controller has not reported on the latest "+plural.Some(unseen, 5), "if that lasts, read its log: "+d.logsCommand()), nil
	}
	if len(withEnv) > 0 {
		if result, err := d.checkEnvHook(ctx, withEnv); err != nil || result.Status != OK {
			return result, err
		}
	}
	if len(projections) == 0 {
		return healthy("there are no projections"), nil
	}
	return d.checkProjectedPods(len(projections))
}

// checkEnvHook checks that the API server calls the webhook that adds the env vars of some projections.
func (d *doctor) checkEnvHook(ctx context.Context, projections []string) (Result, error) {
	hooks, err := d.requireHooks(ctx)
	if err != nil {
		return Result{}, err
	}
	consequence := ", so new pods do not get the env vars of " + plural.Some(projections, 5)
	switch i := slices.IndexFunc(hooks, func(hook admissionv1.ValidatingWebhook) bool { return hook.Name == envHook }); {
	case i < 0:
		return fault("there is no hook "+envHook+consequence, d.fixReinstall()), nil
	case len(hooks[i].Rules) == 0:
		return fault("the hook "+envHook+" has no rules"+consequence,
			"let the controller keep the rules that it writes there, if a GitOps tool resets them; else read its log: "+d.logsCommand()), nil
	}
	return healthy("%s is on", envHook), nil
}

func (d *doctor) checkProjectedPods(projections int) (Result, error) {
	compared, err := d.comparison()
	if err != nil {
		return Result{}, err
	}
	var behind []string
	for _, pod := range compared.outdated {
		if pod.differsInProjectedKeys && pod.isOverdue {
			behind = append(behind, podName(pod.Workload))
		}
	}
	switch {
	case len(behind) > 0:
		return warning("the projected keys of these are not in line yet: "+plural.Some(behind, 3),
			"a change to many pods takes minutes; if this lasts, read the controller's log: "+d.logsCommand()), nil
	case d.inv.OnlyNamespace != "":
		return d.skippedElsewhere("waits for a projected key"), nil
	}
	return healthy("%s, all in effect; `kubectl nodeinfo audit` names the workloads that lack a key", plural.Count(projections, "projection")), nil
}
