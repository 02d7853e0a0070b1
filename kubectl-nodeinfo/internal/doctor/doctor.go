package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
)

// Report is the state of an installation.
type Report struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Checks     []Result `json:"checks"`
	// Workloads holds those that depend on the controller.
	Workloads []Dependent `json:"workloads"`
	// Notes say which workloads were not looked at.
	Notes []string `json:"notes,omitempty"`
}

// Status is how a check went.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Fault   Status = "error"
	// Skipped is a check that could not run, which is not one that passed.
	Skipped Status = "skipped"
)

// Result is one check's result.
type Result struct {
	Check   string `json:"check"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// Has reports whether some check has the status.
func (r *Report) Has(status Status) bool {
	return slices.ContainsFunc(r.Checks, func(c Result) bool { return c.Status == status })
}

const reinstall = "install or upgrade the chart: helm upgrade --install nodeinfo controller/chart -n nodeinfo-system --create-namespace"

type doctor struct {
	inv      *input.Inventory
	now      time.Time
	report   *Report
	outdated func() ([]outdatedPod, error)
}

// Load reads the installation and the workloads, which is the inventory that [Run] takes.
// For a user who may not list all pods, it reads the workloads of the current namespace.
func Load(ctx context.Context, config input.Config) (*input.Inventory, error) {
	config.KeepSubmitted = true
	return input.Load(ctx, config, input.Needs{Installation: true, Workloads: input.All(), FallBackToNamespace: true})
}

// load reads more of the cluster for one check, into an inventory of its own.
// A user who may not read that loses only the one check.
func (d *doctor) load(ctx context.Context, needs input.Needs) (*input.Inventory, error) {
	return input.Load(ctx, d.inv.Config, needs)
}

// Run checks the cluster of an inventory that [Load] returned. An error means
// that the cluster could not be reached.
func Run(ctx context.Context, inv *input.Inventory, now time.Time) (*Report, error) {
	d := &doctor{inv: inv, now: now, report: &Report{APIVersion: engine.APIVersion, Kind: "Doctor"}}
	d.noteUnlisted()
	d.listDependents()
	d.outdated = d.outdatedPods(ctx)
	for _, check := range []struct {
		name string
		run  func(context.Context) (Result, error)
	}{
		{"crd", d.crd}, {"policies", d.policies}, {"secret", d.secret}, {"hooks", d.hooks}, {"selectors", d.selectors},
		{"certificates", d.certificates}, {"replicas", d.replicas}, {"leader", d.leader}, {"admission", d.admission},
		{"guards", d.guards}, {"withdrawals", d.withdrawals}, {"patches", d.patches}, {"pods", d.pods},
	} {
		result, err := check.run(ctx)
		if errors.Is(err, errNotInstalled) && inv.Installation.Hidden {
			err = skipError("you may not read the webhook configuration, which says where the controller runs")
		}
		if _, isSkip := errors.AsType[skipError](err); isSkip || apierrors.IsForbidden(err) {
			result = Result{Status: Skipped, Message: err.Error()}
		} else if err != nil {
			return nil, err
		}
		result.Check = check.name
		d.report.Checks = append(d.report.Checks, result)
	}
	return d.report, nil
}

// skipError is the reason why a check cannot run.
type skipError string

func (e skipError) Error() string { return string(e) }

const errNotInstalled skipError = "the webhook configuration does not say where the controller runs"

// failed reports whether a check that has run already found a fault.
func (d *doctor) failed(check string) bool {
	return slices.ContainsFunc(d.report.Checks, func(r Result) bool { return r.Check == check && r.Status == Fault })
}

func skipped(message, fix string) (Result, error) {
	return Result{Status: Skipped, Message: message, Fix: fix}, nil
}

func healthy(format string, args ...any) (Result, error) {
	return Result{Status: OK, Message: fmt.Sprintf(format, args...)}, nil
}

func fault(message, fix string) (Result, error) {
	return Result{Status: Fault, Message: message, Fix: fix}, nil
}

func warning(message, fix string) (Result, error) {
	return Result{Status: Warning, Message: message, Fix: fix}, nil
}

// get returns nil if there is no such object.
func get[T any](ctx context.Context, d *doctor, q cluster.Query) (*T, error) {
	objects, err := cluster.List[T](ctx, d.inv.Cluster, q)
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return objects[0], nil
}

// own returns the query for one of the controller's namespaced objects.
func (d *doctor) own(apiVersion, kind, plural string) (cluster.Query, error) {
	namespace := d.inv.Installation.Namespace
	if namespace == "" {
		return cluster.Query{}, errNotInstalled
	}
	return cluster.Query{Resource: cluster.Resource{APIVersion: apiVersion, Kind: kind, Plural: plural}, Namespace: namespace, Name: cluster.InstallName}, nil
}

func (d *doctor) readLog() string {
	return fmt.Sprintf("kubectl -n %s logs -l app.kubernetes.io/name=%s", cmp.Or(d.inv.Installation.Namespace, "nodeinfo-system"), cluster.InstallName)
}
