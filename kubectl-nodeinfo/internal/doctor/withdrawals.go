package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/explain"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/restart"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// maxReplacements bounds the workloads that one result tells how to replace.
const maxReplacements = 5

// checkWithdrawals finds the pods and containers that keep a value which they should have lost. It looks
// at the pods themselves, and so does not depend on the controller's own reports.
func (d *doctor) checkWithdrawals(context.Context) (Result, error) {
	compared, err := d.comparison()
	if err != nil {
		return Result{}, err
	}
	result := d.judgeOwnedKeys(compared)
	names, fix := keptInContainers(compared.inv)
	if len(names) == 0 {
		return result, nil
	}
	message := "these have containers that may still hold an earlier text, in an env var or a file that follows no change: " +
		plural.Some(names, maxReplacements)
	if result.Status == OK {
		return warning(message, fix), nil
	}
	result.Message += "; " + message
	result.Fix = strings.TrimPrefix(result.Fix+"; "+fix, "; ")
	return result, nil
}

// judgeOwnedKeys says whether the pods' annotations and labels have lost what they should have.
func (d *doctor) judgeOwnedKeys(compared *comparison) Result {
	var overdue, underWay []string
	for _, pod := range compared.outdated {
		switch {
		case pod.hasWithdrawnValue && pod.isOverdue:
			overdue = append(overdue, podName(pod.Workload))
		case pod.hasWithdrawnValue:
			underWay = append(underWay, podName(pod.Workload))
		}
	}
	if len(overdue) > 0 {
		fix := "unless a large change is under way, delete those pods, or mend what the controller's log names: " + d.logsCommand()
		return fault("these hold a value that policy no longer gives them: "+plural.Some(overdue, 3), fix)
	}
	if len(underWay) > 0 {
		return skipped("these have yet to follow a change that came during the check: "+plural.Some(underWay, 3), "run doctor again")
	}
	if d.inv.OnlyNamespace != "" {
		return d.skippedElsewhere("holds a value that policy no longer gives it")
	}
	if len(compared.trusted) > 0 {
		return warning(workload.PinsAreTrusted+plural.Some(compared.trusted, 3), "`kubectl nodeinfo audit` says how each differs from its node")
	}
	return healthy("no pod holds a value that policy no longer gives it")
}

// keptInContainers names the workloads whose containers keep a text that their pods have lost, each with the attributes.
func keptInContainers(inv *inventory.Inventory) (names []string, fix string) {
	var pods []*workload.Workload
	for _, w := range inv.AllWorkloads() {
		if !w.Exists || w.Static {
			continue
		}
		if kept := w.Stale().KeptText(); !kept.IsEmpty() {
			pods = append(pods, w)
			names = append(names, fmt.Sprintf("%s/%s (%s)", w.Namespace, inv.TopLabel(w).Title(), explain.ListAttributes(kept.Attributes())))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), fixByReplacing(inv, pods)
}

// fixByReplacing tells how to replace some pods, and says each step once.
func fixByReplacing(inv *inventory.Inventory, pods []*workload.Workload) string {
	var steps []string
	for _, pod := range pods {
		step := restart.Advice(inv, pod)
		if slices.Contains(steps, step) {
			continue
		}
		if len(steps) == maxReplacements {
			steps = append(steps, "`kubectl nodeinfo audit` has the rest")
			break
		}
		steps = append(steps, step)
	}
	return strings.Join(steps, "; ")
}
