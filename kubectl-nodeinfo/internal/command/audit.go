package command

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/audit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/baseline"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/output"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/scope"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

type auditCommand struct {
	*app
	inputs     inputFlags
	format     formatFlag
	failOn     failOnFlag
	baseline   string
	update     bool
	attributes []string
}

func (a *app) audit() *cobra.Command {
	c := &auditCommand{app: a}
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "List what every namespace may see, and check it",
		Long: `List what every namespace may see on every node, and check that against a
baseline, the workloads and RBAC. It needs no controller, and with --local no
cluster. It covers every namespace unless -n is given, and exits 1 on errors.`,
		Example: `  # The current cluster
  kubectl nodeinfo audit

  # A pull request, with no cluster access
  kubectl nodeinfo audit --local -p policies/ -f cluster.yaml --baseline baseline.yaml

  # Who can see an attribute, or a value made from it?
  kubectl nodeinfo audit --attribute 'address/*'

  # A page for a security review
  kubectl nodeinfo audit -o html > audit.html`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) },
	}
	c.inputs.addAll(cmd)
	c.format.add(cmd, output.SARIF, output.JUnit, output.GitHub, output.Markdown, output.HTML)
	c.failOn.add(cmd)
	cmd.Flags().StringVar(&c.baseline, "baseline", "", "Fail on what the NodeInfoBaseline in this `FILE` does not approve")
	cmd.Flags().BoolVar(&c.update, "update-baseline", false, "Approve what is visible now, by writing the baseline")
	cmd.Flags().StringSliceVar(&c.attributes, "attribute", nil, "Report only on the attributes that match this `GLOB` (repeatable)")
	return cmd
}

func (c *auditCommand) run(ctx context.Context) error {
	if c.update && (c.baseline == "" || len(c.attributes) > 0) {
		return errors.New("--update-baseline needs --baseline FILE, and cannot go with --attribute")
	}
	for _, name := range c.attributes {
		if _, err := engine.ParseAttribute(name); err != nil && !baseline.IsGlob(name) {
			return errors.New("--attribute: " + err.Error())
		}
	}
	progress := terminal.NewProgress(c.ErrOut)
	defer progress.Clear()

	var (
		reviewed    *baseline.File
		baselineErr error
	)
	if c.baseline != "" {
		reviewed, baselineErr = baseline.Open(c.baseline, audit.CheckNames(), c.update)
	}
	inv, err := c.loadInventory(ctx, progress, baselineErr == nil)
	progress.Clear()
	if err := diagnostic.Join(baselineErr, err); err != nil {
		return err
	}
	c.announce(inv)

	result, err := audit.New(scope.Options{Inventory: inv, Namespace: c.chosenNamespace(&c.inputs), Progress: progress.Decided})
	progress.Clear()
	if err != nil {
		return err
	}
	if c.update {
		changed, err := result.UpdateBaseline(reviewed)
		if err != nil {
			return err
		}
		if changed {
			c.log.Say("Updated %s.", c.baseline)
		} else {
			c.log.Say("%s is up to date.", c.baseline)
		}
	}
	report := result.Report(reviewed)
	report.FailsOnWarnings = c.failOn.warnings
	if len(c.attributes) > 0 {
		report.Only(func(a engine.Attribute) bool {
			return a != "" && slices.ContainsFunc(c.attributes, func(glob string) bool { return baseline.Match(glob, string(a)) })
		})
	}
	if err := output.WriteAudit(c.Out, c.format.Format, report, c.version); err != nil {
		return err
	}
	return findingsIf(report.Failed())
}

// loadInventory lists nothing if the baseline is bad, since the audit will not run.
// It still reads the files, so that all problems show at once.
func (c *auditCommand) loadInventory(ctx context.Context, progress *terminal.Progress, baselineOK bool) (*input.Inventory, error) {
	config, err := c.config(&c.inputs)
	if err != nil {
		return nil, err
	}
	config.RBAC = true
	config.Progress = progress.Read
	if !baselineOK {
		return input.Load(ctx, config, input.Needs{Installation: true})
	}
	needs := surveyNeeds(c.chosenNamespace(&c.inputs))
	needs.Policies = input.PoliciesRequired
	needs.Access = true
	needs.ServerVersion = true
	return input.Load(ctx, config, needs)
}
