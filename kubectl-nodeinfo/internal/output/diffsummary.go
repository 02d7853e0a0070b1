package output

import (
	"cmp"
	"fmt"
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diff"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

const (
	lossesTitle = "Would run without"
	// sameText stands for the direction of a change that keeps a value's text.
	sameText = "same text"
)

func changeInWords(change diff.Change) string {
	if change.KeepsText() {
		return sameText
	}
	return string(change.Change)
}

// loss is an attribute, and the workloads that would run without it, as NAMESPACE/KIND/NAME.
type loss struct {
	attribute engine.Attribute
	// why is empty if the namespaces lose the attribute. It otherwise follows the attribute's name.
	why       string
	workloads []string
}

var causeInWords = map[diff.Cause]string{
	diff.InvalidLabel: " as a label, which its new text cannot be",
	diff.TooLarge:     ", which no longer fits in the pod",
	diff.Pinned:       ", whose pinned text running pods would lose",
	diff.NeverGiven:   ", on " + anyFutureNode,
}

func losses(report *diff.Report) []loss {
	type subject struct {
		attribute engine.Attribute
		cause     diff.Cause
	}
	workloadsOf := map[subject][]string{}
	for _, change := range report.Changes {
		if change.Change != diff.Lost {
			continue
		}
		key := subject{attribute: change.Attribute}
		for _, name := range change.Workloads {
			workloadsOf[key] = append(workloadsOf[key], change.Namespace+"/"+name)
		}
	}
	for _, shortfall := range report.Shortfalls {
		key := subject{shortfall.Attribute, shortfall.Cause}
		workloadsOf[key] = append(workloadsOf[key], shortfall.Namespace+"/"+shortfall.Workload)
	}

	var all []loss
	for key, workloads := range workloadsOf {
		all = append(all, loss{attribute: key.attribute, why: causeInWords[key.cause], workloads: workloads})
	}
	slices.SortFunc(all, func(a, b loss) int { return cmp.Or(cmp.Compare(a.attribute, b.attribute), cmp.Compare(a.why, b.why)) })
	return all
}

func printLosses(t *terminal.Terminal, all []loss) {
	const maxAttributes = 20
	if len(all) == 0 {
		return
	}
	t.Paragraph(0, terminal.Yellow, lossesTitle+":")
	shown := t.Limit(len(all), maxAttributes)
	for _, lost := range all[:shown] {
		t.Paragraph(2, terminal.Plain, fmt.Sprintf("%s%s: %s", lost.attribute, lost.why, t.Names(lost.workloads, 2*t.Width())))
	}
	t.More(2, len(all)-shown, "attribute")
	t.WriteLine("")
}

func diffSummary(report *diff.Report) string {
	if !report.Differs() {
		return "No namespace gains or loses anything. Nor could any gain beyond the given objects."
	}
	if len(report.Changes) == 0 && len(report.Held) == 0 && len(report.Shortfalls) == 0 && len(report.Projected) == 0 {
		return "Nothing changes for the given objects. Beyond them: " + countObjections(report.Beyond) + "."
	}
	return countChanges(report) + "; " + countWorkloads(report) + "."
}

func countChanges(report *diff.Report) string {
	counts := map[diff.Direction]int{}
	keepText := 0
	for _, change := range report.Changes {
		if change.KeepsText() {
			keepText++
		} else {
			counts[change.Change]++
		}
	}
	text := fmt.Sprintf("%d gained, %d lost, %d changed", counts[diff.Gained], counts[diff.Lost], counts[diff.Changed])
	if keepText > 0 {
		text += fmt.Sprintf(", %d with the %s from other inputs", keepText, sameText)
	}
	if len(report.Projected) > 0 {
		text += "; " + plural.Count(len(report.Projected), "change") + " to projected keys"
	}
	return text
}

func countWorkloads(report *diff.Report) string {
	isLosing := map[string]bool{}
	for _, lost := range losses(report) {
		for _, name := range lost.workloads {
			isLosing[name] = true
		}
	}
	text := plural.Count(len(report.Held), "workload") + " newly held"
	if len(isLosing) > 0 {
		text += fmt.Sprintf(", and %d would run with less", len(isLosing))
	}
	if len(report.NotChecked) > 0 {
		text += ", of those that could be checked"
	}
	return text
}
