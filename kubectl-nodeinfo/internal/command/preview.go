package command

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/audit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/baseline"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/conflict"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/load"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/output"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/preview"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// previewCommand holds the flags of `kubectl nodeinfo preview`.
type previewCommand struct {
	*app
	inputs       inputFlags
	format       formatFlag
	nodes        []string
	explain      bool
	baselinePath string
}

func newPreviewCommand(a *app) *cobra.Command {
	c := &previewCommand{app: a}
	cmd := &cobra.Command{
		Use:   "preview [TYPE/NAME]",
		Short: "Show what a pod would receive, on each node that it could land on",
		Long: `Show each container's env vars and files, on each node that the pod could land
on, and why anything is missing.

For a container that runs, it shows what that has now beside what a restart
would give it.

It previews the named workload; else each workload in -f that asks for
something or that a projection covers; else all that the namespace may see. It
exits 1 if a required attribute is missing.

The cluster's policies count within its baseline. Policies from files show
what they would give once approved, unless --baseline is given.

If you may not read nodes and policies, it shows what a named pod was given, or
else whether your namespace is offered what each workload asks for.`,
		Example: `  # A workload in the cluster, under the cluster's policies
  kubectl nodeinfo preview statefulset/kafka -n kafka

  # An operator's resource, of any kind
  kubectl nodeinfo preview raycluster/train -n ml

  # A chart before it is installed, under policies that are not applied yet
  helm template ./chart | kubectl nodeinfo preview -f - -n kafka -p policies/

  # Why something is missing on one node, with no cluster
  kubectl nodeinfo preview --local -f manifests/ --node worker-3 --explain`,
		// As in kubectl, TYPE NAME is the same as TYPE/NAME.
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), strings.Join(args, "/")) },
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return c.completeWorkloads(cmd.Context(), typed)
		},
	}
	c.inputs.addAll(cmd)
	c.format.addCommon(cmd)
	cmd.Flags().StringSliceVar(&c.nodes, "node", nil, "Preview only on the node of this `NAME` (repeatable)")
	cmd.Flags().BoolVar(&c.explain, "explain", false, "Show the deciding rules, what values read, and near misses")
	cmd.Flags().StringVar(&c.baselinePath, "baseline", "", "Limit the policies to the NodeInfoBaseline in this `FILE`")
	a.completeNodes(cmd, &c.inputs)
	return cmd
}

// run previews the workload that target names as TYPE/NAME. If target is empty, it
// previews the workloads of the files, or else the namespace.
func (c *previewCommand) run(ctx context.Context, target string) error {
	var selector workload.Selector
	if target != "" {
		parsed, err := workload.ParseSelector(target)
		if err != nil {
			return err
		}
		selector = parsed
	}
	inv, err := c.loadTarget(ctx, selector)
	if inv == nil {
		return err
	}
	if apierrors.IsForbidden(err) {
		return c.runAsTenant(ctx, inv, selector, err)
	}
	c.printInputs(inv)
	if err != nil {
		return err
	}

	// A workload that cannot be previewed fails the command, and does not hide the others.
	results, previewErr := c.previewAll(inv)
	if len(results) == 0 {
		return previewErr
	}

	report := preview.NewReport(results)
	if err := output.Write(c.Out, c.format.value, report, output.Preview); err != nil {
		return err
	}
	conflicts := conflictsOf(inv, results)
	c.stderr.Diagnostics(conflicts)
	if previewErr != nil {
		return previewErr
	}
	if report.Unmet() && !c.explain && c.format.value == output.Table {
		c.stderr.Say("")
		c.stderr.Say("Add --explain to see why.")
	}
	return findingsIf(report.Unmet() || len(conflicts) > 0)
}

