package symbolic

import (
	"fmt"
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// lengths is the most runes in the key and in the text of an attribute.
type lengths struct{ key, text int }

// validLengths returns those that the API server accepts in a source.
func validLengths(source string) lengths {
	return lengths{key: expr.LongestKey(source), text: expr.LongestText(source)}
}

// deliverableLengths returns those of an attribute that a pod can get, by its name or as a member of *.
func deliverableLengths(source string) lengths {
	valid := validLengths(source)
	return lengths{key: min(valid.key, attribute.MaxSize), text: min(valid.text, attribute.MaxSize)}
}

// Cover makes [Evaluator.AnyLookup] stand, from now on, for all that a definition can reach, however long.
func (e *Evaluator) Cover(definition *expr.Expression) {
	if definition.Err() == nil && !e.costs.isCovered[definition] {
		e.costs.isCovered[definition] = true
		e.costs.unmeasured = append(e.costs.unmeasured, definition)
	}
}

// lookupLengths returns those of an attribute that is either delivered, or reached by a definition that is covered.
func (e *Evaluator) lookupLengths(source string) lengths {
	for ; len(e.costs.unmeasured) > 0; e.costs.unmeasured = e.costs.unmeasured[1:] {
		if e.graph.Steps.IsSpent() {
			return lengths{key: expr.Unbounded, text: expr.Unbounded}
		}
		e.measureReach(e.costs.unmeasured[0])
	}
	deliverable, reached := deliverableLengths(source), e.costs.reached[source]
	return lengths{key: max(deliverable.key, reached.key), text: max(deliverable.text, reached.text)}
}

func (e *Evaluator) measureReach(definition *expr.Expression) {
	for _, part := range definition.Dependencies().Node {
		source, longestKey := part.Source(), len(part.Key)
		if source == "" {
			continue
		}
		if !part.IsKeyed {
			longestKey = max(expr.LongestKey(source), e.estimate(e.programOf(definition), lengths{}, e.longestText).LongestKey)
		}
		e.costs.reached[source] = lengths{key: max(e.costs.reached[source].key, longestKey), text: expr.LongestText(source)}
	}
}

// within records that a subject stands only for attributes of some lengths.
func (e *Evaluator) within(most lengths, subject *Subject) *Subject {
	e.costs.lengthsOf[subject] = most
	return subject
}

// lengthsOf returns those of a subject, which may be nil. A value is asked about only for the sake of delivering it.
func (e *Evaluator) lengthsOf(subject *Subject) lengths {
	if subject == nil {
		return lengths{}
	}
	if most, ok := e.costs.lengthsOf[subject]; ok {
		return most
	}
	most := lengths{key: e.longest(subject.Key)}
	for _, choice := range subject.text.choices {
		most.text = max(most.text, e.longest(choice.Term))
	}
	if subject.Entry == nil {
		return lengths{key: min(most.key, attribute.MaxSize), text: min(most.text, attribute.MaxSize)}
	}
	return most
}

// longest returns the most runes that a string can have.
func (e *Evaluator) longest(t *Term) int {
	const longestName = 253
	sum := 0
	for _, part := range partsOf(t) {
		part = withoutCase(part)
		text, isConstant := part.text()
		switch entry := e.entryOfText[part]; {
		case isConstant:
			sum += len(text)
		case entry != nil:
			sum += expr.LongestText(entry.Map.Source)
		case part == e.namespaceName || part == e.nodeName:
			sum += longestName
		default:
			sum += expr.Unbounded
		}
		sum = min(sum, expr.Unbounded)
	}
	return sum
}

// longestText returns the most runes that a map can have under a key.
func (e *Evaluator) longestText(ofNamespace bool, source, key string) int {
	if text, _, isKnown := e.known.lookUp(Map{OfNamespace: ofNamespace, Source: source}, key); isKnown {
		return len(text)
	}
	return expr.LongestText(source)
}

// LongRunes is the length from which a text is long. A rule that is cheap on short texts runs out of cost only on
// long ones, and that much the solver can follow. The real threshold would take it an automaton of thousands of states.
const LongRunes = 128

const shortRunes = 4 * LongRunes

// isHuge is a flag that says where a string has more than shortRunes, which the solver could not count.
func (e *Evaluator) isHuge(t *Term) logic.Formula { return e.flag("is huge", t) }

// shortener takes strings to be short, and gathers where one of them is not.
type shortener struct {
	*Evaluator
	isLong []logic.Formula
}

// shorten returns the most runes in a string, given that none that was shortened is long.
func (s *shortener) shorten(t *Term, isPresent logic.Formula, most int) int {
	if most <= shortRunes || t.variable == nil {
		return most
	}
	long := s.graph.Languages.MustMatch(fmt.Sprintf(`\A(?s:.){%d}`, LongRunes))
	s.isLong = append(s.isLong, s.graph.And(isPresent, s.graph.In(t.variable, long), s.isHuge(t)))
	return shortRunes
}

func (s *shortener) shortenText(ofNamespace bool, source, key string) int {
	entry := s.entry(Map{OfNamespace: ofNamespace, Source: source}, s.stringTerm(key))
	return s.shorten(entry.Text, entry.IsPresent, s.longestText(ofNamespace, source, key))
}

// needsLongInput is true wherever an evaluation runs out of cost. If it cannot on short inputs, it says that one is long.
func (e *Evaluator) needsLongInput(key runKey) logic.Formula {
	s := &shortener{Evaluator: e}
	full := e.lengthsOf(key.subject)
	short := lengths{key: full.key}
	isCheap := func() bool {
		return e.estimate(key.program, short, s.shortenText).Total(key.program.tree.Expr()) <= expr.CostLimit
	}
	if key.subject != nil {
		for _, choice := range key.subject.text.choices {
			short.text = max(short.text, s.shorten(choice.Term, choice.When, min(full.text, e.longest(choice.Term))))
		}
	}
	// A long key makes an odd example, so it comes in only if it must.
	if key.subject != nil && !isCheap() {
		short.key = s.shorten(key.subject.Key, logic.True, full.key)
	}
	if !isCheap() {
		return logic.True
	}
	return e.graph.Or(s.isLong...)
}

// needsMoreThan is false only where a definition cannot run out of cost unless its text has an input that is too long to deliver.
func (e *Evaluator) needsMoreThan(texts []Choice, key runKey) logic.Formula {
	var isLeftOut []logic.Formula
	estimate := e.estimate(key.program, lengths{}, func(ofNamespace bool, source, name string) int {
		most := e.longestText(ofNamespace, source, name)
		if most > attribute.MaxSize {
			entry := e.entry(Map{OfNamespace: ofNamespace, Source: source}, e.stringTerm(name))
			isInText := e.choicesOf(value{choices: texts}, func(text *Term) bool { return isNoShorter(text, entry.Text) })
			isLeftOut = append(isLeftOut, e.graph.And(entry.IsPresent, isInText.Not()))
		}
		return min(most, attribute.MaxSize)
	})
	if estimate.Total(key.program.tree.Expr()) > expr.CostLimit {
		return logic.True
	}
	return e.graph.Or(isLeftOut...)
}

// isNoShorter reports whether a string plainly has all the bytes of an input, or as many.
func isNoShorter(t, input *Term) bool {
	return slices.ContainsFunc(partsOf(t), func(part *Term) bool {
		args, isReplaced := withoutCase(part).calledOn("replace")
		if !isReplaced {
			return withoutCase(part) == input
		}
		old, isConstant := args[1].text()
		replacement, _ := args[2].text()
		return isConstant && len(replacement) >= len(old) && isNoShorter(args[0], input)
	})
}

func (e *Evaluator) estimate(p *program, attr lengths, text func(ofNamespace bool, source, key string) int) *expr.Estimate {
	return e.estimateWithin(p, expr.Lengths{AttrKey: attr.key, AttrText: attr.text, Text: text})
}

func (e *Evaluator) estimateWithin(p *program, most expr.Lengths) *expr.Estimate {
	if e.costs.estimators[p] == nil {
		e.costs.estimators[p] = expr.NewEstimator(p.tree, p.isTyped)
	}
	const stepsPerPart = 4
	e.graph.Steps.Spend(stepsPerPart * e.costs.estimators[p].Parts())
	return e.costs.estimators[p].Estimate(most)
}
