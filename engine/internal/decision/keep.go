package decision

import (
	"encoding/json"
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/combine"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
)

// Reconsider decides an attribute for a pod that already has the text old for it.
//
// Where the policies give an answer, that is the outcome. Where they give none, because
// of an Error or a Conflict, the pod keeps its text while something could still allow it
// and no working deny could cover it. A working deny is one whose match is true and whose
// expression does not fail. docs/policies.md gives this rule under "When the policies give
// no answer".
//
// A pod that has finished is given no new text, so its old text is put to the same test.
func (d *Decision) Reconsider(a attribute.Attribute, old string, finished bool) Outcome {
	if a == attribute.All {
		return d.reconsiderAll(old, finished)
	}
	outcome := d.Outcome(a)
	hasNoAnswer := outcome.Reason == combine.Error || outcome.Reason == combine.Conflict
	isOutdated := finished && outcome.Visible && outcome.Value != old
	if !hasNoAnswer && !isOutdated {
		return outcome
	}

	if denies := d.workingDeniesCovering(a, old); len(denies) > 0 {
		return withheld(a, combine.Denied, denies)
	}
	if d.couldAllow(a, old) {
		return Outcome{Attribute: a, Visible: true, Kept: true, Value: old}
	}
	if isOutdated {
		return withheld(a, combine.NotAllowed, nil)
	}
	return outcome
}

// reconsiderAll reconsiders each member of the JSON object on its own. So a rule that fails
// for one member neither drops that member, nor keeps another that is now denied.
func (d *Decision) reconsiderAll(old string, finished bool) Outcome {
	var oldMembers map[attribute.Attribute]string
	if err := json.Unmarshal([]byte(old), &oldMembers); err != nil {
		oldMembers = nil // The controller did not write this, so none of it is kept.
	}
	members := map[attribute.Attribute]string{}
	if !finished {
		members = d.membersOfAll()
	}
	for a, oldText := range oldMembers {
		_, isDecided := members[a]
		if isDecided || a == attribute.All {
			continue
		}
		if outcome := d.Reconsider(a, oldText, finished); outcome.Visible {
			members[a] = outcome.Value
		}
	}
	return outcomeOfAll(members)
}

// workingDeniesCovering returns the working denies that are true for a with the given
// text, or for an attribute from which the text of a value could have been made.
func (d *Decision) workingDeniesCovering(a attribute.Attribute, text string) []Cause {
	denies := d.poll(d.selection.Deny, a, text).isTrue
	for _, definition := range d.selection.DefinitionsOf(a) {
		for _, input := range d.possibleInputs(definition.Rule) {
			denies = addCausesOfInput(denies, d.deniesOf(input).isTrue, input)
		}
	}
	return denies
}

// possibleInputs lists the attributes that a definition may read on this node. An
// evaluation that fails shows only the look-ups before the failure, so the list is taken
// from the expression's text too.
func (d *Decision) possibleInputs(definition *policy.Rule) []attribute.Attribute {
	reads := definition.Dependencies().Reads()
	if definition.Err() != nil {
		reads.Sources = attribute.Sources // Nothing is known of an expression that does not compile.
	}
	inputs := slices.Concat(reads.Attributes, d.evaluateDefinition(definition).screen.inputs)
	for a := range d.node.Attributes() {
		if slices.Contains(reads.Sources, a.Source()) {
			inputs = append(inputs, a)
		}
	}
	return inputs
}

// couldAllow reports whether the pod could see a, and the text old that it has for it, if
// every expression that fails were to turn out in its favour.
func (d *Decision) couldAllow(a attribute.Attribute, old string) bool {
	if a.Source() == attribute.SourceValue {
		return d.couldHaveResult(a)
	}
	if !d.someAllowIsTrueOrFails(a, old) {
		return false
	}
	if d.node.IsUnknown() {
		return true
	}
	current, present := d.node.Get(a)
	return present && d.someAllowIsTrueOrFails(a, current)
}

func (d *Decision) someAllowIsTrueOrFails(a attribute.Attribute, text string) bool {
	allows := d.poll(d.selection.Allow, a, text)
	return allows.anyTrue() || allows.anyFailed()
}

// couldHaveResult reports whether some definition of a value gives a result or fails,
// when it is evaluated with no deny in its way.
func (d *Decision) couldHaveResult(a attribute.Attribute) bool {
	withoutDenies := New(&Selection{Namespace: d.selection.Namespace}, d.node)
	for _, definition := range d.selection.DefinitionsOf(a) {
		result := withoutDenies.evaluateDefinition(definition.Rule)
		if result.present || result.err != nil {
			return true
		}
	}
	return false
}
