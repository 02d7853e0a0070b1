package logic

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/regular"
)

// stepsPerString bounds the search for one string, so that a hard pattern leaves steps for the rest.
const stepsPerString = 4_000_000

// lemma is a clause that is true of all strings, and false in the solver's last solution.
type lemma []Formula

// class is some variables that a solution makes equal, with what it says of them.
type class struct {
	members []*Variable
	// equalities holds the literals that join the members, and memberships those that
	// put a member in a language or out of one.
	equalities, memberships []Formula
	// text is the string that was found for all the members.
	text string
}

// findStrings fills in the strings of a model, or returns the reasons why there are none.
func (p *Problem) findStrings(model *Model) []lemma {
	classes, classOf, inequalities := p.partition(model.Literals)
	var lemmas []lemma
	for _, c := range classes {
		lemmas = append(lemmas, p.testWords(c)...)
		answer, core := p.findString(c)
		switch answer.Outcome {
		case regular.Found:
			c.text = answer.Text
		case regular.Impossible:
			lemmas = append(append(lemmas, notAll(core)), p.testPattern(core)...)
		case regular.GaveUp:
			model.Unsettled = append(model.Unsettled, c.memberships...)
		}
	}
	if len(lemmas) > 0 {
		return lemmas
	}
	for _, c := range classes {
		p.prefer(c)
	}
	if conflict := p.separate(inequalities, classOf, model); conflict != nil {
		return []lemma{conflict}
	}
	for variable, c := range classOf {
		model.Strings[variable] = c.text
	}
	return nil
}

// notAll returns the clause that some of the literals is false.
func notAll(literals []Formula) lemma {
	clause := make(lemma, len(literals))
	for i, literal := range literals {
		clause[i] = literal.Not()
	}
	return clause
}

// partition sorts the literals about strings into classes. It returns apart those that say two variables differ.
func (p *Problem) partition(literals []Formula) (classes []*class, classOf map[*Variable]*class, inequalities []Formula) {
	classOf = map[*Variable]*class{}
	for _, literal := range literals {
		for _, variable := range p.graph.VariablesOf(literal) {
			if classOf[variable] == nil {
				classOf[variable] = &class{members: []*Variable{variable}}
				classes = append(classes, classOf[variable])
			}
		}
		n := p.graph.nodeOf(literal)
		c := classOf[n.variable]
		switch {
		case n.language != nil:
			c.memberships = append(c.memberships, literal)
		case n.other != nil && literal.IsNegated():
			inequalities = append(inequalities, literal)
		case n.other != nil && classOf[n.other] != c:
			other := classOf[n.other]
			for _, member := range other.members {
				classOf[member] = c
			}
			c.members = append(c.members, other.members...)
			c.equalities = slices.Concat(c.equalities, other.equalities, []Formula{literal})
			c.memberships = append(c.memberships, other.memberships...)
			other.members = nil
		}
	}
	classes = slices.DeleteFunc(classes, func(c *class) bool { return c.members == nil })
	return classes, classOf, inequalities
}

// testWords tells the solver, for each word that a variable is said to be, which of that variable's
// patterns the word matches. It would otherwise learn that in a round for each pattern.
func (p *Problem) testWords(c *class) []lemma {
	var lemmas []lemma
	for _, literal := range c.memberships {
		n := p.graph.nodeOf(literal)
		if !n.isWord() || literal.IsNegated() {
			continue
		}
		patterns := p.patternsOf[n.variable]
		for _, pattern := range patterns[p.patternsTested[literal]:] {
			lemmas = append(lemmas, p.testWord(literal, pattern))
		}
		p.patternsTested[literal] = len(patterns)
	}
	return lemmas
}

// testPattern takes some literals that no string meets. If they are a word and a pattern, it tells the solver which of the
// variable's other words match that pattern. It would otherwise learn that in a round for each word.
func (p *Problem) testPattern(core []Formula) []lemma {
	isWord := func(literal Formula) bool { return p.graph.nodeOf(literal).isWord() }
	others := slices.DeleteFunc(slices.Clone(core), isWord)
	if len(core) != 2 || len(others) != 1 || p.graph.nodeOf(others[0]).language == nil {
		return nil
	}
	var lemmas []lemma
	pattern := others[0].Positive()
	words := p.wordsOf[p.graph.nodeOf(pattern).variable]
	for _, word := range words[p.wordsTested[pattern]:] {
		lemmas = append(lemmas, p.testWord(word, pattern))
	}
	p.wordsTested[pattern] = len(words)
	return lemmas
}

