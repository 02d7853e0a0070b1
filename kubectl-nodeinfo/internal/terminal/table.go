package terminal

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
)

// Tables are laid out here, and tablewriter only measures text. Its own layouts keep
// a cell within its column, so a long name is cut off, broken in the middle, or left
// to overflow the screen. Its word wrapping also merges runs of spaces, which would
// misreport a value.

const (
	// columnGap is the number of spaces between two columns.
	columnGap = 2
	// hangingIndent is where a cell starts if one of its words does not fit to the right of its column's start.
	hangingIndent = 2 * columnGap
	// maxCellLines bounds the lines of one cell. A line that points to -o wide stands for the rest.
	maxCellLines = 6
)

// Table escapes its cells, and prints them in aligned columns. Each row has as many
// cells as the header. If there are no rows, it prints nothing.
//
// If the table is too wide, it breaks no name or value that fits on a line, since
// people search for them and copy them. Such a cell runs on into the columns to its
// right, and the rest of its row follows on the next line.
func (t *Terminal) Table(indent int, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	escaped := make([][]string, 0, 1+len(rows))
	widths := make([]int, len(header))
	for _, row := range slices.Concat([][]string{header}, rows) {
		cells := make([]string, len(row))
		for i, text := range row {
			cells[i] = Escape(text)
			widths[i] = max(widths[i], twwidth.Width(cells[i]))
		}
		escaped = append(escaped, cells)
	}

	room := t.width - indent
	if t.wide {
		room = tableWidth(widths)
	}
	margin := strings.Repeat(" ", indent)
	for _, line := range shortestLayout(escaped, widths, room) {
		t.WriteLine(margin + line)
	}
}

// tableWidth returns the width of a table that has the given columns.
func tableWidth(widths []int) int {
	total := columnGap * (len(widths) - 1)
	for _, width := range widths {
		total += width
	}
	return total
}

// shortestLayout tries several widths for the last column, and returns the layout that
// has the fewest lines. fullWidths holds the width of each column's widest cell.
func shortestLayout(rows [][]string, fullWidths []int, room int) []string {
	var shortest []string
	for lastWidth := 48; lastWidth >= 12; lastWidth -= 4 {
		widths := narrowColumns(fullWidths, room, lastWidth)
		var lines []string
		for _, row := range rows {
			lines = append(lines, layOutRow(row, widths, room)...)
		}
		if shortest == nil || len(lines) < len(shortest) {
			shortest = lines
		}
		if len(shortest) == len(rows) {
			break
		}
	}
	return shortest
}

// narrowColumns returns column widths that fit room. The last column gives way first,
// down to lastWidth. After that, whichever column is widest does.
func narrowColumns(fullWidths []int, room, lastWidth int) []int {
	widths := slices.Clone(fullWidths)
	last := len(widths) - 1
	excess := tableWidth(widths) - room

	cut := max(0, min(excess, widths[last]-lastWidth))
	widths[last] -= cut
	for range excess - cut {
		widest := slices.Index(widths, slices.Max(widths))
		widths[widest]--
	}
	return widths
}

// layOutRow breaks one row into lines that are no wider than room.
func layOutRow(row []string, widths []int, room int) []string {
	var (
		lines []string
		// line is the unfinished line, and lineWidth its width on the screen.
		line      string
		lineWidth int
	)
	nextStart := 0
	for i, text := range row {
		start := nextStart
		nextStart += widths[i] + columnGap
		if text == "" {
			continue
		}
		if width := twwidth.Width(text); width <= widths[i] {
			line += strings.Repeat(" ", start-lineWidth) + text
			lineWidth = start + width
			continue
		}

		// The cell is wider than its column, so it takes the rest of the line, and more lines if need be.
		if start+longestWord(text) > room {
			start = min(start, hangingIndent)
			if line != "" {
				lines = append(lines, line)
				line, lineWidth = "", 0
			}
		}
		for _, part := range wrapCell(text, room-start) {
			lines = append(lines, line+strings.Repeat(" ", start-lineWidth)+part)
			line, lineWidth = "", 0
		}
	}
	if line != "" {
		lines = append(lines, line)
	}
	return lines
}

// longestWord returns the width of the widest word in text.
func longestWord(text string) int {
	longest := 0
	for word := range strings.SplitSeq(text, " ") {
		longest = max(longest, twwidth.Width(word))
	}
	return longest
}

// wrapCell breaks text into lines of the given width.
func wrapCell(text string, width int) []string {
	var lines []string
	for text != "" {
		if len(lines) == maxCellLines {
			return append(lines, "<more: -o wide>")
		}
		end := lineBreak(text, width)
		lines = append(lines, text[:end])
		text = text[end:]
	}
	return lines
}

// lineBreak returns the length in bytes of the first line of text. That ends after a
// space if it can, and holds at least one character.
func lineBreak(text string, width int) int {
	used := 0
	for offset, r := range text {
		if r <= unicode.MaxASCII {
			used++
		} else {
			used += twwidth.Width(string(r))
		}
		if used <= width || offset == 0 {
			continue
		}
		if space := strings.LastIndexByte(text[:offset+utf8.RuneLen(r)], ' '); space > 0 {
			return space + 1
		}
		return offset
	}
	return len(text)
}
