package terminal

import (
	"strings"

	"github.com/olekukonko/tablewriter/pkg/twwidth"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
)

const (
	maxDiagnostics  = 200
	maxMessageRunes = 600
)

// Diagnostics prints problems as a compiler does, in order of position. The first
// line of each is not wrapped, so that editors can follow it.
func (t *Terminal) Diagnostics(all diagnostic.List) {
	all = all.Sorted()
	shown := t.Limit(len(all), maxDiagnostics)
	for _, d := range all[:shown] {
		t.printDiagnostic(d)
	}
	if omitted := len(all) - shown; omitted > 0 {
		t.Say("... and %s", plural.Count(omitted, "more problem"))
	}
}

func (t *Terminal) printDiagnostic(d diagnostic.Diagnostic) {
	severity, color := "error:", Red
	if d.Warning {
		severity, color = "warning:", Yellow
	}
	position := ""
	if d.Position.File != "" {
		position = t.Paint(Bold, Escape(d.Position.String())+":") + " "
	}
	t.WriteLine(position + t.Paint(color, severity) + " " + Escape(shortenMessage(d.Message)))

	if d.Excerpt != (diagnostic.Excerpt{}) {
		t.printExcerpt(d.Excerpt, color)
	}
	if d.Hint != "" {
		t.WriteLine("  hint: " + Escape(d.Hint))
	}
}

// printExcerpt prints a line of source, and underlines its marked part.
func (t *Terminal) printExcerpt(excerpt diagnostic.Excerpt, color Color) {
	before := Escape(strings.ReplaceAll(excerpt.Before, "\t", " "))
	marked := Escape(excerpt.Marked)
	t.WriteLine("  | " + before + marked + Escape(excerpt.After))

	underline := strings.Repeat("^", max(1, twwidth.Width(marked)))
	t.WriteLine("  | " + strings.Repeat(" ", twwidth.Width(before)) + t.Paint(color, underline))
}

// shortenMessage cuts the middle out of a very long message.
func shortenMessage(message string) string {
	runes := []rune(message)
	if len(runes) <= maxMessageRunes {
		return message
	}
	const half = maxMessageRunes / 2
	return string(runes[:half]) + "..." + string(runes[len(runes)-half:])
}
