package symbolic

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"nodeinfo.dev/nodeinfo/engine/internal/budget"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/fixture"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

var phraseCount = flag.Int("phrases", 300, "how many expressions from CEL's declarations to compare with the real evaluator")

// observation is a term that stands for a real value, if some condition holds.
type observation struct {
	when  logic.Formula
	term  *Term
	value ref.Val
}

// observer says that several expressions give what they really do, all at once. One expression alone could put
// a wrong result down to an opaque part. With its parts observed too, it cannot.
type observer struct {
	trial
	facts        []logic.Formula
	observations []observation
}

// observe adds an expression, and returns its error.
func (o *observer) observe(query *expr.Expression) error {
	actual, err := query.Evaluate(o.input)
	if expr.IsOutOfCost(err) {
		return err
	}
	var subject *Subject
	if query.ReadsAttr() {
		subject = o.Attribute(o.input.Attribute)
	}
	v := o.evaluate(query, subject, noView)
	isPanic := err != nil && strings.Contains(err.Error(), "internal error")
	o.facts = append(o.facts, o.graph.Same(v.fails, logic.Constant(err != nil)), logic.Constant(!isPanic))
	for _, choice := range v.choices {
		if err == nil {
			o.match(choice.When, choice.Term, actual)
		}
	}
	return err
}

// match says that where a condition holds, a term stands for a value.
func (o *observer) match(when logic.Formula, term *Term, actual ref.Val) {
	require := func(f logic.Formula) { o.facts = append(o.facts, o.graph.Implies(when, f)) }
	items := fixture.Items(actual)
	switch {
	case term.kind == kindObject || term.kind == kindInputMap:
		require(logic.Constant(actual.Type().(*types.Type).Kind() == term.celType.Kind()))
	case !fixture.HasType(actual, term.celType):
		require(logic.False)
	case term.constant != nil:
		require(logic.Constant(fixture.AreIdentical(term.constant, actual)))
	case term.isString():
		require(o.is(term, string(actual.(types.String))))
	case term.kind == kindOpaque:
		o.observations = append(o.observations, observation{when: when, term: term, value: actual})
	case term.kind == kindMap && len(items) == len(term.args)/2:
		for pair := range slices.Chunk(term.args, 2) {
			o.match(when, pair[1], actual.(traits.Mapper).Get(pair[0].constant))
		}
	case term.kind != kindMap && len(items) == len(term.args):
		for i, item := range items {
			o.match(when, term.args[i], item)
		}
	default:
		require(logic.False)
	}
}

// happened adds that an opaque term has one value, and is within the bounds that this value is.
func (o *observer) happened() logic.Formula {
	facts := o.facts
	for i, seen := range o.observations {
		for _, earlier := range o.observations[:i] {
			if earlier.term == seen.term && !fixture.AreIdentical(earlier.value, seen.value) {
				facts = append(facts, o.graph.And(earlier.when, seen.when).Not())
			}
		}
		for isWithin, b := range o.bounds {
			if number, isDouble := seen.value.(types.Double); b.term == seen.term && isDouble && math.IsNaN(float64(number)) {
				facts = append(facts, o.graph.Implies(seen.when, o.isNaN(b.term)))
			} else if b.term == seen.term {
				actual := bound{limit: &Term{constant: seen.value}, isInclusive: true}
				facts = append(facts, o.graph.Implies(seen.when, o.graph.Same(isWithin, logic.Constant(compareBounds(actual, b) <= 0))))
			}
		}
	}
	return o.graph.And(facts...)
}

