package output

import (
	"fmt"
	"io"
	"strings"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/audit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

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

var (
	gitHubData     = strings.NewReplacer("%", "%25")
	gitHubProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// writeGitHub prints workflow commands. Escape has left no line break to encode.
func writeGitHub(w io.Writer, report *audit.Report) error {
	var b strings.Builder
	for _, g := range audit.Grouped(report.Findings) {
		place := ""
		if p := g.Position; p.Line > 0 {
			place = fmt.Sprintf("file=%s,line=%d,col=%d,", gitHubProperty.Replace(terminal.Escape(workingPath(p.File))), p.Line, p.Column)
		}
		fmt.Fprintf(&b, "::%s %stitle=%s::%s\n", g.Severity, place, g.Check, gitHubData.Replace(sentence(g)))
	}
	if skips := skipsOf(report); len(skips) > 0 {
		fmt.Fprintf(&b, "::notice title=Not checked::%s\n", gitHubData.Replace(terminal.Escape(strings.Join(skips, "; "))))
	}
	_, err := io.WriteString(w, b.String()+summary(report)+"\n")
	return err
}
