package doctor

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
)

func (d *doctor) listPolicies(ctx context.Context) ([]*engine.NodeInfoPolicy, error) {
	return cluster.List[engine.NodeInfoPolicy](ctx, d.inv.Cluster, cluster.Query{Resource: cluster.Policies})
}

func (d *doctor) crd(ctx context.Context) (Result, error) {
	if _, err := d.listPolicies(ctx); apierrors.IsNotFound(err) {
		return fault("the cluster does not serve NodeInfoPolicy "+engine.APIVersion, reinstall)
	} else if err != nil {
		return Result{}, err
	}
	return healthy("the cluster serves NodeInfoPolicy %s", engine.APIVersion)
}

func (d *doctor) policies(ctx context.Context) (Result, error) {
	policies, err := d.listPolicies(ctx)
	if err != nil && !apierrors.IsNotFound(err) {
		return Result{}, err
	}
	var broken, unseen []string
	for _, policy := range policies {
		if _, problems := engine.Compile(policy); engine.HasErrors(problems) {
			broken = append(broken, policy.Name)
		} else if ready := meta.FindStatusCondition(policy.Status.Conditions, "Ready"); ready == nil || ready.ObservedGeneration != policy.Generation {
			unseen = append(unseen, policy.Name)
		}
	}
	switch {
	case len(policies) == 0:
		return warning("there are no policies, so nothing is visible", "apply one, such as policies/topology.yaml")
	case len(broken) > 0:
		return fault("these do not compile, and withhold what they cover: "+plural.Some(broken, 5), "kubectl get nodeinfopolicies -o yaml | kubectl nodeinfo lint -")
	case len(unseen) > 0:
		return warning("the controller has not reported on the latest "+plural.Some(unseen, 5), "if that lasts, read its log: "+d.readLog())
	}
	return healthy("%s, all compiled and seen by the controller", plural.Count(len(policies), "policy"))
}

func (d *doctor) replicas(ctx context.Context) (Result, error) {
	q, err := d.own("apps/v1", "Deployment", "deployments")
	if err != nil {
		return Result{}, err
	}
	deployment, err := get[appsv1.Deployment](ctx, d, q)
	if err != nil {
		return Result{}, err
	}
	if deployment == nil {
		return fault(fmt.Sprintf("there is no Deployment %s in namespace %s", q.Name, q.Namespace), reinstall)
	}
	ready, wanted := deployment.Status.ReadyReplicas, *deployment.Spec.Replicas
	message := fmt.Sprintf("%d of %d replicas are ready in namespace %s", ready, wanted, q.Namespace)
	fix := fmt.Sprintf("kubectl -n %s describe pods; %s", q.Namespace, d.readLog())
	if wanted < 2 {
		fix = fmt.Sprintf("kubectl -n %s scale deployment/%s --replicas=2", q.Namespace, q.Name)
	}
	switch {
	case ready == 0:
		return fault(message, fix)
	case ready < max(wanted, 2):
		return warning(message, fix)
	}
	return healthy("%s", message)
}

func (d *doctor) leader(ctx context.Context) (Result, error) {
	const clockSkew = time.Minute
	q, err := d.own("coordination.k8s.io/v1", "Lease", "leases")
	if err != nil {
		return Result{}, err
	}
	lease, err := get[coordinationv1.Lease](ctx, d, q)
	switch {
	case err != nil:
		return Result{}, err
	case lease == nil || lease.Spec.HolderIdentity == nil || *lease.Spec.HolderIdentity == "" || lease.Spec.RenewTime == nil:
		return fault("no replica leads, so no pod is refreshed or released", "read the controller's log: "+d.readLog())
	case d.now.Sub(lease.Spec.RenewTime.Time) > clockSkew:
		return fault("the leader last renewed its Lease at "+lease.Spec.RenewTime.UTC().Format(time.RFC3339), "read the controller's log: "+d.readLog())
	}
	return healthy("%s leads", *lease.Spec.HolderIdentity)
}

// secret finds a fault that shows only at the next restart, since a running replica keeps its keys in memory.
func (d *doctor) secret(ctx context.Context) (Result, error) {
	q, err := d.own("v1", "Secret", "secrets")
	if err != nil {
		return Result{}, err
	}
	q.MetadataOnly = true // the keys are none of doctor's business
	secret, err := get[metav1.PartialObjectMetadata](ctx, d, q)
	if err != nil {
		return Result{}, err
	}
	if secret == nil {
		return fault(fmt.Sprintf("there is no Secret %s in namespace %s, so no replica can start or renew its certificate", q.Name, q.Namespace),
			"upgrade the chart, or apply its manifests again: the controller then fills the Secret in")
	}
	return healthy("the Secret %s exists", q.Name)
}
