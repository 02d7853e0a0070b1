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
	inv, err := c.load(&c.inputs, func(config *input.Config) {
		config.RBAC, config.Progress = true, progress.Read
		config.FetchInstallation(ctx)
	})
	if err := diagnostic.Join(baselineErr, err); err != nil {
		return err
	}
	options, err := c.fetchScope(ctx, inv, &c.inputs, progress)
	if err == nil {
		err = inv.FetchPolicies(ctx)
	}
	if err == nil {
		options.ForbiddenAccess, err = inv.FetchAccess(ctx)
	}
	if err == nil && inv.Cluster != nil {
		options.ServerVersion, _ = inv.Cluster.Version(ctx) // without it, the kubelets' versions serve
	}
	if progress.Clear(); err != nil {
		return err
	}
	c.announce(inv)

	result, err := audit.New(options)
	if progress.Clear(); err != nil {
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

// fetchScope adds the cluster's nodes, namespaces and workloads to inv.
func (a *app) fetchScope(ctx context.Context, inv *input.Inventory, flags *inputFlags, progress *terminal.Progress) (audit.Options, error) {
	options := audit.Options{Inventory: inv, Namespace: a.chosenNamespace(flags), Progress: progress.Decided}
	// A fault in a file is bad input. The same in a cluster's workload is a finding.
	if inv.Diagnostics = append(inv.Diagnostics, problemsOf(inv.Workloads())...); inv.Diagnostics.HasErrors() {
		return options, inv.Diagnostics
	}
	err := inv.FetchNodes(ctx)
	if err == nil && options.Namespace != "" {
		err = inv.FetchNamespaces(ctx, options.Namespace)
	} else if err == nil {
		err = inv.FetchNamespaces(ctx)
	}
	if err == nil {
		options.ForbiddenWorkloads, err = inv.FetchWorkloads(ctx, options.Namespace)
	}
	return options, err
}