// comparePhrase holds the formulas of a phrase and of its parts to some inputs, both as a condition sees the node
// and as a value does. It returns nil if the phrase does not compile.
func comparePhrase(t *testing.T, name string, phrase *fixture.Phrase, random *rand.Rand, inputs int) (whole *expr.Expression, gaveValue bool) {
	t.Helper()
	const mostParts = 6
	var queries []*expr.Expression
	for _, part := range phrase.Parts() {
		query, _ := expr.CompileQuery(part.String())
		if query.Err() != nil && part == phrase {
			return nil, false
		}
		if query.Err() == nil {
			queries = append(queries, query)
		}
		if len(queries) == mostParts {
			break
		}
	}

	evaluator := New(logic.NewGraph(budget.Of(1_000_000_000)), Known{})
	for range inputs {
		o := &observer{trial: trial{Evaluator: evaluator, input: randomInput(random)}}
		err := o.observe(queries[0])
		gaveValue = gaveValue || err == nil
		for _, query := range queries[1:] {
			_ = o.observe(query)
		}
		if !queries[0].ReadsAttr() {
			if asValue, err := o.definition(queries[0]); !isBeyondLimits(err) {
				o.facts = append(o.facts, asValue)
			}
		}
		if !o.allows(o.happened()) {
			t.Fatalf("%s: the formulas of\n%s\nrule out what it does (error: %v) for %s in %.40q", name, phrase, err,
				o.input.Attribute, o.input.Namespace.Labels)
		}
	}
	return queries[0], gaveValue
}

func TestFormulasAllowWhatAnyExpressionDoes(t *testing.T) {
	language := fixture.NewLanguage(expr.Environment())
	gaveValues := 0
	for seed := *firstSeed; seed < *firstSeed+*phraseCount; seed++ {
		random := rand.New(rand.NewPCG(4, uint64(seed)))
		phrase := language.Writer(random, fixture.Scope{Node: true, Attr: seed%3 == 0}).Any(1 + seed%2)
		if _, gaveValue := comparePhrase(t, fmt.Sprint("seed ", seed), phrase, random, 3); gaveValue {
			gaveValues++
		}
	}
	t.Logf("%d of %d gave a value", gaveValues, *phraseCount)
	if gaveValues < *phraseCount/3 {
		t.Error("too few gave a value")
	}
}

// What a new version of Kubernetes declares is compared without a change here, or else fails this test.
func TestAllThatIsDeclaredIsGeneratedAndCompared(t *testing.T) {
	env := expr.Environment()
	language := fixture.NewLanguage(env)
	random := rand.New(rand.NewPCG(5, uint64(*firstSeed)))
	var overloads []string
	for _, function := range env.Functions() {
		for _, overload := range function.OverloadDecls() {
			if !function.IsDeclarationDisabled() {
				overloads = append(overloads, overload.ID())
			}
		}
	}

	isCompared := map[string]bool{}
	for _, form := range language.Forms {
		const mostTries = 50
		for range mostTries {
			phrase := language.Writer(random, fixture.Scope{Node: true, Attr: true}).Strict().Calling(form)
			whole, gaveValue := comparePhrase(t, form.ID, phrase, random, 1)
			if whole == nil || gaveValue != language.CanReach(form) {
				continue
			}
			// The checker's word counts, on which overloads were called and on the types of the parts.
			tree := whole.AST()
			for _, reference := range tree.ReferenceMap() {
				for _, id := range reference.OverloadIDs {
					// What cannot be reached is called on null, which does not tell overloads apart.
					isCompared[id] = isCompared[id] || len(reference.OverloadIDs) == 1 || !gaveValue && id == form.ID
				}
			}
			for _, celType := range tree.TypeMap() {
				isCompared[celType.TypeName()] = true
			}
			if !slices.Contains(overloads, form.ID) {
				isCompared[form.ID] = true
			}
			if isCompared[form.ID] {
				break
			}
		}
	}

	declared := overloads
	for _, macro := range env.Macros() {
		declared = append(declared, macro.MacroKey())
	}
	for _, celType := range language.Types {
		declared = append(declared, celType.TypeName())
	}
	for _, name := range declared {
		if !isCompared[name] {
			t.Errorf("%s was never compared: give package fixture a form or a text for it", name)
		}
	}
}
