package decision

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/combine"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// votes is how some allows, or some denies, answered for one attribute. Those that are
// false do not count, and are left out.
type votes struct {
	isTrue []results.Cause
	failed []results.Cause
}

func (v votes) anyTrue() bool   { return len(v.isTrue) > 0 }
func (v votes) anyFailed() bool { return len(v.failed) > 0 }

func (v votes) any() bool { return v.anyTrue() || v.anyFailed() }

func (v *votes) add(other votes) {
	v.isTrue = addNewCauses(v.isTrue, other.isTrue...)
	v.failed = addNewCauses(v.failed, other.failed...)
}

// addNewCauses appends the causes that name a new rule, or a new input of one.
func addNewCauses(causes []results.Cause, more ...results.Cause) []results.Cause {
	for _, cause := range more {
		isSame := func(old results.Cause) bool { return old.Rule == cause.Rule && old.Input == cause.Input }
		if !slices.ContainsFunc(causes, isSame) {
			causes = append(causes, cause)
		}
	}
	return causes
}

// poll asks each of the conditions about an attribute with the given text.
func (d *Decision) poll(conditions []SelectedRule, a attribute.Attribute, text string) votes {
	var result votes
	for _, condition := range conditions {
		// Asking would give the same, but in a large set most conditions end here, and need no input built for them.
		if d.Observe == nil && condition.IsPlainlyFalse(d.selection.Namespace, a) {
			continue
		}
		truth := d.ask(condition.Excepted, a, text)
		switch combine.Vote(condition.Match(), combine.AnswerOf(truth.IsTrue, truth.Err)) {
		case combine.True:
			result.isTrue = append(result.isTrue, results.Cause{Rule: condition.Ref})
		case combine.Failed:
			if condition.MatchFailure != nil {
				// The match is what needs fixing, and it is named once for all its rules.
				result.failed = addNewCauses(result.failed, *condition.MatchFailure)
			} else {
				result.failed = append(result.failed, results.Cause{Rule: condition.Ref, Err: truth.Err})
			}
		}
	}
	return result
}

// ballot is how the denies voted on an attribute with some text.
type ballot struct {
	attribute attribute.Attribute
	text      string
	votes     votes
}

// pollDenies asks the denies about an attribute with the given text.
func (d *Decision) pollDenies(a attribute.Attribute, text string) votes {
	if d.lastPoll.attribute == a && d.lastPoll.text == text {
		return d.lastPoll.votes
	}
	denies := d.selection.Deny
	if d.RelevantDenies != nil {
		denies = d.RelevantDenies(a, text)
	}
	result := d.poll(denies, a, text)
	switch {
	case d.stored == nil:
	case a.Source() == attribute.SourceValue:
		result.add(d.stored.pollDenies(a, text))
	default:
		result.add(d.stored.deniesOf(a))
	}
	d.lastPoll = ballot{attribute: a, text: text, votes: result}
	return result
}

// deniesOf polls the denies on one of the node's own attributes. Where the node lacks it,
// they are asked all the same, with empty text.
func (d *Decision) deniesOf(a attribute.Attribute) votes {
	if known, ok := d.denials[a]; ok {
		return known
	}
	text, _ := d.node.Get(a)
	denies := d.pollDenies(a, text)
	if d.denials == nil {
		d.denials = map[attribute.Attribute]votes{}
	}
	d.denials[a] = denies
	return denies
}

// ask evaluates an allow, or a deny with its exceptions, for an attribute with the given text.
func (d *Decision) ask(condition policy.Excepted, a attribute.Attribute, text string) expr.Truth {
	if len(condition.Except) == 0 {
		return d.test(condition.Rule, a, text)
	}
	truth := condition.Test(d.inputFor(a, text))
	if d.Observe != nil {
		d.Observe(a, results.Step{Rule: condition.Ref, IsTrue: truth.IsTrue, Err: truth.Err})
		for _, exception := range condition.Except {
			d.test(exception, a, text)
		}
	}
	return truth
}

func (d *Decision) inputFor(a attribute.Attribute, text string) expr.Input {
	return expr.Input{Namespace: d.selection.Namespace, Node: d.node, Attribute: a, AttributeText: text, Spent: &d.Cost}
}

// test evaluates one expression for an attribute with the given text.
func (d *Decision) test(condition *policy.Rule, a attribute.Attribute, text string) expr.Truth {
	if known, ok := d.sameForAll[condition]; ok {
		return known
	}
	truth := condition.Test(d.inputFor(a, text))
	if d.Observe != nil {
		d.Observe(a, results.Step{Rule: condition.Ref, IsTrue: truth.IsTrue, Err: truth.Err})
	}
	if !condition.ReadsAttr() {
		if d.sameForAll == nil {
			d.sameForAll = map[*policy.Rule]expr.Truth{}
		}
		d.sameForAll[condition] = truth
	}
	return truth
}
