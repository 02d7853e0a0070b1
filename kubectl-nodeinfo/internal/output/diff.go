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
	if format != Markdown {
		return Write(w, format, report, diffText)
	}
	p := &page{}
	fmt.Fprintf(p, "## nodeinfo diff\n\n%s\n\n", diffSummary(report))
	var held [][]string
	for _, h := range report.Held {
		held = append(held, []string{code(h.Namespace), code(h.Workload), strconv.Itoa(h.Nodes), prose(strings.Join(h.Missing, ", "))})
	}
	if len(held) > 0 {
		p.table("### Would be held", []string{"Namespace", "Workload", "Nodes", "Missing"}, held)
	}
	p.blocks(changeBlocks(report), []string{"Change", "Attribute", "Nodes", "Rules"})
	return p.writeTo(w)
}

func changeBlocks(report *diff.Report) []block {
	var namespaces []string
	rows := map[string][][]string{}
	for _, c := range report.Changes {
		if rows[c.Namespace] == nil {
			namespaces = append(namespaces, c.Namespace)
		}
		rows[c.Namespace] = append(rows[c.Namespace], []string{string(c.Change), string(c.Attribute), strconv.Itoa(c.Nodes), givenBy(c.Rules, c.DerivedFrom)})
	}
	return blocksOf(namespaces, rows)
}

func diffText(t *terminal.Terminal, report *diff.Report) {
	printBlocks(t, changeBlocks(report), []string{"CHANGE", "ATTRIBUTE", "NODES", "RULES"})
	if held := report.Held[:t.Limit(len(report.Held), 20)]; len(held) > 0 {
		t.Paragraph(0, terminal.Red, "Would be HELD:")
		for _, h := range held {
			t.Paragraph(2, terminal.Plain, fmt.Sprintf("%s in %s, on %s, without %s", h.Workload, h.Namespace, plural.Count(h.Nodes, "node"), strings.Join(h.Missing, ", ")))
		}
		t.More(2, len(report.Held)-len(held), "workload")
		t.WriteLine("")
	}
	t.Say("%s", diffSummary(report))
}

func diffSummary(report *diff.Report) string {
	if len(report.Changes)+len(report.Held) == 0 {
		return "No namespace gains or loses anything."
	}
	count := map[diff.Direction]int{}
	for _, c := range report.Changes {
		count[c.Change]++
	}
	return fmt.Sprintf("%d gained, %d lost, %d changed; %s newly held.", count[diff.Gained], count[diff.Lost], count[diff.Changed], plural.Count(len(report.Held), "workload"))
}
