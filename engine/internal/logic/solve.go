package logic

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/budget"
	"nodeinfo.dev/nodeinfo/engine/internal/sat"
)

// Result is the answer of [Problem.Solve].
type Result = sat.Result

// A problem is given up when its budget is spent.
const (
	GaveUp        = sat.GaveUp
	Satisfiable   = sat.Satisfiable
	Unsatisfiable = sat.Unsatisfiable
)

// Model is a way to make some formulas true.
type Model struct {
	// Literals holds atoms and negated atoms that are enough to make the formulas true.
	Literals []Formula
	// Strings holds a value for each variable in those literals.
	Strings map[*Variable]string
	// Unsettled holds the literals for which no string was found within the budget, though
	// there may be one. If there are any, the model may not be one.
	Unsettled []Formula
}

// Problem is a set of formulas that must all be true.
//
// It is solved in rounds. The Boolean solver picks values for the atoms as if they were free. Then
// strings are sought that give the atoms those values. Where there are none, a clause that says
// why is added, and the next round begins.
type Problem struct {
	graph  *Graph
	steps  *budget.Steps
	solver sat.Solver
	roots  []Formula
	// literals gives the solver's literal for each node that it knows.
	literals map[Formula]sat.Literal

	// wordsOf holds, for each variable, the atoms whose language is one word, and patternsOf the others.
	wordsOf, patternsOf map[*Variable][]Formula
	// isSomeWord has, for each variable, a literal that is true if any of its atoms for a word is.
	isSomeWord map[*Variable]sat.Literal
	// patternsTested counts, for each atom for a word, the patterns that the word has been tested on.
	patternsTested map[Formula]int
	// wordsTested counts, for each atom for a pattern, the words that have been tested on it.
	wordsTested map[Formula]int
}

// NewProblem returns a problem that requires nothing yet.
func (g *Graph) NewProblem(steps *budget.Steps) *Problem {
	p := &Problem{
		graph:          g,
		steps:          steps,
		literals:       map[Formula]sat.Literal{},
		wordsOf:        map[*Variable][]Formula{},
		patternsOf:     map[*Variable][]Formula{},
		isSomeWord:     map[*Variable]sat.Literal{},
		patternsTested: map[Formula]int{},
		wordsTested:    map[Formula]int{},
	}
	p.literals[False] = p.solver.NewVariable()
	p.solver.Add(p.literals[False].Not())
	return p
}

// Require adds a formula that must be true, and that each model must account for.
func (p *Problem) Require(f Formula) {
	p.roots = append(p.roots, f)
	p.addClause(f)
}

// Solve looks for a model. Unsatisfiable is always right.
func (p *Problem) Solve() (*Model, Result) {
	for {
		result := p.solver.Solve(p.steps)
		if result != Satisfiable {
			return nil, result
		}
		model := &Model{Literals: p.justify(), Strings: map[*Variable]string{}}
		lemmas := p.findStrings(model)
		if len(lemmas) == 0 {
			return model, Satisfiable
		}
		for _, lemma := range lemmas {
			p.addClause(lemma...)
		}
	}
}

func (p *Problem) addClause(formulas ...Formula) {
	p.steps.Spend(len(formulas))
	clause := make([]sat.Literal, len(formulas))
	for i, f := range formulas {
		clause[i] = p.literalOf(f)
	}
	p.solver.Add(clause...)
}

// literalOf returns a literal that is true exactly where f is, and defines it on first use.
func (p *Problem) literalOf(f Formula) sat.Literal {
	literal, ok := p.literals[f.Positive()]
	if !ok {
		literal = p.define(f.Positive())
		p.literals[f.Positive()] = literal
	}
	if f.IsNegated() {
		return literal.Not()
	}
	return literal
}

