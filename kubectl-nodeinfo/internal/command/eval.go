package command

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/evaluate"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/output"
)

type evalCommand struct {
	*app
	inputs inputFlags
	format formatFlag
	nodes  []string
}

func (a *app) eval() *cobra.Command {
	c := &evalCommand{app: a}
	cmd := &cobra.Command{
		Use:   "eval [EXPRESSION]",
		Short: "Try a CEL expression on real nodes, or list their attributes",
		Long: `Try a CEL expression on real nodes. No policy screens what it reads.

An expression that reads attr is asked about each attribute, as a rule is, and
the answers that are false are left out. With no expression, list the nodes'
attributes by name. It exits 1 if the expression fails on some node.`,
		Example: `  # What there is to ask for
  kubectl nodeinfo eval --node worker-1

  # What a value would be
  kubectl nodeinfo eval "node.labels[?'topology.kubernetes.io/zone']"

  # What a rule would cover
  kubectl nodeinfo eval "attr.key.startsWith('topology.')"`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	c.inputs.addFiles(cmd)
	c.inputs.addNamespaceLabels(cmd)
	// Policies play no part, but a command line is often reused from preview.
	c.inputs.addPolicies(cmd)
	cmd.Flags().Lookup("policy").Hidden = true
	c.format.add(cmd)
	cmd.Flags().StringSliceVar(&c.nodes, "node", nil, "Use only the node of this `NAME` (repeatable)")
	a.completeNodes(cmd, &c.inputs)
	return cmd
}

func (c *evalCommand) run(ctx context.Context, args []string) error {
	var query *engine.Query
	if len(args) > 0 {
		var problems []engine.Problem
		query, problems = engine.CompileQuery(args[0])
		found := manifest.DiagnoseText("<expression>", args[0], problems)
		if query == nil {
			return found
		}
		c.log.Diagnostics(found)
	}
	needs := input.Needs{Nodes: input.NamedOrAll(c.nodes...), RequireNodes: true}
	config, err := c.config(&c.inputs)
	if err != nil {
		return err
	}
	if query != nil && (query.Reads().NamespaceLabels || query.Reads().NamespaceAnnotations) {
		needs.Namespaces = input.Named(config.Namespace)
	}
	inv, err := input.Load(ctx, config, needs)
	if err != nil {
		return err
	}
	nodes, err := inv.Nodes(c.nodes...)
	if err != nil {
		return err
	}
	if query == nil {
		c.announce(inv)
		return output.Write(c.Out, c.format.Format, evaluate.List(nodes), output.Listing)
	}

	reads := query.Reads()
	ns, labelsKnown, annotationsKnown := inv.Assume(inv.Namespace)
	if reads.NamespaceLabels && !labelsKnown || reads.NamespaceAnnotations && !annotationsKnown {
		return fmt.Errorf("the expression reads namespace %q, which is unknown\ngive its Namespace object with -f, or its labels with --namespace-labels", ns.Name())
	}
	c.announce(inv)
	report := evaluate.Run(query, ns, nodes)
	if err := output.Write(c.Out, c.format.Format, report, output.Evaluation); err != nil {
		return err
	}
	return findingsIf(report.Failed())
}
