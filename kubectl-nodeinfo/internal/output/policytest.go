package output

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/policytest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

// WriteTests prints the result of tests.
func WriteTests(w io.Writer, format Format, report *policytest.Report) error {
	if format != JUnit {
		return Write(w, format, report, tests)
	}
	var cases []junitCase
	for _, r := range report.Cases {
		c := junitCase{Suite: r.Test, Name: r.Name, File: r.Position.File, Line: r.Position.Line}
		if !r.Passed {
			c.Failure = junitText("not as expected", func(t *terminal.Terminal) { printDifferences(t, r.Differences) })
		}
		cases = append(cases, c)
	}
	return writeJUnit(w, cases)
}

func tests(t *terminal.Terminal, report *policytest.Report) {
	for _, r := range report.Cases {
		if r.Passed {
			t.WriteLine("ok    " + terminal.Escape(r.Test+"/"+r.Name))
			continue
		}
		t.WriteLine(t.Paint(terminal.Red, "FAIL  "+terminal.Escape(r.Test+"/"+r.Name)))
		t.Paragraph(2, terminal.Plain, "at "+r.Position.String())
		printDifferences(t, r.Differences)
		t.WriteLine("")
	}

	c := report.Coverage
	t.WriteLine("")
	t.Say("Coverage: %g%% (%d of %d)", c.Percent, c.Covered, c.Total)
	gaps := slices.DeleteFunc(slices.Clone(c.Rules), func(r policytest.RuleCoverage) bool { return len(r.Unseen) == 0 })
	shown := t.Limit(len(gaps), 20)
	for _, r := range gaps[:shown] {
		t.Paragraph(2, terminal.Yellow, fmt.Sprintf("never %s: %s %s at %s", strings.Join(r.Unseen, " or "), r.Kind, r.Name, r.Position))
	}
	t.More(2, len(gaps)-shown, "rule")
	t.Say("%d passed, %d failed", report.Passed, report.Failed)
}

func printDifferences(t *terminal.Terminal, all []policytest.Difference) {
	var rows [][]string
	for _, d := range all {
		rows = append(rows, []string{d.Subject, state(d.Expected), state(d.Actual)})
	}
	t.Table(2, []string{"WHAT", "EXPECTED", "ACTUAL"}, rows)
	for _, d := range all {
		if d.Explanation != nil {
			printExplanation(t, 2, *d.Explanation)
		}
	}
}

func state(s policytest.State) string {
	switch {
	case s.Value != nil:
		return terminal.Value(*s.Value)
	case s.Reason != "":
		return "<" + string(s.Reason) + ">"
	}
	return "<nothing>"
}
