package command

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/output"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/preview"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

type previewCommand struct {
	*app
	inputs  inputFlags
	format  formatFlag
	nodes   []string
	explain bool
}

func (a *app) preview() *cobra.Command {
	c := &previewCommand{app: a}
	cmd := &cobra.Command{
		Use:   "preview [TYPE/NAME]",
		Short: "Show what a pod would receive, on each node that it could land on",
		Long: `Show each container's env vars and files, on each node that the pod could land
on, and why anything is missing.

For a container that runs, it shows what that has now beside what a restart
would give it.

It previews the named workload; else each workload in -f that asks for
something; else all that the namespace may see. It exits 1 if a required
attribute is missing.`,
		Example: `  # A workload in the cluster, under the cluster's policies
  kubectl nodeinfo preview statefulset/kafka -n kafka

  # A chart before it is installed, under policies that are not applied yet
  helm template ./chart | kubectl nodeinfo preview -f - -n kafka -p policies/

  # Why something is missing on one node, with no cluster
  kubectl nodeinfo preview --local -f manifests/ --node worker-3 --explain`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), strings.Join(args, "/")) },
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return c.completeWorkloads(cmd.Context(), typed)
		},
	}
	c.inputs.addAll(cmd)
	c.format.add(cmd)
	cmd.Flags().StringSliceVar(&c.nodes, "node", nil, "Preview only on the node of this `NAME` (repeatable)")
	cmd.Flags().BoolVar(&c.explain, "explain", false, "Show the deciding rules, what values read, and near misses")
	a.completeNodes(cmd, &c.inputs)
	return cmd
}

func (c *previewCommand) run(ctx context.Context, target string) error {
	var ref workload.Ref
	if target != "" {
		var err error
		if ref, err = workload.ParseRef(target); err != nil {
			return err
		}
	}
	results, err := c.results(ctx, ref)
	if err != nil {
		return err
	}

	report := preview.NewReport(results)
	if err := output.Write(c.Out, c.format.Format, report, output.Preview); err != nil {
		return err
	}
	if report.Unmet() && !c.explain && !results[0].Observed && c.format.Format == output.Table {
		c.log.Say("")
		c.log.Say("Add --explain to see why.")
	}
	return findingsIf(report.Unmet())
}

// results previews the workload that ref names. If ref is zero, it previews those
// of the files, or else the namespace.
func (c *previewCommand) results(ctx context.Context, ref workload.Ref) ([]preview.Result, error) {
	target := &input.Target{
		Ref: ref, Namespace: c.chosenNamespace(&c.inputs), AllNamespaces: c.inputs.allNamespaces, Nodes: c.nodes, Say: c.log.Say,
	}
	inv, err := c.load(ctx, &c.inputs, input.Needs{Installation: true, Target: target, Policies: input.PoliciesRequired})
	if inv == nil {
		return nil, err
	}
	if apierrors.IsForbidden(err) {
		namesOnePod := ref.Name != "" && len(inv.Targets) == 1 && inv.Targets[0].Exists
		if !namesOnePod {
			return nil, fmt.Errorf("%w\nwithout that right, `preview pod/NAME` still shows what a pod was given", err)
		}
		c.log.Diagnostics(inv.Diagnostics())
		return []preview.Result{preview.Observe(inv.Targets[0])}, nil
	}
	c.announce(inv)
	if err != nil {
		return nil, err
	}
	return c.decide(inv)
}

func (c *previewCommand) decide(inv *input.Inventory) ([]preview.Result, error) {
	nodes, err := inv.Nodes(c.nodes...)
	if err != nil {
		return nil, err
	}
	previewer := preview.Previewer{Inventory: inv, Nodes: nodes, Chosen: len(c.nodes) > 0, Explain: c.explain}
	var (
		results []preview.Result
		found   diagnostic.List
	)
	add := func(at diagnostic.Position, more []preview.Result, err error) {
		var placed diagnostic.List
		if results = append(results, more...); errors.As(err, &placed) {
			found = append(found, placed...)
		} else if err != nil {
			found = append(found, diagnostic.Diagnostic{Position: at, Message: err.Error()})
		}
	}
	for _, w := range inv.Targets {
		more, err := previewer.Workload(w)
		add(w.Position, more, err)
	}
	if len(inv.Targets) > 0 {
		return results, found.Err()
	}

	namespaces := []string{inv.Namespace}
	if c.inputs.allNamespaces {
		if namespaces = inv.NamespaceNames(); len(namespaces) == 0 {
			return nil, input.ErrNoNamespaces
		}
	}
	for _, name := range namespaces {
		more, err := previewer.Namespace(name)
		add(diagnostic.Position{}, more, err)
	}
	return results, found.Err()
}
