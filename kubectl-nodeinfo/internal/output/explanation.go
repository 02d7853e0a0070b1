package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/explain"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

func printExplanation(t *terminal.Terminal, indent int, e explain.Explanation) {
	t.Paragraph(indent, terminal.Bold, fmt.Sprintf("why %s is %s:", e.Attribute, cmp.Or(string(e.Reason), "visible")))
	for _, rule := range e.Rules {
		t.Paragraph(indent+2, terminal.Plain, rule.String())
		if rule.Description != "" {
			t.Paragraph(indent+4, terminal.Plain, strings.Join(strings.Fields(rule.Description), " "))
		}
	}
	var inputs []string
	for _, a := range e.DerivedFrom {
		if inputs = append(inputs, string(a)); slices.Contains(e.Absent, a) {
			inputs[len(inputs)-1] += " (absent)"
		} else if text, ok := e.Inputs[a]; ok && (len(text) < 100 || t.IsWide()) {
			inputs[len(inputs)-1] += "=" + terminal.Value(text)
		}
	}
	if len(inputs) > 0 {
		t.Paragraph(indent+2, terminal.Plain, "read "+plural.Some(inputs, t.Limit(len(inputs), 6)))
	}
	for _, hint := range e.Hints {
		t.Paragraph(indent+2, terminal.Plain, hint)
	}
}
