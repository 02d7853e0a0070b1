package output

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/explain"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/preview"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// maxGroups bounds the groups of nodes or namespaces that are shown without -o wide.
// It keeps the output to a few screens where every one of them differs.
const maxGroups = 8

// Preview prints each workload or namespace: a headline, and then its results, the worst first.
func Preview(t *terminal.Terminal, report *preview.Report) {
	sameSubject := func(a, b preview.Result) bool { return a.Namespace == b.Namespace && a.Label == b.Label }
	for i, results := range consecutive(report.Results, sameSubject) {
		if i > 0 {
			t.WriteLine("")
		}
		text, color := headline(results)
		t.Paragraph(0, color, text)
		if affinity := results[0].NodeAffinity; len(affinity) > 0 {
			t.Paragraph(2, terminal.Plain, "node affinity is added: a node must have "+workload.DescribeChoices(affinity))
		}
		if awaited := results[0].Awaited; len(awaited) > 0 {
			t.Paragraph(2, terminal.Plain, "it is not scheduled until a policy gives its namespace "+explain.ListAttributes(awaited))
		}
		if projections := results[0].Projections; len(projections) > 0 {
			t.Paragraph(2, terminal.Plain, "projected by "+plural.Some(projections, 5))
		}
		for _, note := range sharedNotes(results) {
			t.Paragraph(2, terminal.Yellow, "note: "+note)
		}
		printResults(t, results)
	}
}

// sharedNotes returns the notes that are about a whole workload, and so need not be repeated for each group of nodes.
func sharedNotes(results []preview.Result) []string { return results[0].Notes[:results[0].SharedNotes] }

// consecutive splits items into runs of neighbours that are the same.
func consecutive[T any](items []T, same func(a, b T) bool) [][]T {
	var runs [][]T
	start := 0
	for end := 1; end <= len(items); end++ {
		if end == len(items) || !same(items[start], items[end]) {
			runs = append(runs, items[start:end])
			start = end
		}
	}
	return runs
}

// headline sums up the results of one workload or namespace.
func headline(results []preview.Result) (string, terminal.Color) {
	first := results[0]
	allNodes := plural.Count(countNodes(results), "node")
	if first.Workload == "" {
		return fmt.Sprintf("Namespace %s may see, on %s:", first.Namespace, allNodes), terminal.Bold
	}

	subject := fmt.Sprintf("%s in namespace %s%s: ", first.Workload, first.Namespace, first.Detail)
	if first.Terminating {
		return subject + "is terminating", terminal.Bold
	}
	if len(first.Nodes) == 0 {
		return subject + "not scheduled", terminal.Bold
	}
	if first.Pending && len(first.Awaited) > 0 {
		return subject + "waits as PENDING, at a scheduling gate", terminal.Red
	}
	if first.Pending {
		return subject + "waits as PENDING, since its node affinity rules out every node", terminal.Red
	}
	if held := countNodesWhere(results, preview.Result.HeldNow); held > 0 {
		return fmt.Sprintf("%sHELD on %d of %s", subject, held, allNodes), terminal.Red
	}
	// A single result may be that of a pod which has already started.
	if len(results) == 1 {
		switch {
		case first.Runs() && first.HeldAtNextStart():
			return subject + "runs, but a restart would be held", terminal.Red
		case first.Runs() && first.Unmet():
			return subject + "runs, but LACKS a required attribute", terminal.Red
		case first.Runs():
			return subject + "runs", terminal.Bold
		case first.Ended():
			return subject + "has ended", terminal.Bold
		}
	}
	if unmet := countNodesWhere(results, preview.Result.Unmet); unmet > 0 {
		return fmt.Sprintf("%sstarts, but LACKS a required attribute on %d of %s", subject, unmet, allNodes), terminal.Red
	}
	if first.Partial {
		return subject + "gets what it requires on " + allNodes, terminal.Bold
	}
	return subject + "starts on " + allNodes, terminal.Bold
}

func countNodes(results []preview.Result) int {
	return countNodesWhere(results, func(preview.Result) bool { return true })
}

func countNodesWhere(results []preview.Result, counts func(preview.Result) bool) int {
	total := 0
	for _, result := range results {
		if counts(result) {
			total += len(result.Nodes)
		}
	}
	return total
}

