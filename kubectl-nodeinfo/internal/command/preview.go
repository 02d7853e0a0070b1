package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/internal/spell"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/output"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/preview"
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
	var ref input.Ref
	if target != "" {
		var err error
		if ref, err = input.ParseRef(target); err != nil {
			return err
		}
	}
	inv, err := c.load(&c.inputs, func(config *input.Config) {
		config.FetchInstallation(ctx)
		config.Wanted = func(r input.Ref) bool { return r.Kind == ref.Kind && r.Name == ref.Name }
	})
	if err != nil {
		return err
	}
	workloads, err := c.choose(ctx, inv, ref)
	if err != nil {
		return err
	}
	if inv.Diagnostics = append(inv.Diagnostics, problemsOf(workloads)...); inv.Diagnostics.HasErrors() {
		return inv.Diagnostics
	}

	var results []preview.Result
	err = c.fetch(ctx, inv, workloads)
	if apierrors.IsForbidden(err) && target != "" && len(workloads) == 1 && workloads[0].Exists {
		c.log.Diagnostics(inv.Diagnostics)
		results, err = []preview.Result{preview.Observe(workloads[0])}, nil
	} else if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w\nwithout that right, `preview pod/NAME` still shows what a pod was given", err)
	} else if c.announce(inv); err == nil {
		results, err = c.decide(inv, workloads)
	}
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

func problemsOf(workloads []*input.Workload) diagnostic.List {
	var found diagnostic.List
	for _, w := range workloads {
		found = append(found, w.Problems...)
	}
	return found
}

// choose returns the workloads to preview. None means the namespace.
func (c *previewCommand) choose(ctx context.Context, inv *input.Inventory, ref input.Ref) ([]*input.Workload, error) {
	all, namespace := inv.Workloads(), c.chosenNamespace(&c.inputs)
	chosen := slices.DeleteFunc(slices.Clone(all), func(w *input.Workload) bool { return namespace != "" && w.Namespace != namespace })
	if ref.Name == "" {
		if left := len(all) - len(chosen); left > 0 {
			c.log.Say("Leaving out %s outside namespace %s.", plural.Count(left, "workload"), namespace)
		}
		for _, unchecked := range inv.Unchecked {
			inv.Diagnostics = append(inv.Diagnostics, unchecked.Warning())
		}
		if len(all) == 0 && len(inv.Files) > 0 {
			c.log.Say("No workload in -f asks for anything, so this previews the namespace.")
		}
		return chosen, nil
	}

	ref.Namespace = inv.Namespace
	chosen = slices.DeleteFunc(chosen, func(w *input.Workload) bool { return !inv.Wanted(w.Ref) })
	if len(chosen) == 0 {
		if err := inv.FetchWorkload(ctx, ref); err != nil {
			return nil, err
		}
	}
	if w := inv.Workload(ref); w != nil && (!c.inputs.allNamespaces || len(chosen) == 0) {
		return []*input.Workload{w}, nil
	}
	if len(chosen) > 0 {
		return chosen, nil
	}
	var names []string
	hint := ""
	for _, w := range all {
		if names = append(names, w.String()); inv.Wanted(w.Ref) {
			hint = "it is in namespace " + w.Namespace
		}
	}
	if hint == "" {
		hint = spell.Hint(ref.String(), names)
	}
	return nil, fmt.Errorf("there is no %s in namespace %s\n%s", ref, ref.Namespace, hint)
}

// fetch takes from the cluster only what this preview needs.
func (c *previewCommand) fetch(ctx context.Context, inv *input.Inventory, workloads []*input.Workload) error {
	nodes := c.nodes
	if len(nodes) == 0 && len(workloads) == 1 {
		nodes = strings.Fields(workloads[0].Pod.Spec.NodeName)
	}
	var namespaces []string
	for _, w := range workloads {
		namespaces = append(namespaces, w.Namespace)
	}
	if len(workloads) == 0 && !c.inputs.allNamespaces {
		namespaces = []string{inv.Namespace}
	}
	if err := inv.FetchNodes(ctx, nodes...); err != nil {
		return err
	}
	if err := inv.FetchNamespaces(ctx, namespaces...); err != nil {
		return err
	}
	return inv.FetchPolicies(ctx)
}

func (c *previewCommand) decide(inv *input.Inventory, workloads []*input.Workload) ([]preview.Result, error) {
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
	for _, w := range workloads {
		more, err := previewer.Workload(w)
		add(w.Position, more, err)
	}
	if len(workloads) > 0 {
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

// completeWorkloads offers the types, and after the slash the workloads that use nodeinfo.
func (c *previewCommand) completeWorkloads(ctx context.Context, typed string) ([]string, cobra.ShellCompDirective) {
	var offers []string
	typeName, _, hasType := strings.Cut(typed, "/")
	if !hasType {
		for _, name := range input.WorkloadTypes() {
			offers = append(offers, name+"/")
		}
		return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	ref, _ := input.ParseRef(typeName + "/x")
	if inv, err := c.load(&c.inputs, withoutStdin); err == nil {
		_, _ = inv.FetchWorkloads(ctx, inv.Namespace) // offer what there is
		for _, w := range inv.Workloads() {
			if w.Kind == ref.Kind {
				offers = append(offers, typeName+"/"+w.Name)
			}
		}
	}
	return slices.Compact(offers), cobra.ShellCompDirectiveNoFileComp
}
