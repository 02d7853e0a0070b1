package command

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"nodeinfo.dev/nodeinfo/internal/offer"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/conflict"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/list"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/load"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/output"
)

// listCommand holds the flags of `kubectl nodeinfo list`.
type listCommand struct {
	*app
	inputs inputFlags
	format formatFlag
}

func newListCommand(a *app) *cobra.Command {
	c := &listCommand{app: a, inputs: inputFlags{asRepository: true}}
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the attributes that a namespace's pods may ask for",
		Long: `List the attributes that a namespace's pods may ask for, and whether all nodes
or only some give each. It also lists the keys that projections put on those
pods. It shows no values.

It needs only the role edit in the namespace. If you may not read the nodes,
policies and baseline, it asks the controller, and exits 2 if that does not
answer.`,
		Example: `  # What your namespace may ask for
  kubectl nodeinfo list -n kafka

  # What its tenant would be told under new policies, with no cluster
  kubectl nodeinfo list -n kafka --local -f cluster.yaml -p policies/`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) },
	}
	c.inputs.addFiles(cmd)
	c.inputs.addPolicies(cmd)
	c.inputs.addNamespaceLabels(cmd)
	c.format.addCommon(cmd)
	return cmd
}

func (c *listCommand) run(ctx context.Context) error {
	config, err := c.resolve(&c.inputs)
	if err != nil {
		return err
	}
	needs := load.Needs{
		Installation: true, Baseline: true, Nodes: load.All(), Namespaces: load.Named(config.Namespace), Policies: load.PoliciesRequired,
		Projections: load.ProjectionsAlone,
	}
	if config.Cluster != nil && len(config.Policies) == 0 {
		// A cluster with no policies offers nothing, and its controller says the same.
		needs.Policies = load.PoliciesOptional
	}
	inv, err := load.Inventory(ctx, config, needs)
	if inv == nil {
		return err
	}
	if apierrors.IsForbidden(err) {
		return c.askController(ctx, config, err)
	}
	if caveat := inv.ClusterBaseline.Caveat(); caveat != "" && !c.hasFiles() {
		if err := c.askController(ctx, config, nil); err != nil {
			return fmt.Errorf("%s; and %w", caveat, err)
		}
		return nil
	}
	if inv.Projections.IsForbidden && !c.hasFiles() && c.askController(ctx, config, nil) == nil {
		return nil
	}
	c.printInputs(inv)
	if caveat := inv.Projections.Caveat(); caveat != "" {
		c.stderr.Say("Not checked: %s.", caveat)
	}
	if err != nil {
		return err
	}

	offered, err := list.Offers(inv, inv.Namespace)
	if err != nil {
		return err
	}
	if err := c.print(inv.Namespace, offered); err != nil {
		return err
	}
	conflicts := conflict.Warnings(conflict.Find(inv, &inv.Policies, inv.Namespace))
	c.stderr.Diagnostics(conflicts)
	return findingsIf(len(conflicts) > 0)
}

func (c *listCommand) hasFiles() bool { return len(c.inputs.files) > 0 || len(c.inputs.policies) > 0 }

// askController is for a user who may not read all that a decision needs.
func (c *listCommand) askController(ctx context.Context, config load.Config, forbidden error) error {
	if c.hasFiles() {
		return fmt.Errorf("%w\nwithout that right, leave out -f and -p to see what the cluster offers now, or add --local", forbidden)
	}
	offered, err := config.Cluster.Offers(ctx, config.Namespace)
	if err != nil {
		return err
	}
	return c.print(config.Namespace, offered)
}

func (c *listCommand) print(namespace string, offered offer.List) error {
	return output.Write(c.Out, c.format.value, list.NewReport(namespace, offered), output.List)
}
