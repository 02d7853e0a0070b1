package sat

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/budget"
)

// propagate assigns each literal that is the last hope of some clause. It returns a clause
// that has become false, or nil.
func (s *Solver) propagate(steps *budget.Steps) *clause {
	for s.propagated < len(s.trail) {
		falsified := s.trail[s.propagated].Not()
		s.propagated++
		steps.Spend(1 + len(s.watchers[falsified]))
		if conflict := s.visitWatchers(falsified); conflict != nil {
			return conflict
		}
	}
	return nil
}

// visitWatchers looks at each clause that watches a literal which has just become false.
func (s *Solver) visitWatchers(falsified Literal) *clause {
	watchers := s.watchers[falsified]
	staying := watchers[:0]
	for i, c := range watchers {
		if c.literals[0] == falsified {
			c.literals[0], c.literals[1] = c.literals[1], c.literals[0]
		}
		other := c.literals[0]
		if s.values[other] != isTrue {
			hasMoved := s.moveWatch(c)
			if hasMoved {
				continue
			}
		}
		staying = append(staying, c)
		switch s.values[other] {
		case unassigned:
			s.assign(other, c)
		case isFalse:
			s.watchers[falsified] = append(staying, watchers[i+1:]...)
			return c
		}
	}
	s.watchers[falsified] = staying
	return nil
}

// moveWatch replaces a clause's second watched literal by one that is not false, if it has one.
func (s *Solver) moveWatch(c *clause) bool {
	for i := 2; i < len(c.literals); i++ {
		literal := c.literals[i]
		if s.values[literal] != isFalse {
			c.literals[1], c.literals[i] = literal, c.literals[1]
			s.watchers[literal] = append(s.watchers[literal], c)
			return true
		}
	}
	return false
}

// learnFrom adds a clause that rules out the cause of a conflict, and backtracks to the
// level at which that clause forces a value.
func (s *Solver) learnFrom(conflict *clause, steps *budget.Steps) {
	if len(s.levelStarts) == 0 {
		s.isContradictory = true
		return
	}
	learned := s.analyse(conflict, steps)
	if len(learned) == 1 {
		s.backtrack(0)
		s.assign(learned[0], nil)
		return
	}

	// The second watch goes to the literal that was assigned last.
	slices.SortStableFunc(learned[1:], func(a, b Literal) int { return s.levelOf(b) - s.levelOf(a) })
	s.backtrack(s.levelOf(learned[1]))
	c := &clause{literals: learned}
	s.watch(c)
	s.assign(learned[0], c)
}

func (s *Solver) levelOf(literal Literal) int { return s.variables[literal.variable()].level }

// analyse resolves a false clause with the reasons for its literals, until only one literal of
// the current level is left. That literal comes first in the result.
func (s *Solver) analyse(conflict *clause, steps *budget.Steps) []Literal {
	learned := []Literal{0}
	var marked []int32
	ofCurrentLevel := 0
	position := len(s.trail)
	for reason := conflict; ; {
		steps.Spend(len(reason.literals))
		for _, literal := range reason.literals {
			v := &s.variables[literal.variable()]
			if v.isMarked || v.level == 0 {
				continue
			}
			v.isMarked = true
			marked = append(marked, literal.variable())
			if v.level == len(s.levelStarts) {
				ofCurrentLevel++
			} else {
				learned = append(learned, literal)
			}
		}

		position--
		for !s.variables[s.trail[position].variable()].isMarked {
			position--
		}
		ofCurrentLevel--
		if ofCurrentLevel == 0 {
			break
		}
		reason = s.variables[s.trail[position].variable()].reason
	}
	learned[0] = s.trail[position].Not()

	for _, v := range marked {
		s.variables[v].isMarked = false
	}
	s.order.moveToFront(marked)
	return learned
}
