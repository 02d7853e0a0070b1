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
)

// mostGroups keeps the default output to a few screens where every node differs.
const mostGroups = 8

// Preview prints each workload or namespace, with its trouble first.
func Preview(t *Terminal, report *preview.Report) {
	for results := report.Results; len(results) > 0; {
		n := 1
		for n < len(results) && results[n].Namespace == results[0].Namespace && results[n].Workload == results[0].Workload {
			n++
		}
		t.subject(slices.Clone(results[:n]))
		if results = results[n:]; len(results) > 0 {
			t.write("")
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

func (t *Terminal) subject(results []preview.Result) {
	first := results[0]
	held, unmet := countNodes(results, preview.Result.Waits), countNodes(results, preview.Result.Unmet)
	all := plural.Count(countNodes(results, every), "node")
	name := fmt.Sprintf("%s in namespace %s: ", first.Workload, first.Namespace)
	switch {
	case first.Workload == "":
		t.say(0, bold, fmt.Sprintf("Namespace %s may see, on %s:", first.Namespace, all))
	case len(first.Nodes) == 0:
		t.say(0, bold, name+"not scheduled")
	case held > 0:
		t.say(0, red, fmt.Sprintf("%sHELD on %d of %s", name, held, all))
	case len(results) == 1 && first.Runs() && first.Held():
		t.say(0, red, name+"runs, but a restart would be held")
	case len(results) == 1 && first.Runs() && first.Unmet():
		t.say(0, red, name+"runs, but LACKS a required attribute")
	case len(results) == 1 && first.Runs():
		t.say(0, bold, name+"runs")
	case len(results) == 1 && !slices.ContainsFunc(first.Containers, func(c preview.Container) bool { return !c.Ended }):
		t.say(0, bold, name+"has ended")
	case unmet > 0:
		t.say(0, red, fmt.Sprintf("%sstarts, but LACKS a required attribute on %d of %s", name, unmet, all))
	default:
		t.say(0, bold, name+"starts on "+all)
	}

	trouble := func(r preview.Result) int {
		if r.Unmet() {
			return 2
		}
		return min(1, len(r.Missing)+len(r.Notes))
	}
	slices.SortStableFunc(results, func(a, b preview.Result) int { return cmp.Or(trouble(b)-trouble(a), len(b.Nodes)-len(a.Nodes)) })
	shown := t.limit(len(results), mostGroups)
	for _, r := range results[:shown] {
		t.write("")
		t.result(r)
	}
	if rest := results[shown:]; len(rest) > 0 {
		t.write("")
		summary := fmt.Sprintf("... and %s on %s", plural.Count(len(rest), "more result"), plural.Count(countNodes(rest, every), "node"))
		if first.Workload != "" {
			summary += fmt.Sprintf(", %d of them held", countNodes(rest, preview.Result.Held))
		}
		t.say(2, plain, summary+". See all with -o wide, or one with --node.")
	}
}

// names lists as many names as fit on about one line.
func (t *Terminal) names(names []string, room int) string {
	n := 0
	for room -= len(" and 1000 more"); n < len(names) && (n == 0 || room > len(names[n])); n++ {
		room -= len(names[n]) + len(", ")
	}
	return plural.Some(names, t.limit(len(names), n))
}

func (t *Terminal) result(r preview.Result) {
	if heading := "On "; len(r.Nodes) > 0 {
		c := green
		if r.Waits() {
			heading, c = "HELD on ", red
		}
		t.say(2, c, heading+t.names(r.Nodes, t.width-2-len(heading)))
	}
	switch {
	case r.Workload == "":
		t.attributes(4, r.Attributes)
	case r.Started():
		t.startedPod(4, r.Containers)
	default:
		t.table(4, []string{"CONTAINER", "STATUS", "ENV OR FILE", "VALUE"}, containerRows(r.Containers))
	}
	for _, key := range slices.Sorted(maps.Keys(r.Labels)) {
		t.say(4, plain, "label "+key+"="+r.Labels[key])
	}
	for _, m := range r.Missing {
		text, c := fmt.Sprintf("missing %s (optional)", m.Attribute), yellow
		if m.Required {
			text, c = fmt.Sprintf("missing %s (required)", m.Attribute), red
		}
		if m.Reason != "" {
			text += ": " + string(m.Reason)
		}
		t.say(4, c, text)
	}
	for _, note := range r.Notes {
		t.say(4, yellow, "note: "+note)
	}
	for _, e := range r.Explanations {
		t.explanation(4, e)
	}
}

func (t *Terminal) attributes(indent int, attributes map[engine.Attribute]string) {
	var rows [][]string
	for _, a := range slices.Sorted(maps.Keys(attributes)) {
		rows = append(rows, []string{string(a), value(attributes[a])})
	}
	if len(rows) == 0 {
		t.say(indent, plain, "nothing")
	}
	t.table(indent, []string{"ATTRIBUTE", "VALUE"}, rows)
}

// containerRows lists what containers read. Those that read the same share their rows.
func containerRows(containers []preview.Container) [][]string {
	var rows [][]string
	for len(containers) > 0 {
		c, n := containers[0], 1
		for n < len(containers) && containers[n].Starts == c.Starts && maps.Equal(containers[n].Env, c.Env) && maps.Equal(containers[n].Files, c.Files) {
			n++
		}
		var reads [][]string
		for _, supplied := range []map[string]string{c.Env, c.Files} {
			for _, name := range slices.Sorted(maps.Keys(supplied)) {
				reads = append(reads, []string{name, value(supplied[name])})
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

func (t *Terminal) explanation(indent int, e preview.Explanation) {
	t.say(indent, bold, fmt.Sprintf("why %s is %s:", e.Attribute, cmp.Or(string(e.Reason), "visible")))
	for _, rule := range e.Rules {
		t.say(indent+2, plain, rule.String())
		if rule.Description != "" {
			t.say(indent+4, plain, strings.Join(strings.Fields(rule.Description), " "))
		}
	}
	var inputs []string
	for _, a := range e.DerivedFrom {
		if inputs = append(inputs, string(a)); slices.Contains(e.Absent, a) {
			inputs[len(inputs)-1] += " (absent)"
		} else if text, ok := e.Inputs[a]; ok && (len(text) < 100 || t.wide) {
			inputs[len(inputs)-1] += "=" + value(text)
		}
	}
	if len(inputs) > 0 {
		t.say(indent+2, plain, "read "+plural.Some(inputs, t.limit(len(inputs), 6)))
	}
	for _, hint := range e.Hints {
		t.say(indent+2, plain, hint)
	}
}
