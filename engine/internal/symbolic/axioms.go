package symbolic

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// Axioms returns what is true of every input about the atoms of a formula, but that the solver cannot
// see in the atoms themselves. Leaving an axiom out could only add a model that is not a real case.
func (e *Evaluator) Axioms(f logic.Formula) logic.Formula {
	// The earlier kinds of axiom speak of more atoms, to which the later ones apply too.
	atoms := e.graph.Atoms(f)
	var axioms []logic.Formula
	for _, axiomsOf := range []func([]logic.Formula) []logic.Formula{
		e.costAxioms, e.quantifierAxioms, e.instanceAxioms, e.factAxioms, e.shapeAxioms, e.entryAxioms, e.boundAxioms,
	} {
		more := e.graph.And(axiomsOf(atoms)...)
		axioms = append(axioms, more)
		atoms = append(atoms, e.graph.Atoms(more)...)
		slices.Sort(atoms)
		atoms = slices.Compact(atoms)
	}
	return e.graph.And(axioms...)
}

// EntriesOf returns the entries that some atoms speak of, and those that their keys are made from.
func (e *Evaluator) EntriesOf(atoms []logic.Formula) []*Entry {
	var entries []*Entry
	isListed := map[*Entry]bool{nil: true}
	isVisited := map[*Term]bool{}
	var visit func(t *Term)
	add := func(entry *Entry) {
		if !isListed[entry] {
			isListed[entry] = true
			visit(entry.Key)
			entries = append(entries, entry)
		}
	}
	visit = func(t *Term) {
		if isVisited[t] {
			return
		}
		isVisited[t] = true
		add(e.entryOfText[t])
		for _, arg := range t.args {
			visit(arg)
		}
	}
	for _, atom := range atoms {
		add(e.entryOfFlag[atom.Positive()])
		for _, variable := range e.graph.VariablesOf(atom) {
			visit(e.termOfVariable[variable])
		}
		for _, arg := range e.questions[atom.Positive()].args {
			visit(arg)
		}
	}
	return entries
}

// entryAxioms say that a map has one entry for each key, and only valid keys. So attr.value is known
// to be node.labels['a'] where attr.key is 'a'.
func (e *Evaluator) entryAxioms(atoms []logic.Formula) []logic.Formula {
	entries := e.EntriesOf(atoms)
	entries = append(entries, e.entry(namespaceLabels, e.stringTerm(corev1.LabelMetadataName)))
	var axioms []logic.Formula
	for i, entry := range entries {
		if entry.Key.kind == kindConstant {
			continue
		}
		axioms = append(axioms, e.graph.Implies(entry.IsPresent, e.isValidKey(entry)))
		for j, other := range entries {
			isPairDone := j <= i && other.Key.kind != kindConstant
			if other.Map != entry.Map || isPairDone || e.graph.Steps.IsSpent() {
				continue
			}
			hasSameText := e.graph.Implies(entry.IsPresent, e.SameText(entry.Text, other.Text))
			isSameEntry := e.graph.And(e.graph.Same(entry.IsPresent, other.IsPresent), hasSameText)
			axioms = append(axioms, e.graph.Implies(e.SameText(entry.Key, other.Key), isSameEntry))
		}
	}
	return axioms
}

// isValidKey says where the key of an entry is one that its map may have, as far as that is followed.
func (e *Evaluator) isValidKey(entry *Entry) logic.Formula {
	domain := e.domains.keys[entry.Map.Source]
	if entry.Key.variable == nil || entry.Key.variable.Domain() == domain {
		return logic.True
	}
	isValid := logic.True
	for _, constraint := range domain.Constraints {
		isValid = e.graph.And(isValid, e.graph.Same(e.graph.In(entry.Key.variable, constraint.Language), logic.Constant(constraint.IsIn)))
	}
	return isValid
}

// boundAxioms say that a term within one bound is within every looser one.
func (e *Evaluator) boundAxioms(atoms []logic.Formula) []logic.Formula {
	flags := slices.DeleteFunc(slices.Clone(atoms), func(atom logic.Formula) bool { return e.bounds[atom].term == nil })
	slices.SortStableFunc(flags, func(a, b logic.Formula) int {
		if difference := e.bounds[a].term.id - e.bounds[b].term.id; difference != 0 {
			return difference
		}
		return compareBounds(e.bounds[a], e.bounds[b])
	})

	var axioms []logic.Formula
	for i := 1; i < len(flags); i++ {
		tighter, looser := flags[i-1], flags[i]
		if e.bounds[tighter].term != e.bounds[looser].term {
			continue
		}
		axioms = append(axioms, e.graph.Implies(tighter, looser))
		if compareBounds(e.bounds[tighter], e.bounds[looser]) == 0 {
			axioms = append(axioms, e.graph.Implies(looser, tighter))
		}
	}
	return axioms
}
