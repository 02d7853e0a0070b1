package symbolic

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// Choice is the term that an expression gives for some inputs.
type Choice struct {
	When logic.Formula
	Term *Term
}

// Lookup says for which inputs a value looks up one attribute of the node.
type Lookup struct {
	When    logic.Formula
	Subject *Subject
}

// value is what a part of an expression gives. For each input, either it fails or exactly one choice holds.
type value struct {
	fails   logic.Formula
	choices []Choice
	reads
}

// reads is how a part of a value's expression reaches the node. The look-ups are evaluated as if
// no deny stood in their way. That is enough, since the first one that a deny stops withholds the value.
type reads struct {
	lookups []Lookup
	// whole is the sources that opaque terms read, and isScreened says where a deny stops one of them.
	whole      sourceSet
	isScreened logic.Formula
}

// branch is the value that an expression has for some inputs.
type branch struct {
	when logic.Formula
	value
}

var failure = value{fails: logic.True}

// just returns the value that is always t. An opaque bool or optional is split into its cases.
func (e *Evaluator) just(t *Term) value {
	switch {
	case t.kind == kindOpaque && t.is(types.BoolKind):
		return e.boolean(e.flag("is true", t))
	case t.kind == kindOpaque && isOptionalType(t.celType):
		content := e.opaque("content", t.celType.Parameters()[0], t)
		return e.either(e.flag("has content", t), e.wrapped(e.just(content)), e.just(e.optional()))
	default:
		return value{choices: []Choice{{When: logic.True, Term: t}}}
	}
}

// wrapped puts each choice of v into an optional.
func (e *Evaluator) wrapped(v value) value {
	return e.each(v, func(t *Term) value { return e.just(e.optional(t)) })
}

// boolean returns the bool that is true where f is.
func (e *Evaluator) boolean(f logic.Formula) value { return e.threeValued(f, logic.False) }

// threeValued returns a bool that may fail. It is never both true and failing.
func (e *Evaluator) threeValued(isTrue, fails logic.Formula) value {
	choices := []Choice{{When: isTrue, Term: e.trueTerm}, {When: e.graph.And(isTrue.Not(), fails.Not()), Term: e.falseTerm}}
	return value{fails: fails, choices: slices.DeleteFunc(choices, func(c Choice) bool { return c.When == logic.False })}
}

// truthOf takes a value as a condition, which fails where the value is no bool.
func (e *Evaluator) truthOf(v value) Truth {
	var isTrue []logic.Formula
	fails := []logic.Formula{v.fails}
	for _, choice := range v.choices {
		switch t := choice.Term; {
		case t == e.trueTerm:
			isTrue = append(isTrue, choice.When)
		case t == e.falseTerm:
		case t.is(types.DynKind):
			isBool := e.flag("is bool", t)
			isTrue = append(isTrue, e.graph.And(choice.When, isBool, e.flag("is true", t)))
			fails = append(fails, e.graph.And(choice.When, isBool.Not()))
		default:
			fails = append(fails, choice.When)
		}
	}
	return Truth{IsTrue: e.graph.Or(isTrue...), Fails: e.graph.Or(fails...)}
}

// asBool gives a value whose only choices are true and false.
func (e *Evaluator) asBool(v value) value {
	truth := e.truthOf(v)
	result := e.threeValued(truth.IsTrue, truth.Fails)
	result.reads = v.reads
	return result
}

func (e *Evaluator) isFalse(t Truth) logic.Formula { return e.graph.And(t.IsTrue.Not(), t.Fails.Not()) }

// either returns a where the condition is true, and b elsewhere.
func (e *Evaluator) either(condition logic.Formula, a, b value) value {
	return e.merge([]branch{{when: condition, value: a}, {when: condition.Not(), value: b}})
}

// merge joins branches of which exactly one holds for each input.
func (e *Evaluator) merge(branches []branch) value {
	branches = slices.DeleteFunc(branches, func(b branch) bool { return b.when == logic.False })
	if len(branches) == 1 {
		return branches[0].value
	}

	var merged value
	var fails []logic.Formula
	conditionsOf := map[*Term][]logic.Formula{}
	for _, b := range branches {
		fails = append(fails, e.graph.And(b.when, b.fails))
		merged.reads = e.addReads(merged.reads, b.when, b.reads)
		for _, choice := range b.choices {
			when := e.graph.And(b.when, choice.When)
			if when == logic.False {
				continue
			}
			if conditionsOf[choice.Term] == nil {
				merged.choices = append(merged.choices, Choice{Term: choice.Term})
			}
			conditionsOf[choice.Term] = append(conditionsOf[choice.Term], when)
		}
	}
	merged.fails = e.graph.Or(fails...)
	for i, choice := range merged.choices {
		merged.choices[i].When = e.graph.Or(conditionsOf[choice.Term]...)
	}
	if len(merged.choices) == 1 {
		merged.choices[0].When = merged.fails.Not()
	}
	return merged
}

