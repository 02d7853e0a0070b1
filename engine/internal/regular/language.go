// Package regular reasons about regular languages, which are the sets of strings that regular
// expressions describe. It finds a string that is in some languages and outside others, or shows
// that there is none. Strings are valid UTF-8.
package regular

import (
	"regexp"
	"strings"

	"nodeinfo.dev/nodeinfo/engine/internal/budget"
)

// Case is a change to the ASCII letters of a string, as CEL's lowerAscii and upperAscii make.
type Case uint8

// Other letters are never changed.
const (
	SameCase Case = iota
	LowerCase
	UpperCase
)

func (c Case) ofRune(r rune) rune {
	switch {
	case c == LowerCase && 'A' <= r && r <= 'Z':
		return r + 'a' - 'A'
	case c == UpperCase && 'a' <= r && r <= 'z':
		return r + 'A' - 'a'
	default:
		return r
	}
}

// Apply returns text with its case changed.
func (c Case) Apply(text string) string { return strings.Map(c.ofRune, text) }

// Frame makes a longer text out of a string: Prefix, the string in some Case, and Suffix.
type Frame struct {
	Prefix string
	Case   Case
	Suffix string
}

// Language is a set of strings. Languages that one [Catalog] made in the same way are the same pointer.
type Language struct {
	catalog *Catalog
	definition
}

// definition is either one word, or a machine that is run on each string within a frame.
type definition struct {
	word   string
	isWord bool

	machine *machine
	// start is the machine's state after the frame's prefix.
	start      *state
	letterCase Case
	suffix     string
}

// Catalog makes languages, and keeps their machines. It is not safe for concurrent use.
type Catalog struct {
	machines  map[string]*machine
	languages map[definition]*Language
	// tooHard holds the searches that were given up after long work, so that none is made twice.
	tooHard [][]Constraint
}

// NewCatalog returns an empty catalog.
func NewCatalog() *Catalog {
	return &Catalog{machines: map[string]*machine{}, languages: map[definition]*Language{}}
}

// HasGivenUp reports whether some search was too hard.
func (c *Catalog) HasGivenUp() bool { return len(c.tooHard) > 0 }

// Word returns the language that holds one string.
func (c *Catalog) Word(word string) *Language { return c.define(definition{word: word, isWord: true}) }

// Matching returns the strings in which, once they are framed, the pattern finds a match.
func (c *Catalog) Matching(pattern string, frame Frame, steps *budget.Steps) (*Language, error) {
	m, ok := c.machines[pattern]
	if !ok {
		var err error
		m, err = newMachine(pattern)
		if err != nil {
			return nil, err
		}
		steps.Spend(len(m.program.Inst))
		c.machines[pattern] = m
	}
	start := m.run(m.start, frame.Prefix, steps)
	return c.define(definition{machine: m, start: start, letterCase: frame.Case, suffix: frame.Suffix}), nil
}

// MustMatch is [Catalog.Matching] with no frame, for a pattern that is known to be valid.
func (c *Catalog) MustMatch(pattern string) *Language {
	language, err := c.Matching(pattern, Frame{}, budget.Of(0))
	if err != nil {
		panic(err)
	}
	return language
}

func (c *Catalog) define(d definition) *Language {
	if c.languages[d] == nil {
		c.languages[d] = &Language{catalog: c, definition: d}
	}
	return c.languages[d]
}

// Exactly returns the pattern that matches one text.
func Exactly(text string) string { return `\A` + regexp.QuoteMeta(text) + `\z` }

// Word returns the only string of a language that [Catalog.Word] made.
func (l *Language) Word() (word string, isWord bool) { return l.word, l.isWord }

// IsPlainlyAll reports whether the frame's prefix already has a match, so that every string is in the language.
func (l *Language) IsPlainlyAll() bool { return !l.isWord && l.start == l.machine.matched }

// IsPlainlyEmpty reports whether the frame's prefix already rules out a match.
func (l *Language) IsPlainlyEmpty() bool { return !l.isWord && l.start == l.machine.dead }

// Contains reports whether text is in the language.
func (l *Language) Contains(text string, steps *budget.Steps) bool {
	if l.isWord {
		return text == l.word
	}
	return l.acceptsAfter(l.machine.run(l.start, l.letterCase.Apply(text), steps), steps)
}

// acceptsAfter reports whether a string that has led to state s is in the language.
func (l *Language) acceptsAfter(s *state, steps *budget.Steps) bool {
	return l.machine.accepts(l.machine.run(s, l.suffix, steps))
}

// withMachine returns the same set of strings, in a form that has a machine.
func (l *Language) withMachine() *Language {
	if l.isWord {
		return l.catalog.MustMatch(Exactly(l.word))
	}
	return l
}
