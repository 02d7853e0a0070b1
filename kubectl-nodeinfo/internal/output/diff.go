package output

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diff"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

// WriteDiff prints what a change of policies would do.
func WriteDiff(w io.Writer, format Format, report *diff.Report) error {
	if format == Markdown {
		return writeDiffMarkdown(w, report)
	}
	return Write(w, format, report, printDiff)
}

func printDiff(t *terminal.Terminal, report *diff.Report) {
	const maxWorkloads = 20
	printBlocks(t, changeBlocks(report), []string{"CHANGE", "ATTRIBUTE", "NODES", "RULES"})
	if len(report.Held) > 0 {
		t.Paragraph(0, terminal.Red, "Would be HELD:")
		shown := t.Limit(len(report.Held), maxWorkloads)
		for _, held := range report.Held[:shown] {
			nodes := plural.Count(held.Nodes, "node")
			missing := strings.Join(held.Missing, ", ")
			t.Paragraph(2, terminal.Plain, fmt.Sprintf("%s in %s, on %s, without %s", held.Workload, held.Namespace, nodes, missing))
		}
		t.More(2, len(report.Held)-shown, "workload")
		t.WriteLine("")
	}
	t.Say("%s", diffSummary(report))
}

func writeDiffMarkdown(w io.Writer, report *diff.Report) error {
	comment := &markdownComment{}
	fmt.Fprintf(comment, "## nodeinfo diff\n\n%s\n\n", diffSummary(report))
	var rows [][]string
	for _, held := range report.Held {
		missing := markdownText(strings.Join(held.Missing, ", "))
		rows = append(rows, []string{markdownCode(held.Namespace), markdownCode(held.Workload), strconv.Itoa(held.Nodes), missing})
	}
	comment.addTable("### Would be held", []string{"Namespace", "Workload", "Nodes", "Missing"}, rows)
	comment.addBlocks(changeBlocks(report), []string{"Change", "Attribute", "Nodes", "Rules"})
	return comment.writeTo(w)
}

// changeBlocks returns rows of a direction, an attribute, its number of nodes, and its rules.
func changeBlocks(report *diff.Report) []block {
	var namespaces []string
	rows := map[string][][]string{}
	for _, change := range report.Changes {
		if rows[change.Namespace] == nil {
			namespaces = append(namespaces, change.Namespace)
		}
		rules := rulesCell(change.Rules, change.DerivedFrom)
		row := []string{string(change.Change), string(change.Attribute), strconv.Itoa(change.Nodes), rules}
		rows[change.Namespace] = append(rows[change.Namespace], row)
	}
	return blocksOf(namespaces, rows)
}

func diffSummary(report *diff.Report) string {
	if !report.Differs() {
		return "No namespace gains or loses anything."
	}
	counts := map[diff.Direction]int{}
	for _, change := range report.Changes {
		counts[change.Change]++
	}
	return fmt.Sprintf("%d gained, %d lost, %d changed; %s newly held.",
		counts[diff.Gained], counts[diff.Lost], counts[diff.Changed], plural.Count(len(report.Held), "workload"))
}