// printResults prints the results of one workload or namespace. The most urgent come
// first, so that they are never among those left out.
func printResults(t *terminal.Terminal, results []preview.Result) {
	results = slices.SortedStableFunc(slices.Values(results), func(a, b preview.Result) int {
		return cmp.Or(cmp.Compare(urgency(b), urgency(a)), cmp.Compare(len(b.Nodes), len(a.Nodes)))
	})
	shown := t.Limit(len(results), maxGroups)
	for _, result := range results[:shown] {
		t.WriteLine("")
		printResult(t, result)
	}

	omitted := results[shown:]
	if len(omitted) == 0 {
		return
	}
	text := fmt.Sprintf("... and %s on %s", plural.Count(len(omitted), "more result"), plural.Count(countNodes(omitted), "node"))
	if results[0].Workload != "" {
		text += fmt.Sprintf(", %d of them held", countNodesWhere(omitted, preview.Result.HeldAtNextStart))
	}
	t.WriteLine("")
	t.Paragraph(2, terminal.Plain, text+". See all with -o wide, or one with --node.")
}

// urgency is higher the more a result needs the user's attention.
func urgency(result preview.Result) int {
	switch {
	case result.Unmet():
		return 2
	case len(result.Missing)+len(result.Missed) > 0 || len(result.Notes) > result.SharedNotes:
		return 1
	}
	return 0
}

func printResult(t *terminal.Terminal, result preview.Result) {
	const headingIndent, indent = 2, 4
	if len(result.Nodes) > 0 {
		heading, color := "On ", terminal.Green
		if result.Pending {
			heading, color = "Kept off ", terminal.Red
		} else if result.HeldNow() {
			heading, color = "HELD on ", terminal.Red
		}
		t.Paragraph(headingIndent, color, heading+t.Names(result.Nodes, t.Width()-headingIndent-len(heading)))
	}
	switch {
	case result.Pending:
		// No container would be created there, so only what is missing is of interest.
	case result.Workload == "":
		printAttributes(t, indent, result.Attributes)
	case result.Partial:
		if len(result.Attributes) > 0 {
			printAttributes(t, indent, result.Attributes)
		}
	case result.Terminating:
		printTerminatingPod(t, indent, result.Containers)
	case result.Started():
		printStartedPod(t, indent, result.Containers)
	default:
		printNewPod(t, indent, result.Containers)
	}
	for _, key := range slices.Sorted(maps.Keys(result.Labels)) {
		t.Paragraph(indent, terminal.Plain, "label "+key+"="+result.Labels[key])
	}
	for _, key := range slices.Sorted(maps.Keys(result.Annotations)) {
		// A paragraph would reflow the text's own spaces.
		t.WriteLine(strings.Repeat(" ", indent) + terminal.Escape("annotation "+key+"="+terminal.Value(result.Annotations[key])))
	}
	for _, missing := range result.Missing {
		printMissing(t, indent, missing)
	}
	for _, missed := range result.Missed {
		t.Paragraph(indent, terminal.Yellow, "no projected "+missed.Subject()+": "+missed.Why())
	}
	for _, note := range result.Notes[result.SharedNotes:] {
		t.Paragraph(indent, terminal.Yellow, "note: "+note)
	}
	if result.Fix != "" {
		// It has a command, so it stays on one line, to be copied.
		t.WriteLine(strings.Repeat(" ", indent) + "fix: " + terminal.Escape(result.Fix))
	}
	for _, explanation := range result.Explanations {
		printExplanation(t, indent, explanation)
	}
}

func printMissing(t *terminal.Terminal, indent int, missing preview.Missing) {
	need, color := "optional", terminal.Yellow
	if missing.Required {
		need, color = "required", terminal.Red
	}
	text := fmt.Sprintf("missing %s (%s)", missing.Attribute, need)
	if missing.Reason != "" {
		text += ": " + string(missing.Reason)
	}
	t.Paragraph(indent, color, text)
}

func printAttributes(t *terminal.Terminal, indent int, attributes map[engine.Attribute]string) {
	if len(attributes) == 0 {
		t.Paragraph(indent, terminal.Plain, "nothing")
		return
	}
	t.Table(indent, []string{"ATTRIBUTE", "VALUE"}, valueRows(attributes))
}

// valueRows returns a row for each name and its value, in order of name.
func valueRows[K ~string](values map[K]string) [][]string {
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		rows = append(rows, []string{string(name), terminal.Value(values[name])})
	}
	return rows
}
