package regular

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/budget"
)

// Constraint says that a string is in a language, or that it is not.
type Constraint struct {
	Language *Language
	IsIn     bool
}

// Allows reports whether text meets the constraint.
func (c Constraint) Allows(text string, steps *budget.Steps) bool {
	return c.Language.Contains(text, steps) == c.IsIn
}

// Outcome says how a search ended.
type Outcome uint8

// A search gives up when its budget is spent.
const (
	GaveUp Outcome = iota
	Found
	Impossible
)

// Answer is the result of [Find].
type Answer struct {
	Outcome Outcome
	// Text is the string that was found.
	Text string
	// Core holds the indexes of the constraints that no string meets together, or of those
	// on which the search gave up.
	Core []int
}

// Find returns a string that meets every constraint: the first of the samples that does, or else a short one.
//
// To search all the languages at once would take time in the product of their sizes. So a
// constraint joins the search only when the string found so far breaks it.
func Find(constraints []Constraint, samples []string, steps *budget.Steps) Answer {
	steps.Spend(len(constraints))
	for i, constraint := range constraints {
		if word, isWord := constraint.Language.Word(); isWord && constraint.IsIn {
			return checkOnlyCandidate(constraints, i, word, steps)
		}
	}
	for _, sample := range samples {
		if firstBroken(constraints, sample, steps) < 0 {
			return Answer{Outcome: Found, Text: sample}
		}
	}

	var active []int
	for {
		text, outcome := search(pick(constraints, active), steps)
		switch outcome {
		case GaveUp:
			return Answer{Outcome: GaveUp, Core: active}
		case Impossible:
			return Answer{Outcome: Impossible, Core: shrinkCore(constraints, active, steps)}
		}
		broken := firstBroken(constraints, text, steps)
		if broken < 0 {
			return Answer{Outcome: Found, Text: text}
		}
		active = append(active, broken)
	}
}

// checkOnlyCandidate answers where the constraint at index allows only one word.
func checkOnlyCandidate(constraints []Constraint, index int, word string, steps *budget.Steps) Answer {
	if broken := firstBroken(constraints, word, steps); broken >= 0 {
		return Answer{Outcome: Impossible, Core: []int{index, broken}}
	}
	return Answer{Outcome: Found, Text: word}
}

// firstBroken returns the index of a constraint that text breaks, or -1. One that asks for a match
// comes first, since it leads a search to its goal, where the others only fence it in.
func firstBroken(constraints []Constraint, text string, steps *budget.Steps) int {
	for _, isIn := range []bool{true, false} {
		for i, constraint := range constraints {
			if constraint.IsIn == isIn && !constraint.Allows(text, steps) {
				return i
			}
		}
	}
	return -1
}

// shrinkCore drops the constraints without which there is still no string. The last one is
// needed, since there was a string until it joined.
func shrinkCore(constraints []Constraint, core []int, steps *budget.Steps) []int {
	for i := len(core) - 2; i >= 0; i-- {
		smaller := slices.Delete(slices.Clone(core), i, i+1)
		if _, outcome := search(pick(constraints, smaller), steps); outcome == Impossible {
			core = smaller
		}
	}
	return core
}

func pick(constraints []Constraint, indexes []int) []Constraint {
	picked := make([]Constraint, len(indexes))
	for i, index := range indexes {
		picked[i] = Constraint{Language: constraints[index].Language.withMachine(), IsIn: constraints[index].IsIn}
	}
	return picked
}
