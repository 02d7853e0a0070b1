package command

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/audit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diff"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/output"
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
	inv, err := c.load(&c.inputs, func(config *input.Config) {
		config.Progress = progress.Read
		config.FetchInstallation(ctx)
	})
	old, oldErr := c.load(&inputFlags{policies: c.from}, nil)
	if err := diagnostic.Join(err, oldErr); err != nil {
		return err
	}
	if err := inv.FetchPolicies(ctx); err != nil {
		return err
	}
	// Having had no policies is how everyone starts.
	if err := old.FetchPolicies(ctx); err != nil && !errors.Is(err, input.ErrNoPolicies) {
		return err
	}
	options, err := c.fetchScope(ctx, inv, &c.inputs, progress)
	if progress.Clear(); err != nil {
		return err
	}
	if c.announce(inv); old.Policies.Len() == 0 {
		c.log.Say("Before: no policies")
	} else {
		c.log.Say("Before: %s", old.Policies.Origin())
	}
	if len(options.ForbiddenWorkloads) > 0 {
		c.log.Say("You may not list %s, so those that would be held are not shown.", strings.Join(options.ForbiddenWorkloads, ", "))
	}
	if caveat := audit.MaskingCaveat(inv); caveat != "" {
		c.log.Say("%s.", caveat)
	}

	before, oldErr := audit.NewScope(options, &old.Policies)
	after, err := audit.NewScope(options, &inv.Policies)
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