// testWord takes two atoms about one variable, and says what the one for a word implies of the one for a pattern.
func (p *Problem) testWord(word, pattern Formula) lemma {
	text, _ := p.graph.nodeOf(word).language.Word()
	if !p.graph.nodeOf(pattern).language.Contains(text, p.steps) {
		pattern = pattern.Not()
	}
	return lemma{word.Not(), pattern}
}

// prefer gives a class a string that makes a better example, if there is one.
func (p *Problem) prefer(c *class) {
	preferred := c.members[0].domain.Preferred
	if preferred == nil || preferred.Contains(c.text, p.steps) {
		return
	}
	if answer, _ := p.findString(c, regular.Constraint{Language: preferred, IsIn: true}); answer.Outcome == regular.Found {
		c.text = answer.Text
	}
}

// otherThan is met by every string but one.
func (p *Problem) otherThan(word string) regular.Constraint {
	return regular.Constraint{Language: p.graph.Languages.Word(word)}
}

// findString looks for a string for a class that meets some more constraints. Where there is none,
// it also returns the literals that are to blame.
func (p *Problem) findString(c *class, more ...regular.Constraint) (regular.Answer, []Formula) {
	var constraints []regular.Constraint
	for _, literal := range c.memberships {
		constraints = append(constraints, regular.Constraint{Language: p.graph.nodeOf(literal).language, IsIn: !literal.IsNegated()})
	}
	var samples []string
	for _, member := range c.members {
		constraints = append(constraints, member.domain.Constraints...)
		samples = append(samples, member.domain.Samples...)
	}
	constraints = append(constraints, more...)

	answer := regular.Find(constraints, samples, p.steps.Part(stepsPerString))
	core := slices.Clone(c.equalities)
	for _, index := range answer.Core {
		if index < len(c.memberships) {
			core = append(core, c.memberships[index])
		}
	}
	return answer, core
}

// separate changes the strings of classes until those that must differ do. It returns a lemma if two
// such classes are one, or can each be only the same string. Harder cases are left unsettled.
func (p *Problem) separate(inequalities []Formula, classOf map[*Variable]*class, model *Model) lemma {
	neighbours := map[*class][]*class{}
	for _, literal := range inequalities {
		n := p.graph.nodeOf(literal)
		a, b := classOf[n.variable], classOf[n.other]
		if a == b {
			return append(notAll(a.equalities), literal.Not())
		}
		neighbours[a] = append(neighbours[a], b)
		neighbours[b] = append(neighbours[b], a)
	}

	for _, literal := range inequalities {
		n := p.graph.nodeOf(literal)
		a, b := classOf[n.variable], classOf[n.other]
		if a.text != b.text {
			continue
		}
		hasMoved := p.moveAway(b, neighbours[b]) || p.moveAway(a, neighbours[a])
		if hasMoved {
			continue
		}
		otherForA, coreOfA := p.findString(a, p.otherThan(a.text))
		otherForB, coreOfB := p.findString(b, p.otherThan(a.text))
		if otherForA.Outcome == regular.Impossible && otherForB.Outcome == regular.Impossible {
			return append(notAll(slices.Concat(coreOfA, coreOfB)), literal.Not())
		}
		model.Unsettled = append(model.Unsettled, literal)
	}
	return nil
}

// moveAway gives a class a string that none of its neighbours has, if there is one.
func (p *Problem) moveAway(c *class, neighbours []*class) bool {
	var isFree []regular.Constraint
	for _, neighbour := range neighbours {
		isFree = append(isFree, p.otherThan(neighbour.text))
	}
	answer, _ := p.findString(c, isFree...)
	if answer.Outcome != regular.Found {
		return false
	}
	c.text = answer.Text
	return true
}
