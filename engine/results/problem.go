package results

import (
	"slices"
	"strconv"
	"strings"
)

// Path leads from the root of an object to a field. List indexes are decimal.
type Path []string

// String writes the path as Kubernetes does: spec.allow[0].expression.
func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		switch {
		case strings.ContainsFunc(step, func(r rune) bool { return !strconv.IsPrint(r) }):
			text.WriteString("[" + strconv.Quote(step) + "]")
		case isIndex(step) || strings.ContainsAny(step, "./"):
			text.WriteString("[" + step + "]")
		case i > 0:
			text.WriteString("." + step)
		default:
			text.WriteString(step)
		}
	}
	return text.String()
}

func isIndex(step string) bool {
	_, err := strconv.Atoi(step)
	return err == nil
}

// Field returns a new path that leads on from parent through the named fields.
func Field(parent Path, names ...string) Path { return slices.Concat(parent, names) }

// Item returns a new path to one item of the list field in parent.
func Item(parent Path, field string, index int) Path {
	return Field(parent, field, strconv.Itoa(index))
}

// Problem is a fault in a policy or a pod.
type Problem struct {
	Path Path
	// Offset and Length mark the fault within the field's text, in runes.
	// Length is zero when the whole field is meant.
	Offset, Length int
	Message        string
	// Hint says how to fix the fault. It may be empty.
	Hint string
	// Warning marks a likely mistake that is no reason to refuse the object.
	Warning bool
}

// String writes the problem on one line.
func (p Problem) String() string {
	text := p.Message
	if len(p.Path) > 0 {
		text = p.Path.String() + ": " + text
	}
	if p.Hint != "" {
		text += " (" + p.Hint + ")"
	}
	return text
}

// FirstError returns the first problem that is more than a warning.
func FirstError(problems []Problem) (Problem, bool) {
	for _, p := range problems {
		if !p.Warning {
			return p, true
		}
	}
	return Problem{}, false
}

// HasErrors reports whether any problem is more than a warning.
func HasErrors(problems []Problem) bool {
	_, found := FirstError(problems)
	return found
}
