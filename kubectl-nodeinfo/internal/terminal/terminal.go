package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/printers"

	"nodeinfo.dev/nodeinfo/internal/plural"
)

// Terminal writes for a person.
type Terminal struct {
	w     io.Writer
	width int
	color bool
	// wide leaves nothing out, and wraps nothing.
	wide bool
	err  error
}

// New fits w's width, or 80 columns.
func New(w io.Writer, wide bool) *Terminal {
	t := &Terminal{w: w, width: 80, color: printers.AllowsColorOutput(w), wide: wide}
	if file, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			t.width = max(width, 40)
		}
	}
	return t
}

// Width is the number of columns that lines should fit.
func (t *Terminal) Width() int { return t.width }

// IsWide reports whether nothing is to be left out or wrapped.
func (t *Terminal) IsWide() bool { return t.wide }

// Err returns the first failure to write.
func (t *Terminal) Err() error { return t.err }

// WriteLine prints a line that has been escaped.
func (t *Terminal) WriteLine(line string) {
	// A line of a CI log that starts with :: is a command.
	if content := strings.TrimLeft(line, " "); strings.HasPrefix(content, "::") {
		line = line[:len(line)-len(content)] + `\x3a` + content[1:]
	}
	if t.err == nil {
		_, t.err = io.WriteString(t.w, strings.TrimRight(line, " ")+"\n")
	}
}

// Color is the parameter of an ANSI escape sequence.
type Color string

// The colors.
const (
	Plain  Color = ""
	Bold   Color = "1"
	Red    Color = "1;31"
	Green  Color = "32"
	Yellow Color = "33"
)

// Paint colors text that has been escaped, if the terminal allows color.
func (t *Terminal) Paint(c Color, text string) string {
	if !t.color || c == Plain {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// Say prints a sentence, wrapped between words.
func (t *Terminal) Say(format string, args ...any) {
	t.Paragraph(0, Plain, fmt.Sprintf(format, args...))
}

// Paragraph escapes text, and prints it indented and wrapped between words.
func (t *Terminal) Paragraph(indent int, c Color, text string) {
	line, margin := "", strings.Repeat(" ", indent)
	for i, word := range strings.Split(Escape(text), " ") {
		switch {
		case i == 0:
			line = word
		case !t.wide && len(margin)+twwidth.Width(line+" "+word) > t.width:
			t.WriteLine(margin + t.Paint(c, line))
			line, margin = word, strings.Repeat(" ", indent+2)
		default:
			line += " " + word
		}
	}
	t.WriteLine(margin + t.Paint(c, line))
}

// Limit returns how many of n things to show.
func (t *Terminal) Limit(n, most int) int {
	if t.wide {
		return n
	}
	return min(n, most)
}

// More says how much was left out, if anything was.
func (t *Terminal) More(indent, n int, noun string) {
	if n > 0 {
		t.Paragraph(indent, Plain, "... and "+plural.Count(n, "more "+noun)+". See all with -o wide.")
	}
}

// Names lists as many names as fit on about one line.
func (t *Terminal) Names(names []string, room int) string {
	n := 0
	for room -= len(" and 1000 more"); n < len(names) && (n == 0 || room > len(names[n])); n++ {
		room -= len(names[n]) + len(", ")
	}
	return plural.Some(names, t.Limit(len(names), n))
}