// addReads returns earlier with more reads, which are made only under a condition.
func (e *Evaluator) addReads(earlier reads, when logic.Formula, more reads) reads {
	if when == logic.False || more.lookups == nil && more.whole == 0 {
		return earlier
	}
	e.graph.Steps.Spend(len(earlier.lookups) * (1 + len(more.lookups)))
	sum := reads{
		lookups:    slices.Clone(earlier.lookups),
		whole:      earlier.whole | more.whole,
		isScreened: e.graph.Or(earlier.isScreened, e.graph.And(when, more.isScreened)),
	}
	for _, lookup := range more.lookups {
		lookup.When = e.graph.And(when, lookup.When)
		i := slices.IndexFunc(sum.lookups, func(other Lookup) bool { return other.Subject == lookup.Subject })
		if i < 0 {
			sum.lookups = append(sum.lookups, lookup)
		} else {
			sum.lookups[i].When = e.graph.Or(sum.lookups[i].When, lookup.When)
		}
	}
	return sum
}

// each goes on from every choice of v, and fails where v does.
func (e *Evaluator) each(v value, next func(*Term) value) value {
	branches := []branch{{when: v.fails, value: failure}}
	for _, choice := range v.choices {
		if e.hasGivenUp() {
			return failure
		}
		branches = append(branches, branch{when: choice.When, value: next(choice.Term)})
	}
	result := e.merge(branches)
	result.reads = e.addReads(v.reads, logic.True, result.reads)
	return result
}

// mostCombinations bounds the choices that one operation is applied to.
const mostCombinations = 256

// combine applies an operation to every combination of its operands' choices. It fails where an
// operand does. It leaves the operands' reads to the caller, who knows when each is evaluated.
func (e *Evaluator) combine(operands []value, operation func([]*Term) value) value {
	operands = slices.Clone(operands)
	for countCombinations(operands) > mostCombinations {
		largest := 0
		for i, operand := range operands {
			if len(operand.choices) >= len(operands[largest].choices) {
				largest = i
			}
		}
		operands[largest] = e.collapse(operands[largest])
	}

	terms := make([]*Term, len(operands))
	var from func(i int) value
	from = func(i int) value {
		if i == len(operands) {
			return operation(slices.Clone(terms))
		}
		return e.each(value{fails: operands[i].fails, choices: operands[i].choices}, func(t *Term) value {
			terms[i] = t
			return from(i + 1)
		})
	}
	return from(0)
}

func countCombinations(operands []value) int {
	count := 1
	for _, operand := range operands {
		count = min(count*max(1, len(operand.choices)), mostCombinations+1)
	}
	return count
}

// collapse replaces the choices of v by one opaque term.
func (e *Evaluator) collapse(v value) value {
	celType := v.choices[0].Term.celType
	var terms []*Term
	for _, choice := range v.choices {
		terms = append(terms, choice.Term)
		if !choice.Term.celType.IsExactType(celType) {
			celType = types.DynType
		}
	}
	t := e.opaque("one of", celType, append(terms, e.summary(value{choices: v.choices}))...)
	return value{fails: v.fails, choices: []Choice{{When: v.fails.Not(), Term: t}}}
}

// describe returns a text that only values with the same meaning share.
func (e *Evaluator) describe(v value) string {
	var text strings.Builder
	fmt.Fprintf(&text, "(%d %d %d", e.firstLike(v.fails), v.whole, v.isScreened)
	for _, choice := range slices.SortedFunc(slices.Values(v.choices), func(a, b Choice) int { return cmp.Compare(a.Term.id, b.Term.id) }) {
		fmt.Fprintf(&text, " %d:%d", e.firstLike(choice.When), choice.Term.id)
	}
	for _, lookup := range v.lookups {
		fmt.Fprintf(&text, " %d>%d", lookup.When, lookup.Subject.object.id)
	}
	return text.String() + ")"
}
