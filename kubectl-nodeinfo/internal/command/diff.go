package command

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diff"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/output"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/scope"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

type diffCommand struct {
	*app
	inputs inputFlags
	format formatFlag
	from   []string
}

func (a *app) diff() *cobra.Command {
	c := &diffCommand{app: a}
	cmd := &cobra.Command{
		Use:   "diff -p NEW [--from OLD]",
		Short: "Show who gains and loses what under new policies",
		Long: `Show who gains and loses what under new policies, and which pods would be held.
OLD defaults to the cluster's policies. It exits 1 if anything differs.`,
		Example: `  # Before applying policies
  kubectl nodeinfo diff -p policies/

  # Between two checkouts, for a pull request comment
  kubectl nodeinfo diff --local -f cluster.yaml --from base/policies -p policies -o markdown`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) },
	}
	c.inputs.addAll(cmd)
	c.format.add(cmd, output.Markdown)
	cmd.Flags().StringArrayVar(&c.from, "from", nil, "The old policy set: a `PATH` (repeatable)")
	return cmd
}

func (c *diffCommand) run(ctx context.Context) error {
	switch {
	case len(c.inputs.policies) == 0:
		return errors.New("give the new policies with -p")
	case len(c.from) == 0 && c.local:
		return errors.New("with --local, give the old policies with --from")
	}
	progress := terminal.NewProgress(c.ErrOut)
	defer progress.Clear()
	inv, err := c.loadInventory(ctx, progress)
	progress.Clear()
	if err != nil {
		return err
	}
	c.announce(inv)
	if inv.Before.Len() == 0 {
		c.log.Say("Before: no policies")
	} else {
		c.log.Say("Before: %s", inv.Before.Origin())
	}
	if len(inv.ForbiddenWorkloads) > 0 {
		c.log.Say("You may not list %s, so those that would be held are not shown.", strings.Join(inv.ForbiddenWorkloads, ", "))
	}
	if caveat := inv.MaskingCaveat(); caveat != "" {
		c.log.Say("%s.", caveat)
	}

	options := scope.Options{Inventory: inv, Namespace: c.chosenNamespace(&c.inputs), Progress: progress.Decided}
	before, oldErr := scope.New(options, inv.Before)
	after, err := scope.New(options, &inv.Policies)
	progress.Clear()
	if err := diagnostic.Join(err, oldErr); err != nil {
		return err
	}
	report := diff.Compare(inv, before, after)
	if err := output.WriteDiff(c.Out, c.format.Format, report); err != nil {
		return err
	}
	return findingsIf(len(report.Changes)+len(report.Held) > 0)
}

func (c *diffCommand) loadInventory(ctx context.Context, progress *terminal.Progress) (*input.Inventory, error) {
	config, err := c.config(&c.inputs)
	if err != nil {
		return nil, err
	}
	config.OldPolicies = c.from
	config.Progress = progress.Read
	needs := surveyNeeds(c.chosenNamespace(&c.inputs))
	needs.Policies = input.PoliciesCompared
	return input.Load(ctx, config, needs)
}
