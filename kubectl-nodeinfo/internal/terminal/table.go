package terminal

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"
)

const gap = 2

// line is one line of a table: some cells in their columns, and then a tail,
// which is the last column or a cell that is too wide for its own.
type line struct {
	cells []string
	tail  string
	// at is the column of the screen, less the indent, where the tail starts.
	at int
}

// Table prints aligned columns. It breaks no name or value that fits on a line,
// since people search for them and copy them.
func (t *Terminal) Table(indent int, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	rows = append([][]string{header}, rows...)
	widths := make([]int, len(header))
	for n, row := range rows {
		rows[n] = slices.Clone(row)
		for i := range row {
			rows[n][i] = Escape(row[i])
			widths[i] = max(widths[i], twwidth.Width(rows[n][i]))
		}
	}
	room := t.width - indent
	if t.wide {
		room = gap * len(widths)
		for _, width := range widths {
			room += width
		}
	}
	widths, lines := fit(rows, widths, room)
	for i, text := range t.align(lines, widths[:len(widths)-1]) {
		text = strings.TrimRight(text, " ")
		t.WriteLine(strings.Repeat(" ", indent) + text + strings.Repeat(" ", max(0, lines[i].at-twwidth.Width(text))) + lines[i].tail)
	}
}

// align renders each line's cells in columns of the given widths.
func (t *Terminal) align(lines []line, widths []int) []string {
	var b strings.Builder
	table := tablewriter.NewTable(&b,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders: tw.BorderNone, Settings: tw.Settings{Separators: tw.SeparatorsNone, Lines: tw.LinesNone},
		})),
		tablewriter.WithPadding(tw.Padding{Right: strings.Repeat(" ", gap), Overwrite: true}),
		tablewriter.WithRowAlignment(tw.AlignLeft), tablewriter.WithRowAutoWrap(tw.WrapNone), tablewriter.WithTrimSpace(tw.Off),
	)
	// A ruler sets the widths. Equal lines are rendered once, since a wide audit has many.
	ruler := make([]string, len(widths))
	for i, width := range widths {
		ruler[i] = strings.Repeat("-", width)
	}
	rows, index, places := [][]string{ruler}, map[string]int{}, make([]int, len(lines))
	for i, l := range lines {
		key := strings.Join(l.cells, "\x00")
		if index[key] == 0 {
			index[key], rows = len(rows), append(rows, l.cells)
		}
		places[i] = index[key]
	}
	for _, row := range rows {
		t.err = cmp.Or(t.err, table.Append(append(slices.Clone(row), "|"))) // the bar keeps a blank row
	}
	t.err = cmp.Or(t.err, table.Render())

	rendered, texts := strings.Split(b.String(), "\n"), make([]string, len(lines))
	for i, place := range places {
		texts[i] = strings.TrimSuffix(strings.TrimRight(rendered[place], " "), "|")
	}
	return texts
}

// fit tries some ways of sharing out room, and picks the one with the fewest lines.
func fit(rows [][]string, natural []int, room int) (best []int, fewest []line) {
	for readable := 48; readable >= 12 && len(fewest) != len(rows); readable -= 4 {
		widths := slices.Clone(natural)
		shrink(widths, room-gap*(len(widths)-1), readable)
		var lines []line
		for _, row := range rows {
			lines = append(lines, layOut(row, widths, room)...)
		}
		if fewest == nil || len(lines) < len(fewest) {
			best, fewest = widths, lines
		}
	}
	return best, fewest
}

// shrink narrows columns to fit room. The last gives way first, down to readable.
func shrink(widths []int, room, readable int) {
	excess, last := -room, len(widths)-1
	for _, width := range widths {
		excess += width
	}
	cut := max(0, min(excess, widths[last]-readable))
	widths[last] -= cut
	for excess -= cut; excess > 0; excess-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
}

// layOut breaks a row into lines of at most room columns.
func layOut(row []string, widths []int, room int) []line {
	const mostLines = 6
	var lines []line
	last := len(row) - 1
	cells, at, used := make([]string, last), 0, 0 // used is where the cells end
	emit := func(tail string, at int) {
		lines = append(lines, line{cells, tail, at})
		cells, used = make([]string, last), 0
	}
	for i, text := range row {
		width := twwidth.Width(text)
		switch {
		case width <= widths[i] && i < last:
			if cells[i] = text; text != "" {
				used = at + width
			}
		case text != "" || used > 0:
			// Too long a word moves left, on a line of its own if need be.
			from := at
			if at+longestWord(text) > room {
				if from = min(at, 2*gap); used > 0 {
					emit("", 0)
				}
			}
			for n := 0; n == 0 || text != ""; n++ {
				var head string
				if head, text = splitAt(text, room-from); n == mostLines {
					head, text = "<more: -o wide>", ""
				}
				emit(head, from)
			}
		}
		at += widths[i] + gap
	}
	return lines
}

func longestWord(text string) int {
	longest := 0
	for word := range strings.SplitSeq(text, " ") {
		longest = max(longest, twwidth.Width(word))
	}
	return longest
}

// splitAt returns as much of text as fits width, in whole words if it can.
func splitAt(text string, width int) (head, rest string) {
	end, used := 0, 0
	for end < len(text) {
		r, size := utf8.DecodeRuneInString(text[end:])
		if used++; r > unicode.MaxASCII {
			used += twwidth.Width(string(r)) - 1
		}
		if used > width && end > 0 {
			if i := strings.LastIndexByte(text[:end+size], ' '); i > 0 {
				end = i + 1
			}
			break
		}
		end += size
	}
	return text[:end], text[end:]
}
