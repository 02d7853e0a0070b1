package output

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/preview"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// mostGroups keeps the default output to a few screens where every node differs.
const mostGroups = 8

// Preview prints each workload or namespace, with its trouble first.
func Preview(t *terminal.Terminal, report *preview.Report) {
	for results := report.Results; len(results) > 0; {
		n := 1
		for n < len(results) && results[n].Namespace == results[0].Namespace && results[n].Workload == results[0].Workload {
			n++
		}
		printSubject(t, slices.Clone(results[:n]))
		if results = results[n:]; len(results) > 0 {
			t.WriteLine("")
		}
	}
}

func countNodes(results []preview.Result, picked func(preview.Result) bool) int {
	total := 0
	for _, r := range results {
		if picked(r) {
			total += len(r.Nodes)
		}
	}
	return total
}

func every(preview.Result) bool { return true }

func printSubject(t *terminal.Terminal, results []preview.Result) {
	first := results[0]
	held, unmet := countNodes(results, preview.Result.Waits), countNodes(results, preview.Result.Unmet)
	all := plural.Count(countNodes(results, every), "node")
	name := fmt.Sprintf("%s in namespace %s: ", first.Workload, first.Namespace)
	switch {
	case first.Workload == "":
		t.Paragraph(0, terminal.Bold, fmt.Sprintf("Namespace %s may see, on %s:", first.Namespace, all))
	case len(first.Nodes) == 0:
		t.Paragraph(0, terminal.Bold, name+"not scheduled")
	case held > 0:
		t.Paragraph(0, terminal.Red, fmt.Sprintf("%sHELD on %d of %s", name, held, all))
	case len(results) == 1 && first.Runs() && first.Held():
		t.Paragraph(0, terminal.Red, name+"runs, but a restart would be held")
	case len(results) == 1 && first.Runs() && first.Unmet():
		t.Paragraph(0, terminal.Red, name+"runs, but LACKS a required attribute")
	case len(results) == 1 && first.Runs():
		t.Paragraph(0, terminal.Bold, name+"runs")
	case len(results) == 1 && !slices.ContainsFunc(first.Containers, func(c workload.Container) bool { return !c.Ended }):
		t.Paragraph(0, terminal.Bold, name+"has ended")
	case unmet > 0:
		t.Paragraph(0, terminal.Red, fmt.Sprintf("%sstarts, but LACKS a required attribute on %d of %s", name, unmet, all))
	default:
		t.Paragraph(0, terminal.Bold, name+"starts on "+all)
	}

	trouble := func(r preview.Result) int {
		if r.Unmet() {
			return 2
		}
		return min(1, len(r.Missing)+len(r.Notes))
	}
	slices.SortStableFunc(results, func(a, b preview.Result) int { return cmp.Or(trouble(b)-trouble(a), len(b.Nodes)-len(a.Nodes)) })
	shown := t.Limit(len(results), mostGroups)
	for _, r := range results[:shown] {
		t.WriteLine("")
		printResult(t, r)
	}
	if rest := results[shown:]; len(rest) > 0 {
		t.WriteLine("")
		summary := fmt.Sprintf("... and %s on %s", plural.Count(len(rest), "more result"), plural.Count(countNodes(rest, every), "node"))
		if first.Workload != "" {
			summary += fmt.Sprintf(", %d of them held", countNodes(rest, preview.Result.Held))
		}
		t.Paragraph(2, terminal.Plain, summary+". See all with -o wide, or one with --node.")
	}
}

func printResult(t *terminal.Terminal, r preview.Result) {
	if heading := "On "; len(r.Nodes) > 0 {
		c := terminal.Green
		if r.Waits() {
			heading, c = "HELD on ", terminal.Red
		}
		t.Paragraph(2, c, heading+t.Names(r.Nodes, t.Width()-2-len(heading)))
	}
	switch {
	case r.Workload == "":
		printAttributes(t, 4, r.Attributes)
	case r.Started():
		printStartedPod(t, 4, r.Containers)
	default:
		t.Table(4, []string{"CONTAINER", "STATUS", "ENV OR FILE", "VALUE"}, containerRows(r.Containers))
	}
	for _, key := range slices.Sorted(maps.Keys(r.Labels)) {
		t.Paragraph(4, terminal.Plain, "label "+key+"="+r.Labels[key])
	}
	for _, m := range r.Missing {
		text, c := fmt.Sprintf("missing %s (optional)", m.Attribute), terminal.Yellow
		if m.Required {
			text, c = fmt.Sprintf("missing %s (required)", m.Attribute), terminal.Red
		}
		if m.Reason != "" {
			text += ": " + string(m.Reason)
		}
		t.Paragraph(4, c, text)
	}
	for _, note := range r.Notes {
		t.Paragraph(4, terminal.Yellow, "note: "+note)
	}
	for _, e := range r.Explanations {
		printExplanation(t, 4, e)
	}
}

func printAttributes(t *terminal.Terminal, indent int, attributes map[engine.Attribute]string) {
	var rows [][]string
	for _, a := range slices.Sorted(maps.Keys(attributes)) {
		rows = append(rows, []string{string(a), terminal.Value(attributes[a])})
	}
	if len(rows) == 0 {
		t.Paragraph(indent, terminal.Plain, "nothing")
	}
	t.Table(indent, []string{"ATTRIBUTE", "VALUE"}, rows)
}

// containerRows lists what containers read. Those that read the same share their rows.
func containerRows(containers []workload.Container) [][]string {
	var rows [][]string
	for len(containers) > 0 {
		c, n := containers[0], 1
		for n < len(containers) && containers[n].Starts == c.Starts && maps.Equal(containers[n].Env, c.Env) && maps.Equal(containers[n].Files, c.Files) {
			n++
		}
		var reads [][]string
		for _, supplied := range []map[string]string{c.Env, c.Files} {
			for _, name := range slices.Sorted(maps.Keys(supplied)) {
				reads = append(reads, []string{name, terminal.Value(supplied[name])})
			}
		}
		if len(reads) == 0 {
			reads = [][]string{{"<none>", ""}}
		}
		var names []string
		for _, same := range containers[:n] {
			names = append(names, same.Name)
		}
		lead := []string{strings.Join(names, ", "), "starts"}
		if !c.Starts {
			lead[1] = "HELD"
		}
		for _, read := range reads {
			rows, lead = append(rows, slices.Concat(lead, read)), []string{"", ""}
		}
		containers = containers[n:]
	}
	return rows
}
