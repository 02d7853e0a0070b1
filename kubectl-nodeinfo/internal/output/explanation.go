package output

import (
	"fmt"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/explain"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

// printExplanation prints the rules that decided an attribute, what a value read, and the hints.
func printExplanation(t *terminal.Terminal, indent int, explanation explain.Explanation) {
	verdict := "visible"
	if explanation.Reason != "" {
		verdict = string(explanation.Reason)
	}
	t.Paragraph(indent, terminal.Bold, fmt.Sprintf("why %s is %s:", explanation.Attribute, verdict))
	for _, rule := range explanation.Rules {
		t.Paragraph(indent+2, terminal.Plain, rule.String())
		if rule.Description != "" {
			t.Paragraph(indent+4, terminal.Plain, strings.Join(strings.Fields(rule.Description), " "))
		}
	}
	if inputs := describeInputs(explanation, t.IsWide()); len(inputs) > 0 {
		t.Paragraph(indent+2, terminal.Plain, "read "+plural.Some(inputs, t.Limit(len(inputs), 6)))
	}
	for _, hint := range explanation.Hints {
		t.Paragraph(indent+2, terminal.Plain, hint)
	}
}

// describeInputs names each attribute that a value read, with its text where the explanation has that.
// Long text is shown only if wide is true.
func describeInputs(explanation explain.Explanation, wide bool) []string {
	const longText = 100
	var inputs []string
	for _, attribute := range explanation.DerivedFrom {
		description := string(attribute)
		text, hasText := explanation.Inputs[attribute]
		if slices.Contains(explanation.Absent, attribute) {
			description += " (absent)"
		} else if hasText && (wide || len(text) < longText) {
			description += "=" + terminal.Value(text)
		}
		inputs = append(inputs, description)
	}
	return inputs
}
