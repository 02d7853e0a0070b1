package terminal

import (
	"strings"

	"github.com/olekukonko/tablewriter/pkg/twwidth"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
)

// Diagnostics prints problems as a compiler does. The first line of each is not
// wrapped, so that editors can follow it.
func (t *Terminal) Diagnostics(all diagnostic.List) {
	const most, longest = 200, 600
	all = all.Sorted()
	for _, d := range all[:t.Limit(len(all), most)] {
		severity, c := "error:", Red
		if d.Warning {
			severity, c = "warning:", Yellow
		}
		place := ""
		if d.Position.File != "" {
			place = t.Paint(Bold, Escape(d.Position.String())+":") + " "
		}
		if runes := []rune(d.Message); len(runes) > longest {
			d.Message = string(runes[:longest/2]) + "..." + string(runes[len(runes)-longest/2:])
		}
		t.WriteLine(place + t.Paint(c, severity) + " " + Escape(d.Message))

		if e := d.Excerpt; e != (diagnostic.Excerpt{}) {
			before, marked := Escape(strings.ReplaceAll(e.Before, "\t", " ")), Escape(e.Marked)
			t.WriteLine("  | " + before + marked + Escape(e.After))
			t.WriteLine("  | " + strings.Repeat(" ", twwidth.Width(before)) + t.Paint(c, strings.Repeat("^", max(1, twwidth.Width(marked)))))
		}
		if d.Hint != "" {
			t.WriteLine("  hint: " + Escape(d.Hint))
		}
	}
	if left := len(all) - t.Limit(len(all), most); left > 0 {
		t.Say("... and %s", plural.Count(left, "more problem"))
	}
}
