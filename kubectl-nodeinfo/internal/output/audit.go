package output

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/audit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/explain"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

// WriteAudit prints an audit. The version is the plugin's.
func WriteAudit(w io.Writer, format Format, report *audit.Report, version string) error {
	switch format {
	case SARIF:
		return writeSARIF(w, report, version)
	case JUnit:
		return writeJUnit(w, auditCases(report))
	case GitHub:
		return writeGitHub(w, report)
	case Markdown:
		return writeAuditMarkdown(w, report)
	case HTML:
		return writeHTML(w, report)
	}
	return Write(w, format, report, auditText)
}

func exposureBlocks(report *audit.Report) []block {
	rows := map[string][][]string{}
	for _, e := range report.Exposures {
		rows[e.Namespace] = append(rows[e.Namespace], []string{string(e.Attribute), strconv.Itoa(e.Nodes), givenBy(e.Rules, e.DerivedFrom)})
	}
	return blocksOf(report.Namespaces, rows)
}

func givenBy(rules []string, inputs []engine.Attribute) string {
	if len(inputs) == 0 {
		return strings.Join(rules, ", ")
	}
	return strings.Join(rules, ", ") + ", from " + explain.ListAttributes(inputs)
}

func auditText(t *terminal.Terminal, report *audit.Report) {
	printBlocks(t, exposureBlocks(report), []string{"ATTRIBUTE", "NODES", "RULES"})
	groups := audit.Grouped(report.Findings)
	for _, check := range audit.Checks {
		printFindings(t, check, ofCheck(groups, check))
	}
	for _, skip := range skipsOf(report) {
		t.Paragraph(0, terminal.Yellow, "Not checked: "+skip)
	}
	t.Say("%s", summary(report))
}

func ofCheck(groups []audit.Group, check audit.Check) []audit.Group {
	return slices.DeleteFunc(slices.Clone(groups), func(g audit.Group) bool { return g.Check != check.Name })
}

// printFindings prints one check's findings, and a fix where it differs from the next one's.
func printFindings(t *terminal.Terminal, check audit.Check, groups []audit.Group) {
	if len(groups) == 0 {
		return
	}
	t.Paragraph(0, map[audit.Severity]terminal.Color{audit.Error: terminal.Red, audit.Warning: terminal.Yellow}[check.Severity], fmt.Sprintf("%s: %s", check.Severity, check.Name))
	shown := groups[:t.Limit(len(groups), 10)]
	for i, g := range shown {
		t.Paragraph(2, terminal.Plain, g.Message)
		var where []string
		if len(g.Namespaces) > 0 {
			where = append(where, "in "+t.Names(g.Namespaces, t.Width()/2))
		}
		if g.Node != "" && !strings.Contains(g.Message, g.Node) {
			where = append(where, "as on node "+g.Node)
		}
		if g.Position.File != "" {
			where = append(where, "at "+g.Position.String())
		}
		t.Paragraph(6, terminal.Plain, strings.Join(where, ", "))
		if i == len(shown)-1 {
			t.More(2, len(groups)-len(shown), "finding")
		}
		if i == len(shown)-1 || shown[i+1].Fix != g.Fix {
			t.Paragraph(2, terminal.Plain, "fix: "+g.Fix)
		}
	}
	t.WriteLine("")
}

// skipsOf merges the checks that were skipped for one reason.
func skipsOf(report *audit.Report) []string {
	var reasons, lines []string
	checks := map[string][]string{}
	for _, skip := range report.Skipped {
		if checks[skip.Reason] == nil {
			reasons = append(reasons, skip.Reason)
		}
		checks[skip.Reason] = append(checks[skip.Reason], skip.Check)
	}
	for _, reason := range reasons {
		lines = append(lines, fmt.Sprintf("%s (%s)", strings.Join(checks[reason], ", "), reason))
	}
	return lines
}

func summary(report *audit.Report) string {
	text := fmt.Sprintf("%s, %s, %s: %s, %s",
		plural.Count(len(report.Namespaces), "namespace"), plural.Count(report.Nodes, "node"), plural.Count(len(report.Exposures), "exposure"),
		plural.Count(report.Count(audit.Error), "error"), plural.Count(report.Count(audit.Warning), "warning"))
	if len(report.Accepted) > 0 {
		text += fmt.Sprintf(", %d accepted", len(report.Accepted))
	}
	return text
}

// sentence is a whole finding, escaped, for formats that have only a message.
func sentence(g audit.Group) string {
	text := g.Message
	if len(g.Namespaces) > 0 {
		text = block{namespaces: g.Namespaces}.title(func(names []string) string { return plural.Some(names, 10) }) + ": " + text
	}
	return terminal.Escape(strings.TrimSuffix(text, ".") + ". Fix: " + g.Fix + ".")
}

// auditCases has a case for each finding, and one for each check that has none.
// A warning fails no case.
func auditCases(report *audit.Report) []junitCase {
	var cases []junitCase
	all := audit.Grouped(report.Findings)
	for _, check := range audit.Checks {
		before := len(cases)
		for _, g := range ofCheck(all, check) {
			c := junitCase{Suite: check.Name, Name: g.Message, File: g.Position.File, Line: g.Position.Line}
			if detail := (&junitMessage{terminal.Escape(g.Message), sentence(g)}); g.Severity == audit.Error || report.FailsOnWarnings {
				c.Failure = detail
			} else {
				c.Output = &junitMessage{Text: "Warning: " + detail.Text}
			}
			cases = append(cases, c)
		}
		for _, skip := range report.Skipped {
			if skip.Check == check.Name {
				cases = append(cases, junitCase{Suite: check.Name, Name: "not checked: " + skip.Reason, Skipped: &junitMessage{Message: terminal.Escape(skip.Reason)}})
			}
		}
		if len(cases) == before {
			cases = append(cases, junitCase{Suite: check.Name, Name: "no findings"})
		}
	}
	return cases
}