func (p *Problem) define(f Formula) sat.Literal {
	const stepsPerClause = 5
	n := p.graph.nodeOf(f)
	p.steps.Spend(stepsPerClause * (1 + len(n.operands)))
	literal := p.solver.NewVariable()
	if n.language != nil {
		p.defineMembership(f, literal)
	}
	if n.operands == nil {
		return literal
	}

	someIsFalse := []sat.Literal{literal}
	for _, operand := range n.operands {
		inner := p.literalOf(operand)
		p.solver.Add(literal.Not(), inner)
		someIsFalse = append(someIsFalse, inner.Not())
	}
	p.solver.Add(someIsFalse...)
	return literal
}

// defineMembership records an atom that puts a variable in a language. Policies compare one
// string with many words, so the solver is told at once that it can be only one of them.
func (p *Problem) defineMembership(f Formula, literal sat.Literal) {
	n := p.graph.nodeOf(f)
	if !n.isWord() {
		p.patternsOf[n.variable] = append(p.patternsOf[n.variable], f)
		return
	}
	p.wordsOf[n.variable] = append(p.wordsOf[n.variable], f)
	isSomeWord := p.solver.NewVariable()
	p.solver.Add(literal.Not(), isSomeWord)
	if isEarlierWord, ok := p.isSomeWord[n.variable]; ok {
		p.solver.Add(isEarlierWord.Not(), isSomeWord)
		p.solver.Add(isEarlierWord.Not(), literal.Not())
	}
	p.isSomeWord[n.variable] = isSomeWord
}

// SolveForOneOf requires that one of some formulas is true, and solves. With a model, it returns the index of one that is.
func (p *Problem) SolveForOneOf(options []Formula) (int, Result) {
	p.Require(p.graph.Or(options...))
	p.addClause(options...)
	if _, result := p.Solve(); result != Satisfiable {
		return -1, result
	}
	return slices.IndexFunc(options, p.holds), Satisfiable
}

// holds gives the value, in the solver's last solution, of a formula that it knows.
func (p *Problem) holds(f Formula) bool { return p.solver.IsTrue(p.literalOf(f)) }

// justify returns literals of the solver's solution that are enough to make the roots true. The
// other atoms do not matter, so no string has to fit them.
func (p *Problem) justify() []Formula {
	var literals []Formula
	isJustified := map[Formula]bool{True: true}
	var visit func(f Formula)
	visit = func(f Formula) {
		if isJustified[f] {
			return
		}
		isJustified[f] = true
		operands := p.graph.nodeOf(f).operands
		p.steps.Spend(2 + len(operands))
		switch {
		case operands == nil:
			literals = append(literals, f)
		case f.IsNegated():
			visit(p.bestFalseOperand(operands, isJustified).Not())
		default:
			for _, operand := range operands {
				visit(operand)
			}
		}
	}
	for _, root := range p.roots {
		visit(root)
	}
	return literals
}

// bestFalseOperand chooses why a conjunction is false. A reason that is needed anyway is the best.
// Next comes an atom that is false, since that seldom asks anything of an example.
func (p *Problem) bestFalseOperand(operands []Formula, isJustified map[Formula]bool) Formula {
	best := False
	isFalseAtom := func(f Formula) bool { return f != False && !f.IsNegated() && p.graph.nodeOf(f).operands == nil }
	for _, operand := range operands {
		switch {
		case p.holds(operand):
		case isJustified[operand.Not()]:
			return operand
		case best == False || isFalseAtom(operand) && !isFalseAtom(best):
			best = operand
		}
	}
	return best
}

// Implies reports whether the model's literals plainly make a formula true.
func (m *Model) Implies(g *Graph, f Formula) bool {
	operands := g.nodeOf(f).operands
	g.Steps.Spend(1 + len(operands))
	switch {
	case operands == nil:
		return f == True || slices.Contains(m.Literals, f)
	case f.IsNegated():
		return slices.ContainsFunc(operands, func(operand Formula) bool { return m.Implies(g, operand.Not()) })
	default:
		return !slices.ContainsFunc(operands, func(operand Formula) bool { return !m.Implies(g, operand) })
	}
}
