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

type snapshotCommand struct {
	*app
	inputs inputFlags
	format formatFlag
}

func (a *app) snapshot() *cobra.Command {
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
	c.format.register(cmd, output.YAML, output.JSON)
	return cmd
}

func (c *snapshotCommand) run(ctx context.Context) error {
	inv, err := c.load(ctx, &c.inputs, input.Needs{Nodes: input.All(), Namespaces: input.All(), Policies: input.PoliciesIfAllowed})
	if err != nil {
		return err
	}
	c.announce(inv)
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
			c.log.Diagnostics(diagnostic.List{{Warning: true, Message: "masking changes a result: " + difference}})
		}
	}
	if err := output.Write(c.Out, c.format.Format, list, nil); err != nil {
		return err
	}
	c.log.Say("Wrote %s and %s. Read them before you commit them.", plural.Count(len(list.Items)-shapes, "namespace"), plural.Count(shapes, "node shape"))
	return nil
}
