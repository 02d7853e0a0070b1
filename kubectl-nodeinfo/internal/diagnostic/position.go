package diagnostic

import (
	"cmp"
	"fmt"
)

// Position is a place in a file. Line and Column count from 1, Column in runes.
// They are zero where there is only a name, as for an object in a cluster.
type Position struct {
	File         string
	Line, Column int
}

// String returns FILE:LINE:COLUMN, or only the file if there is no line.
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Compare orders positions by file, then by line, and then by column.
func (p Position) Compare(other Position) int {
	return cmp.Or(cmp.Compare(p.File, other.File), cmp.Compare(p.Line, other.Line), cmp.Compare(p.Column, other.Column))
}

// MarshalText makes a position one string in JSON.
func (p Position) MarshalText() ([]byte, error) { return []byte(p.String()), nil }
