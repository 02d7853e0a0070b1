package policytest

import (
	"maps"
	"slices"
	"strconv"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/explain"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// compareAttributes compares the whole set of visible attributes, so that one too many fails the case too.
func (r *caseRun) compareAttributes() {
	visible := map[engine.Attribute]string{}
	for attribute, outcome := range r.outcomes {
		if outcome.Visible {
			visible[attribute] = outcome.Value
		}
	}
	r.result.actual.Attributes = visible

	for _, attribute := range keysOfBoth(r.Expect.Attributes, visible) {
		want := stateIn(r.Expect.Attributes, attribute)
		got := stateIn(visible, attribute)
		if want.sameValue(got) {
			continue
		}
		want.Reason = r.Expect.Withheld[attribute]
		got.Reason = r.outcome(attribute).Reason
		r.addAttributeDifference(attribute, want, got)
	}
}

// compareWithheld checks that each attribute which must be withheld is so, and for the expected reason.
func (r *caseRun) compareWithheld() {
	for _, attribute := range slices.Sorted(maps.Keys(r.Expect.Withheld)) {
		outcome := r.outcome(attribute)
		want := State{Reason: r.Expect.Withheld[attribute]}
		got := State{Reason: outcome.Reason}
		if outcome.Visible {
			got.Value = &outcome.Value
		} else {
			if r.result.actual.Withheld == nil {
				r.result.actual.Withheld = map[engine.Attribute]engine.Reason{}
			}
			r.result.actual.Withheld[attribute] = outcome.Reason
		}

		asExpected := !outcome.Visible && got.Reason == want.Reason
		alreadyReported := slices.ContainsFunc(r.result.Differences, func(difference Difference) bool {
			return difference.Subject == string(attribute)
		})
		if !asExpected && !alreadyReported {
			r.addAttributeDifference(attribute, want, got)
		}
	}
}

// compareContainer compares the fields that want has. If it has none, which only --update allows, it compares them all.
func (r *caseRun) compareContainer(want Container, got workload.Container) {
	compareAll := want.expectsNothing()
	actual := Container{Name: want.Name}
	if want.Starts != nil || compareAll {
		actual.Starts = &got.Starts
		if want.Starts == nil || *want.Starts != got.Starts {
			r.addDifference(want.Name+": starts", boolState(!got.Starts), boolState(got.Starts))
		}
	}
	if want.Env != nil || compareAll {
		actual.Env = got.Env
		r.compareMaps(want.Name+": ", want.Env, got.Env)
	}
	if want.Files != nil || compareAll {
		actual.Files = got.Files
		r.compareMaps(want.Name+": ", want.Files, got.Files)
	}
	r.result.actual.Containers = append(r.result.actual.Containers, actual)
}

// compareNodeAffinity compares the choices of labels that admission adds, in whatever order the case has them.
func (r *caseRun) compareNodeAffinity(added []engine.LabelChoice) {
	// This is never nil, so that --update writes "none" as an empty list.
	r.result.actual.NodeAffinity = append([]engine.LabelChoice{}, added...)
	want, got := affinityState(r.Expect.NodeAffinity), affinityState(added)
	if !want.sameValue(got) {
		r.addDifference("node affinity", want, got)
	}
}

func affinityState(choices []engine.LabelChoice) State {
	if len(choices) == 0 {
		return State{}
	}
	var sorted []engine.LabelChoice
	for _, choice := range choices {
		sorted = append(sorted, slices.Sorted(slices.Values(choice)))
	}
	slices.SortFunc(sorted, slices.Compare)
	return State{Value: new(workload.DescribeChoices(sorted))}
}

// compareMaps adds a difference for each key on which two maps disagree. Its subject is the prefix and the key.
func (r *caseRun) compareMaps(prefix string, expected, actual map[string]string) {
	for _, key := range keysOfBoth(expected, actual) {
		want := stateIn(expected, key)
		got := stateIn(actual, key)
		if !want.sameValue(got) {
			r.addDifference(prefix+key, want, got)
		}
	}
}

func (r *caseRun) addDifference(subject string, want, got State) {
	r.result.Differences = append(r.result.Differences, Difference{Subject: subject, Expected: want, Actual: got})
}

// addAttributeDifference adds a difference that explains how the attribute was decided.
func (r *caseRun) addAttributeDifference(attribute engine.Attribute, want, got State) {
	outcome := r.outcome(attribute)
	explanation := explain.Outcome(&r.inv.Policies, r.decision, r.node, outcome)
	if outcome.Visible && got.Value == nil {
		explanation.Hints = append(explanation.Hints, "the workload does not ask for it")
	}
	difference := Difference{Subject: string(attribute), Expected: want, Actual: got, Explanation: &explanation}
	r.result.Differences = append(r.result.Differences, difference)
}

// keysOfBoth returns, sorted, each key that either map has.
func keysOfBoth[K ~string](a, b map[K]string) []K {
	keys := slices.Collect(maps.Keys(a))
	keys = slices.AppendSeq(keys, maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func stateIn[K ~string](values map[K]string, key K) State {
	if value, ok := values[key]; ok {
		return State{Value: &value}
	}
	return State{}
}

func boolState(value bool) State { return State{Value: new(strconv.FormatBool(value))} }

// sameValue reports whether both states have the same value, or both have none. It ignores their reasons.
func (s State) sameValue(other State) bool {
	if s.Value == nil || other.Value == nil {
		return s.Value == other.Value
	}
	return *s.Value == *other.Value
}
