package symbolic

import (
	"regexp"
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// A comparison of two unknown strings is opaque, but it cannot be true unless one has the shape of the
// other. A key that starts with team + '.example.com/' matches the pattern of a label's value, followed by
// that constant. This much is a regular language, and the solver can reason about it.

// shape says that a string is made of some parts, if its pattern matches.
type shape struct {
	whole *Term
	// unknowns holds the part that each group of the pattern stands for.
	unknowns []*Term
	pattern  string
}

// hasShape says where whole could contain model, whatever the unknown parts of model are. The anchors go
// before and after the pattern.
func (e *Evaluator) hasShape(whole, model *Term, startAnchor, endAnchor string) logic.Formula {
	isFollowed := hasOneUnknown(whole) || whole.kind == kindConstant
	hasConstant := slices.ContainsFunc(partsOf(model), func(part *Term) bool { return part.kind == kindConstant })
	const mostParts = 100
	if !isFollowed || len(partsOf(model)) > mostParts || model.kind == kindConstant || !hasConstant && whole.kind != kindConstant {
		return logic.True
	}

	s := shape{whole: whole, pattern: startAnchor}
	for _, part := range partsOf(model) {
		if text, isConstant := part.text(); isConstant {
			s.pattern += regexp.QuoteMeta(text)
			continue
		}
		s.pattern += `(?P<part>` + e.domains.patternOf(part.variable) + `)`
		s.unknowns = append(s.unknowns, part)
	}
	s.pattern += endAnchor
	f := e.matches(whole, s.pattern)
	if f != logic.True && f != logic.False {
		e.shapes[f] = s
	}
	return f
}

// wholeOperation gives one unknown string for one that is joined from several, so that patterns can be tested on it.
const wholeOperation = "whole"

// shapeAxioms say that each such string has the shape of its parts.
func (e *Evaluator) shapeAxioms(atoms []logic.Formula) []logic.Formula {
	var axioms []logic.Formula
	for _, atom := range atoms {
		for _, variable := range e.graph.VariablesOf(atom) {
			if t := e.termOfVariable[variable]; t.isResultOf(wholeOperation) {
				axioms = append(axioms, e.hasShape(t, t.args[0], `\A`, `\z`))
			}
		}
	}
	return axioms
}

// TakeApart makes true the opaque comparisons between strings that a model takes to be true, by
// reading the unknown parts of one string out of the other.
func (g *Guess) TakeApart(model *logic.Model) { g.takeApart(model, "") }

// TakeApartEarly does the same, with the first parts as short as they can be.
func (g *Guess) TakeApartEarly(model *logic.Model) { g.takeApart(model, "(?U)") }

func (g *Guess) takeApart(model *logic.Model, flags string) {
	for _, literal := range model.Literals {
		s, isShape := g.evaluator.shapes[literal]
		if !isShape {
			continue
		}
		pattern, err := regexp.Compile(flags + s.pattern)
		if err != nil {
			continue
		}
		unknowns := s.unknowns
		for i, text := range pattern.FindStringSubmatch(g.Text(s.whole)) {
			if pattern.SubexpNames()[i] != "" {
				g.SetText(unknowns[0], text)
				unknowns = unknowns[1:]
			}
		}
	}
}
