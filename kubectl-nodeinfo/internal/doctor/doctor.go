package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/load"
)

// fixOtherNamespace is the fix for a check that cannot run in the current namespace.
const fixOtherNamespace = "choose another namespace with -n"

// doctor is the state of one run.
type doctor struct {
	// config has the client, and inv what [Load] has read with it.
	config load.Config
	inv    *inventory.Inventory
	now    time.Time
	report *Report
	// comparison calls compareTwice once, for the two checks that need its result.
	comparison func() (*comparison, error)
}

// check looks at one part of the installation. Whatever it finds is a result. An error means that it could not look.
type check struct {
	name string
	run  func(context.Context) (Result, error)
}

// checks lists the checks in the order in which they run. The admission check comes after those that can explain its failure.
func (d *doctor) checks() []check {
	return []check{
		{"crd", d.checkCRD},
		{"policies", d.checkPolicies},
		{"baseline", d.checkBaseline},
		{"secret", d.checkSecret},
		{"hooks", d.checkHooks},
		{"selectors", d.checkSelectors},
		{"certificates", d.checkCertificates},
		{"replicas", d.checkReplicas},
		{"leader", d.checkLeader},
		{"admission", d.checkAdmission},
		{"guards", d.checkGuards},
		{"withdrawals", d.checkWithdrawals},
		{"patches", d.checkPatches},
		{"pods", d.checkPods},
		{"projections", d.checkProjections},
	}
}

// Load reads the installation and the workloads, which is the inventory that [Run] takes.
// For a user who may not list all pods, it reads the workloads of the current namespace.
func Load(ctx context.Context, config load.Config) (*inventory.Inventory, error) {
	config.KeepSubmitted = true
	return load.Inventory(ctx, config, load.Needs{
		Installation: true, Workloads: load.All(), FallBackToNamespace: true, Projections: load.ProjectionsWithWorkloads,
	})
}

// Run checks the cluster of an inventory that [Load] returned. An error means
// that the cluster could not be reached.
func Run(ctx context.Context, config load.Config, inv *inventory.Inventory, now time.Time) (*Report, error) {
	d := &doctor{config: config, inv: inv, now: now, report: &Report{APIVersion: v1alpha1.APIVersion, Kind: "Doctor"}}
	d.comparison = sync.OnceValues(func() (*comparison, error) { return d.compareTwice(ctx) })
	d.report.Notes = d.unlistedNotes()
	d.report.Workloads = d.dependents()
	for _, check := range d.checks() {
		result, err := d.runCheck(ctx, check)
		if err != nil {
			return nil, err
		}
		result.Check = check.name
		d.report.Checks = append(d.report.Checks, result)
	}
	return d.report, nil
}

// runCheck turns the errors that stop only this check into a skipped result.
func (d *doctor) runCheck(ctx context.Context, check check) (Result, error) {
	result, err := check.run(ctx)
	if errors.Is(err, errNotInstalled) && d.inv.Installation.Hidden {
		return skipped("you may not read the webhook configuration, which says where the controller runs", ""), nil
	}
	_, isSkip := errors.AsType[skipError](err)
	if isSkip || apierrors.IsForbidden(err) {
		return skipped(err.Error(), ""), nil
	}
	return result, err
}

// skipError is the reason why a check cannot run.
type skipError string

func (e skipError) Error() string { return string(e) }

const errNotInstalled skipError = "the webhook configuration does not say where the controller runs"

// foundFault reports whether the named check has already run, and found a fault.
func (d *doctor) foundFault(name string) bool {
	return slices.ContainsFunc(d.report.Checks, func(result Result) bool { return result.Check == name && result.Status == Fault })
}

// load reads more of the cluster for one check, into an inventory of its own.
// A user who may not read that loses only the one check.
func (d *doctor) load(ctx context.Context, needs load.Needs) (*inventory.Inventory, error) {
	return load.Inventory(ctx, d.config, needs)
}

// get reads the one object that query names. It returns nil if there is no such object.
func get[T any](ctx context.Context, client *cluster.Client, query cluster.Query) (*T, error) {
	objects, err := cluster.List[T](ctx, client, query)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return objects[0], nil
}

// fixReinstall is the fix for a part of the installation that is missing.
func (d *doctor) fixReinstall() string {
	command := "kubectl nodeinfo install --image IMAGE"
	if namespace := d.inv.Installation.Namespace; namespace != "" {
		command += " -n " + namespace
	}
	if d.inv.Installation.RequiresBaseline {
		command += " --require-baseline"
	}
	return "run `" + command + " | kubectl apply -f -`, or `helm upgrade` if you installed the chart"
}

// logsCommand returns the kubectl command that prints the controller's log.
func (d *doctor) logsCommand() string {
	namespace := cmp.Or(d.inv.Installation.Namespace, "nodeinfo-system")
	return fmt.Sprintf("kubectl -n %s logs -l app.kubernetes.io/name=%s", namespace, cluster.InstallName)
}
