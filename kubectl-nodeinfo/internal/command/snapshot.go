package command

import (
	"context"

	"github.com/spf13/cobra"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/output"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/snapshot"
)

// snapshotCommand holds the flags of `kubectl nodeinfo snapshot`.
type snapshotCommand struct {
	*app
	inputs inputFlags
	format formatFlag
}

func newSnapshotCommand(a *app) *cobra.Command {
	c := &snapshotCommand{app: a}
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Print the namespaces and distinct node shapes, to commit for CI",
		Long: `Print the cluster's namespaces and distinct node shapes, with sensitive values
masked. Commit it, and CI can audit with no cluster access.

It warns if masking changes who sees what under the current policies.`,
		Example: `  kubectl nodeinfo snapshot > cluster.yaml`,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) },
	}
	c.inputs.addFiles(cmd)
	c.inputs.addPolicies(cmd)
	c.format.add(cmd, output.YAML, output.JSON)
	return cmd
}

func (c *snapshotCommand) run(ctx context.Context) error {
	// The policies serve only to check the masking, so a user who may not list them can still take a snapshot.
	needs := input.Needs{Nodes: input.All(), Namespaces: input.All(), Policies: input.PoliciesIfAllowed}
	inv, err := c.load(ctx, &c.inputs, needs)
	if err != nil {
		return err
	}
	c.printInputs(inv)
	list, shapes, err := snapshot.Take(inv)
	if err != nil {
		return err
	}
	if inv.Policies.Len() > 0 {
		differences, err := snapshot.Verify(inv, list)
		if err != nil {
			return err
		}
		for _, difference := range differences {
			c.stderr.Diagnostics(diagnostic.List{{Warning: true, Message: "masking changes a result: " + difference}})
		}
	}
	// A snapshot is always YAML or JSON, so there is no text to print.
	if err := output.Write(c.Out, c.format.value, list, nil); err != nil {
		return err
	}
	namespaces := len(list.Items) - shapes
	c.stderr.Say("Wrote %s and %s. Read them before you commit them.",
		plural.Count(namespaces, "namespace"), plural.Count(shapes, "node shape"))
	return nil
}
