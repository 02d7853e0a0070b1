package command

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/internal/setlimit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/audit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/baseline"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/output"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/policytest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

type lintCommand struct {
	*app
	inputs   inputFlags
	format   formatFlag
	failOn   failOnFlag
	setLimit setlimit.Limit
}

type lintReport struct {
	APIVersion string          `json:"apiVersion"`
	Kind       string          `json:"kind"`
	Problems   diagnostic.List `json:"problems"`
}

func (a *app) lint() *cobra.Command {
	c := &lintCommand{app: a, setLimit: setlimit.Default}
	cmd := &cobra.Command{
		Use:   "lint PATH...",
		Short: "Check policies, tests and workloads, with no cluster or nodes",
		Long: `Check policies, tests, baselines and workloads, with no cluster or nodes.

What the cluster would refuse is an error, and exits 1. What it would accept,
but is likely a mistake, is a warning.`,
		Example: `  # Everything in a repository
  kubectl nodeinfo lint .

  # A rendered chart, failing on warnings too
  helm template ./chart | kubectl nodeinfo lint - --fail-on warning`,
		RunE: func(_ *cobra.Command, args []string) error { return c.run(args) },
	}
	c.inputs.addFiles(cmd)
	cmd.Flags().StringArrayVarP(&c.inputs.policies, "policy", "p", nil, "The same as a `PATH`")
	c.format.add(cmd)
	c.failOn.add(cmd)
	cmd.Flags().Var(&c.setLimit, setlimit.Flag, "The largest size of all policies together, as the chart's policySetLimit")
	return cmd
}

func (c *lintCommand) run(args []string) error {
	paths := slices.Concat(args, c.inputs.files, c.inputs.policies)
	if len(paths) == 0 {
		return errors.New("name the files or folders to check, as in `kubectl nodeinfo lint policies/`")
	}
	if _, missing := manifest.Find(paths); len(missing) > 0 {
		return missing
	}
	c.local = true
	config, err := c.config(&inputFlags{files: paths})
	if err != nil {
		return err
	}
	inv := input.ReadFiles(config)
	workloads := inv.Workloads()
	found := slices.Concat(inv.Diagnostics(), workload.Problems(workloads), inv.Policies.CheckSize(c.setLimit))
	for _, unchecked := range inv.Unchecked {
		found = append(found, unchecked.Warning())
	}
	for _, d := range inv.Tests {
		_, problems := policytest.Parse(d, false)
		found = append(found, problems...)
	}
	for _, d := range inv.Baselines {
		_, problems := baseline.Parse(d, audit.CheckNames())
		found = append(found, problems...)
	}
	placed := slices.ContainsFunc(found, func(d diagnostic.Diagnostic) bool { return !d.Warning && d.Position.Line > 0 })
	if inv.Policies.Len()+len(workloads)+len(inv.Tests)+len(inv.Baselines) == 0 && !placed {
		c.log.Diagnostics(found)
		return errors.New("nothing to check: there is no policy, test or baseline, and no workload that uses nodeinfo")
	}

	report := &lintReport{engine.APIVersion, "Lint", found.Sorted()}
	if err := output.Write(c.Out, c.format.Format, report, func(t *terminal.Terminal, r *lintReport) { t.Diagnostics(r.Problems) }); err != nil {
		return err
	}
	warnings := len(slices.DeleteFunc(slices.Clone(report.Problems), func(d diagnostic.Diagnostic) bool { return !d.Warning }))
	c.log.Say("Checked %s and %s: %s, %s.", plural.Count(inv.Policies.Len(), "policy"), plural.Count(len(workloads), "workload"),
		plural.Count(len(report.Problems)-warnings, "error"), plural.Count(warnings, "warning"))
	return findingsIf(found.HasErrors() || c.failOn.warnings && warnings > 0)
}
