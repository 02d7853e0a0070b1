package symbolic

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// Guess gives a value to each unknown string, and says which entries are present. One that is read
// from a model is a real case unless the model rests on an opaque term.
type Guess struct {
	evaluator *Evaluator
	strings   map[*logic.Variable]string
	isPresent map[*Entry]bool
	// entries holds the keys of isPresent, in the order in which they were added.
	entries []*Entry
}

// GuessFrom reads a model. An entry that the model does not need is absent.
func (e *Evaluator) GuessFrom(model *logic.Model) *Guess {
	g := &Guess{evaluator: e, strings: maps.Clone(model.Strings), isPresent: map[*Entry]bool{}}
	for _, literal := range model.Literals {
		if entry := e.entryOfFlag[literal]; entry != nil {
			g.SetPresent(entry, true)
		}
	}
	return g
}

// Clone returns a copy that can be changed without changing g.
func (g *Guess) Clone() *Guess {
	return &Guess{evaluator: g.evaluator, strings: maps.Clone(g.strings), isPresent: maps.Clone(g.isPresent), entries: g.entries}
}

// NamespaceName returns the term of ns.name.
func (g *Guess) NamespaceName() *Term { return g.evaluator.namespaceName }

// NodeName returns the term of node.name.
func (g *Guess) NodeName() *Term { return g.evaluator.nodeName }

// Entries returns those that are present.
func (g *Guess) Entries() []*Entry {
	var present []*Entry
	for _, entry := range g.entries {
		if g.isPresent[entry] {
			present = append(present, entry)
		}
	}
	return present
}

// SetPresent adds an entry to its map, or removes it.
func (g *Guess) SetPresent(entry *Entry, isPresent bool) {
	if _, isListed := g.isPresent[entry]; !isListed {
		g.entries = append(g.entries[:len(g.entries):len(g.entries)], entry)
	}
	g.isPresent[entry] = isPresent
}

// Text returns the value of a string. One of which the guess says nothing gets the first sample of its domain.
func (g *Guess) Text(t *Term) string {
	var text strings.Builder
	for _, part := range partsOf(t) {
		if constant, isConstant := part.text(); isConstant {
			text.WriteString(constant)
			continue
		}
		variable := withoutCase(part).variable
		guessed, ok := g.strings[variable]
		if !ok {
			guessed = variable.Domain().Samples[0]
		}
		text.WriteString(part.letterCase.Apply(guessed))
	}
	return text.String()
}

// SetText changes the one unknown string in t so that t is text, as far as it can.
func (g *Guess) SetText(t *Term, text string) {
	if variable, frame := frameOf(t); variable != nil {
		g.strings[variable] = strings.TrimSuffix(strings.TrimPrefix(text, frame.Prefix), frame.Suffix)
	}
}

// PutTogether makes true the opaque comparisons between strings that a model takes to be true, by building one
// string out of the other. The padding stands for whatever else that string may hold.
func (g *Guess) PutTogether(model *logic.Model, padding string) {
	e := g.evaluator
	for _, literal := range model.Literals {
		q := e.questions[literal]
		switch q.name {
		case "startsWith":
			rest := g.strings[e.opaque(restOperation, q.args[0].celType, q.args...).variable]
			g.SetText(q.args[0], g.Text(q.args[1])+rest+padding)
		case "endsWith":
			g.SetText(q.args[0], padding+g.Text(q.args[1]))
		case "contains":
			g.SetText(q.args[0], padding+g.Text(q.args[1])+padding)
		case sameTextQuestion:
			whole, joined := q.args[0], q.args[1]
			if len(partsOf(whole)) > len(partsOf(joined)) {
				whole, joined = joined, whole
			}
			g.SetText(whole, g.Text(joined))
		}
	}
	g.fillLists(model)
}

// Extend makes true the comparisons of a start or an end, and keeps all that the string has already.
func (g *Guess) Extend(model *logic.Model) {
	for _, literal := range model.Literals {
		switch q := g.evaluator.questions[literal]; q.name {
		case "startsWith":
			g.SetText(q.args[0], g.Text(q.args[1])+"a"+g.Text(q.args[0]))
		case "endsWith", "contains":
			g.SetText(q.args[0], g.Text(q.args[0])+"a"+g.Text(q.args[1]))
		}
	}
}

// fillLists writes, into the text that each opaque list comes from, the elements that a model takes the list to have.
func (g *Guess) fillLists(model *logic.Model) {
	e := g.evaluator
	var lists []*Term
	elementsOf := map[*Term][]string{}
	for _, q := range e.quantifiersAmong(model.Literals) {
		for _, i := range append(slices.Clone(e.knownItems(q.collection)), q.witness) {
			_, isGuessed := g.strings[i.content.variable]
			if !isGuessed || !model.Implies(e.graph, i.isMember) || slices.Contains(elementsOf[q.collection], g.Text(i.content)) {
				continue
			}
			lists, elementsOf[q.collection] = append(lists, q.collection), append(elementsOf[q.collection], g.Text(i.content))
		}
	}
	for _, list := range lists {
		if s, isSplit := splittingOf(list); isSplit {
			g.SetText(s.whole, strings.Join(elementsOf[list], string(s.separator)))
		} else if list.isResultOf(addressesOperation) {
			g.SetText(e.entry(Map{Source: attribute.SourceAddress}, list.args[0]).Text, strings.Join(elementsOf[list], ","))
		}
	}
}

// Compute gives each opaque string the value that the real functions make of the guess, and so each input that a model takes to be equal to one.
func (g *Guess) Compute(model *logic.Model) {
	e := g.evaluator
	textOf := func(t *Term) (string, bool) { return g.Text(t), t.kind == kindInput }
	for _, literal := range model.Literals {
		var terms []*Term
		for _, variable := range e.graph.VariablesOf(literal) {
			terms = append(terms, e.termOfVariable[variable])
		}
		isEquation := len(terms) == 2 && !literal.IsNegated()
		for i, t := range slices.Concat(terms, e.questions[literal].args) {
			text, isComputed := e.valueGiven(t, textOf).(types.String)
			if t.kind != kindOpaque || !isComputed {
				continue
			}
			g.SetText(t, string(text))
			if isEquation {
				g.SetText(terms[1-i], string(text))
			}
		}
	}
}