// loadTarget reads the workloads to preview, and what deciding for them needs. See [load.Inventory] for its errors.
func (c *previewCommand) loadTarget(ctx context.Context, selector workload.Selector) (*inventory.Inventory, error) {
	target := &load.Target{
		Selector:      selector,
		Namespace:     c.onlyNamespace(&c.inputs),
		AllNamespaces: c.inputs.allNamespaces,
		Nodes:         c.nodes,
		Say:           c.stderr.Say,
	}
	config, err := c.resolve(&c.inputs)
	if err != nil {
		return nil, err
	}
	needs := load.Needs{Installation: true, Target: target, Policies: load.PoliciesRequired, Baseline: c.baselinePath == ""}
	needs.Projections = load.ProjectionsAlone
	if selector.Name == "" {
		needs.Projections = load.ProjectionsWithWorkloads
	}
	if c.baselinePath == "" {
		return load.Inventory(ctx, config, needs)
	}

	file, err := baseline.Open(c.baselinePath, audit.CheckNames(), false)
	if err != nil {
		return nil, err
	}
	config.BaselineFile = c.baselinePath
	inv, err := load.Inventory(ctx, config, needs)
	if err != nil {
		return inv, err
	}
	limited, err := file.Limit(&inv.Policies)
	if err != nil {
		return nil, err
	}
	inv.Policies = *limited
	return inv, nil
}

// previewAll may return an error too, for the workloads that have no result.
func (c *previewCommand) previewAll(inv *inventory.Inventory) ([]preview.Result, error) {
	if len(c.nodes) == 0 && len(inv.Targets) == 1 && inv.HasLostNode(inv.Targets[0]) {
		return []preview.Result{preview.OnDeletedNode(inv, inv.Targets[0])}, nil
	}
	nodes, err := inv.Nodes(c.nodes...)
	if err != nil {
		return nil, err
	}
	previewer := preview.Previewer{Inventory: inv, Nodes: nodes, IgnorePlacement: len(c.nodes) > 0, Explain: c.explain}
	if len(inv.Targets) > 0 {
		return previewWorkloads(previewer, inv.Targets)
	}
	if c.inputs.allNamespaces {
		return previewNamespaces(previewer, inv.NamespaceNames())
	}
	return previewNamespaces(previewer, []string{inv.Namespace})
}

// conflictsOf lists the objects of one name whose versions would give different results in the namespaces that were previewed.
func conflictsOf(inv *inventory.Inventory, results []preview.Result) diagnostic.List {
	var namespaces []string
	for _, result := range results {
		namespaces = append(namespaces, result.Namespace)
	}
	return conflict.Warnings(conflict.Find(inv, &inv.Policies, slices.Compact(namespaces)...))
}

// previewWorkloads goes on after a workload that cannot be previewed, so that all problems show at once.
func previewWorkloads(previewer preview.Previewer, workloads []*workload.Workload) ([]preview.Result, error) {
	var all []preview.Result
	var problems diagnostic.List
	for _, w := range workloads {
		results, err := previewer.Workload(w)
		all = append(all, results...)
		problems = append(problems, diagnosticsAt(w.Position, err)...)
	}
	return all, problems.Err()
}

// previewNamespaces goes on after a namespace that cannot be previewed, so that all problems show at once.
func previewNamespaces(previewer preview.Previewer, names []string) ([]preview.Result, error) {
	if len(names) == 0 {
		return nil, inventory.ErrNoNamespaces
	}
	var all []preview.Result
	var problems diagnostic.List
	for _, name := range names {
		results, err := previewer.Namespace(name)
		all = append(all, results...)
		problems = append(problems, diagnosticsAt(diagnostic.Position{}, err)...)
	}
	return all, problems.Err()
}

// diagnosticsAt places an error at a position, unless it has positions of its own. A nil error gives none.
func diagnosticsAt(position diagnostic.Position, err error) diagnostic.List {
	if err == nil {
		return nil
	}
	if problems, ok := errors.AsType[diagnostic.List](err); ok {
		return problems
	}
	return diagnostic.List{{Position: position, Message: err.Error()}}
}
