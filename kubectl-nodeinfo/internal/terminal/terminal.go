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

const (
	// defaultWidth is for a pipe or a file, and for a terminal that does not tell its size.
	defaultWidth = 80
	// minWidth is the least that text is wrapped to, however narrow the terminal.
	minWidth = 40
)

// Terminal writes for a person. Its methods return no errors: after a write fails
// it writes nothing more, and [Terminal.Err] returns that failure.
type Terminal struct {
	out   io.Writer
	width int
	color bool
	// wide is true for -o wide, which leaves nothing out and wraps nothing.
	wide bool
	err  error
}

// New returns a Terminal that fits its text to the width of out, or to 80 columns if out has none.
func New(out io.Writer, wide bool) *Terminal {
	return &Terminal{out: out, width: widthOf(out), color: printers.AllowsColorOutput(out), wide: wide}
}

func widthOf(out io.Writer) int {
	file, ok := out.(*os.File)
	if !ok {
		return defaultWidth
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil || width <= 0 {
		return defaultWidth
	}
	return max(width, minWidth)
}

// Width is the number of columns that lines should fit.
func (t *Terminal) Width() int { return t.width }

// IsWide reports whether nothing is to be left out or wrapped.
func (t *Terminal) IsWide() bool { return t.wide }

// Err returns the first failure to write.
func (t *Terminal) Err() error { return t.err }

// WriteLine prints one line, without its trailing spaces. The caller must have escaped it.
func (t *Terminal) WriteLine(line string) {
	if t.err != nil {
		return
	}
	// CI systems take a line that starts with "::" for a command, even if it is indented.
	if strings.HasPrefix(strings.TrimLeft(line, " "), "::") {
		line = strings.Replace(line, ":", `\x3a`, 1)
	}
	_, t.err = io.WriteString(t.out, strings.TrimRight(line, " ")+"\n")
}

// Color is the parameter of an ANSI escape sequence.
type Color string

// Plain leaves text as it is. The others take effect only where the terminal allows color.
const (
	Plain  Color = ""
	Bold   Color = "1"
	Red    Color = "1;31"
	Green  Color = "32"
	Yellow Color = "33"
)

// Paint colors text that has been escaped, if the terminal allows color.
func (t *Terminal) Paint(color Color, text string) string {
	if !t.color || color == Plain {
		return text
	}
	return "\x1b[" + string(color) + "m" + text + "\x1b[0m"
}

// Say prints a sentence, wrapped between words.
func (t *Terminal) Say(format string, args ...any) {
	t.Paragraph(0, Plain, fmt.Sprintf(format, args...))
}

// Paragraph escapes text, and prints it indented and wrapped between words. Every
// line after the first is indented by two more columns.
func (t *Terminal) Paragraph(indent int, color Color, text string) {
	words := strings.Split(Escape(text), " ")
	margin := strings.Repeat(" ", indent)
	line := words[0]
	for _, word := range words[1:] {
		longer := line + " " + word
		if t.wide || len(margin)+twwidth.Width(longer) <= t.width {
			line = longer
			continue
		}
		t.WriteLine(margin + t.Paint(color, line))
		margin = strings.Repeat(" ", indent+2)
		line = word
	}
	t.WriteLine(margin + t.Paint(color, line))
}

// Limit returns how many of total things to show: all with -o wide, and otherwise no more than limit.
func (t *Terminal) Limit(total, limit int) int {
	if t.wide {
		return total
	}
	return min(total, limit)
}

// More says how many things were left out, if any were, and how to see them.
func (t *Terminal) More(indent, omitted int, noun string) {
	if omitted > 0 {
		t.Paragraph(indent, Plain, "... and "+plural.Count(omitted, "more "+noun)+". See all with -o wide.")
	}
}

// Names lists as many names as fit in about room columns, and counts the rest. It lists at least one.
func (t *Terminal) Names(names []string, room int) string {
	room -= len(" and 1000 more")
	fitting := 0
	for _, name := range names {
		if fitting > 0 && len(name) >= room {
			break
		}
		room -= len(name) + len(", ")
		fitting++
	}
	return plural.Some(names, t.Limit(len(names), fitting))
}
