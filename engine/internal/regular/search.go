package regular

import (
	"cmp"
	"container/heap"
	"encoding/binary"
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/budget"
)

// path is a string, with the state that it leads to in the machine of each constraint.
type path struct {
	states []*state
	// The string is that of parent, followed by last.
	parent *path
	last   rune
	length int
	// estimate is the length plus the runes that the constraints still ask for.
	estimate int
	// serial counts the paths that were made before this one.
	serial int
}

func (p *path) text() string {
	runes := make([]rune, p.length)
	for ; p.parent != nil; p = p.parent {
		runes[p.length-1] = p.last
	}
	return string(runes)
}

// product runs the machines of several constraints side by side.
type product struct {
	constraints []Constraint
	steps       *budget.Steps
	// isSeen holds each combination of states that some path has reached.
	isSeen map[string]bool
	open   pathQueue
	key    []byte
}

// search looks for a string that meets all the constraints, each of which has a machine. It tries
// the most promising path first, and answers Impossible only when it has seen every state.
func search(constraints []Constraint, steps *budget.Steps) (string, Outcome) {
	if len(constraints) == 0 {
		return "", Found
	}
	catalog := constraints[0].Language.catalog
	if slices.ContainsFunc(catalog.tooHard, func(hard []Constraint) bool { return slices.Equal(hard, constraints) }) {
		return "", GaveUp
	}
	p := &product{constraints: constraints, steps: steps, isSeen: map[string]bool{}}
	runes := p.distinctRunes()
	states := make([]*state, len(constraints))
	for i, constraint := range constraints {
		states[i] = constraint.Language.start
	}
	p.reach(states, nil, noRune)

	for len(p.open) > 0 {
		if steps.IsSpent() {
			const manyStates = 5000
			if len(p.isSeen) > manyStates {
				catalog.tooHard = append(catalog.tooHard, constraints)
			}
			return "", GaveUp
		}
		current := heap.Pop(&p.open).(*path)
		if p.isGoal(current) {
			return current.text(), Found
		}
		steps.Spend(len(runes) * len(constraints))
		for _, r := range runes {
			for i, constraint := range constraints {
				language := constraint.Language
				states[i] = language.machine.step(current.states[i], language.letterCase.ofRune(r), steps)
			}
			p.reach(states, current, r)
		}
	}
	return "", Impossible
}

// distinctRunes returns one rune of each class that the machines together can tell apart.
func (p *product) distinctRunes() []rune {
	machines := make([]*machine, len(p.constraints))
	for i, constraint := range p.constraints {
		machines[i] = constraint.Language.machine
	}
	candidates := candidateRunes(machines)
	p.steps.Spend(len(candidates) * len(machines))

	var distinct []rune
	isSeen := map[string]bool{}
	for _, r := range candidates {
		p.key = p.key[:0]
		for _, constraint := range p.constraints {
			language := constraint.Language
			p.key = binary.AppendUvarint(p.key, uint64(language.machine.classOf(language.letterCase.ofRune(r))))
		}
		if !isSeen[string(p.key)] {
			isSeen[string(p.key)] = true
			distinct = append(distinct, r)
		}
	}
	return distinct
}

// reach queues a path to some states, unless they are hopeless or have been reached before.
func (p *product) reach(states []*state, parent *path, last rune) {
	distance := 0
	p.key = p.key[:0]
	for i, s := range states {
		constraint := p.constraints[i]
		m := constraint.Language.machine
		if constraint.IsIn && s == m.dead || !constraint.IsIn && s == m.matched {
			return
		}
		if constraint.IsIn {
			distance += s.distance
		}
		p.key = binary.AppendUvarint(p.key, uint64(s.id))
	}
	if p.isSeen[string(p.key)] {
		return
	}
	p.isSeen[string(p.key)] = true

	const stepsPerPath = 20
	p.steps.Spend(stepsPerPath)
	next := &path{states: slices.Clone(states), parent: parent, last: last, serial: len(p.isSeen)}
	if parent != nil {
		next.length = parent.length + 1
	}
	next.estimate = next.length + distance
	heap.Push(&p.open, next)
}

func (p *product) isGoal(current *path) bool {
	for i, constraint := range p.constraints {
		if constraint.Language.acceptsAfter(current.states[i], p.steps) != constraint.IsIn {
			return false
		}
	}
	return true
}

// pathQueue is a heap. Of paths with one estimate the longest comes first, since it is nearest to its goal.
type pathQueue []*path

func (q pathQueue) Len() int      { return len(q) }
func (q pathQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }

func (q pathQueue) Less(i, j int) bool {
	a, b := q[i], q[j]
	return cmp.Or(a.estimate-b.estimate, b.length-a.length, a.serial-b.serial) < 0
}

func (q *pathQueue) Push(p any) { *q = append(*q, p.(*path)) }

func (q *pathQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
