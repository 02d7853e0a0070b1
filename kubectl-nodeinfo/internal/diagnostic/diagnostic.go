package diagnostic

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// Position is a place in a file. Line and Column count from 1, Column in runes.
// They are zero where there is only a name, as for an object in a cluster.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Compare orders positions by file, and then as they are read.
func (p Position) Compare(q Position) int {
	return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line), cmp.Compare(p.Column, q.Column))
}

// MarshalText makes a position one string in JSON.
func (p Position) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// Diagnostic is a problem in an input.
type Diagnostic struct {
	Position Position `json:"position,omitzero"`
	Warning  bool     `json:"warning"`
	Message  string   `json:"message"`
	Hint     string   `json:"hint,omitempty"`
	// Excerpt is the text around the problem. It is zero if there is none to show.
	Excerpt Excerpt `json:"-"`
}

// Excerpt is a line of source, cut around the part to underline.
type Excerpt struct{ Before, Marked, After string }

// ExcerptOf marks length runes of line from column, and keeps a screen's width of it.
func ExcerptOf(line string, column, length int) Excerpt {
	const margin = 56
	runes := []rune(line)
	from := min(max(column-1, 0), len(runes))
	for from > 0 && (runes[0] == ' ' || runes[0] == '\t') {
		runes, from = runes[1:], from-1
	}
	to := min(from+min(length, margin), len(runes))
	e := Excerpt{
		Before: string(runes[max(0, from-margin):from]), Marked: string(runes[from:to]), After: string(runes[to:min(to+margin, len(runes))]),
	}
	if from > margin {
		e.Before = "..." + e.Before
	}
	if to+margin < len(runes) {
		e.After += "..."
	}
	return e
}

// List is an error that holds every problem found.
type List []Diagnostic

func (all List) Error() string {
	lines := make([]string, len(all))
	for i, d := range all {
		lines[i] = d.Position.String() + ": " + d.Message
	}
	return strings.Join(lines, "\n")
}

// HasErrors reports whether any is more than a warning.
func (all List) HasErrors() bool {
	return slices.ContainsFunc(all, func(d Diagnostic) bool { return !d.Warning })
}

// Err returns all as an error, or nil if they are only warnings.
func (all List) Err() error {
	if all.HasErrors() {
		return all
	}
	return nil
}

// Sorted returns them in order of position, without repeats.
func (all List) Sorted() List {
	return slices.Compact(slices.SortedStableFunc(slices.Values(all), func(a, b Diagnostic) int { return a.Position.Compare(b.Position) }))
}

// FileError describes a failure to open or write path.
func FileError(path string, err error) Diagnostic {
	d := Diagnostic{Position: Position{File: path}, Message: err.Error()}
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		d.Message = pathErr.Err.Error()
	}
	if strings.Contains(path, "://") {
		d.Hint = "addresses are not fetched: download the file, or pipe it to -f -"
	}
	return d
}

// Join merges errors, so that all the problems in the files show at once.
func Join(errs ...error) error {
	var all List
	for _, err := range errs {
		var found List
		if errors.As(err, &found) {
			all = append(all, found...)
		} else if err != nil {
			return err
		}
	}
	return all.Err()
}

// WithHint returns an error that has no position, with its hint, if any, after a colon.
func WithHint(message, hint string) error {
	if hint != "" {
		message += ": " + hint
	}
	return errors.New(message)
}
