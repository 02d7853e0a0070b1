package regular

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// alphabet numbers the classes of runes that one machine cannot tell apart. It is filled in as
// runes are met.
type alphabet struct {
	// classOfASCII holds each class plus one, so that zero means "not yet known".
	classOfASCII     [utf8.RuneSelf]int
	classOfOther     map[rune]int
	classOfSignature map[string]int
}

func (m *machine) classOf(r rune) int {
	if r < utf8.RuneSelf {
		if m.classOfASCII[r] == 0 {
			m.classOfASCII[r] = 1 + m.classify(r)
		}
		return m.classOfASCII[r] - 1
	}
	class, ok := m.classOfOther[r]
	if !ok {
		class = m.classify(r)
		m.classOfOther[r] = class
	}
	return class
}

// classify finds the class of a rune from its signature, which says what each instruction makes of it.
func (m *machine) classify(r rune) int {
	signature := utf8.AppendRune(nil, m.contextOf(r))
	for pc := range m.program.Inst {
		if consumes(&m.program.Inst[pc], r) {
			signature = append(signature, byte(pc), byte(pc>>8), byte(pc>>16))
		}
	}
	class, ok := m.classOfSignature[string(signature)]
	if !ok {
		class = len(m.classOfSignature)
		m.classOfSignature[string(signature)] = class
	}
	return class
}

// contextOf returns one rune for all those that make the same word and line boundaries.
func (m *machine) contextOf(r rune) rune {
	switch {
	case m.readsContext && r == '\n':
		return '\n'
	case m.readsContext && syntax.IsWordChar(r):
		return 'a'
	default:
		return ' '
	}
}

func readsRune(instruction *syntax.Inst) bool {
	switch instruction.Op {
	case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
		return true
	default:
		return false
	}
}

func consumes(instruction *syntax.Inst, r rune) bool {
	switch instruction.Op {
	case syntax.InstRune:
		return instruction.MatchRune(r)
	case syntax.InstRune1:
		return r == instruction.Rune[0]
	case syntax.InstRuneAny:
		return true
	case syntax.InstRuneAnyNotNL:
		return r != '\n'
	default:
		return false
	}
}

// boundaries returns the runes beyond ASCII at which some instruction changes its answer.
func (m *machine) boundaries() []rune {
	var found []rune
	for _, instruction := range m.program.Inst {
		if len(instruction.Rune) == 1 {
			// A single rune may stand for its other cases too.
			first := instruction.Rune[0]
			found = append(found, first, first+1)
			for r := unicode.SimpleFold(first); r != first; r = unicode.SimpleFold(r) {
				found = append(found, r, r+1)
			}
			continue
		}
		for i := 0; i+1 < len(instruction.Rune); i += 2 {
			found = append(found, instruction.Rune[i], instruction.Rune[i+1]+1)
		}
	}
	return slices.DeleteFunc(found, func(r rune) bool { return r < utf8.RuneSelf || !utf8.ValidRune(r) })
}

// readableFirst holds the runes that make the best examples, best first.
const readableFirst = "abcdefghijklmnopqrstuvwxyz1234567890-._/ABCDEFGHIJKLMNOPQRSTUVWXYZ:,=+ é"

// candidateRunes returns at least one rune of each class of each machine, best first.
func candidateRunes(machines []*machine) []rune {
	runes := []rune(readableFirst)
	for r := rune(utf8.RuneSelf - 1); r >= 0; r-- {
		runes = append(runes, r)
	}
	// The surrogates are no runes, so a range that starts among them starts after them.
	const afterSurrogates = 0xE000
	beyondASCII := []rune{utf8.RuneSelf, afterSurrogates}
	for _, m := range machines {
		beyondASCII = append(beyondASCII, m.boundaries()...)
	}
	slices.Sort(beyondASCII)
	return append(runes, slices.Compact(beyondASCII)...)
}
