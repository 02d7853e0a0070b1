package engine

import (
	"encoding/json"
	"slices"
)

// This file decides what becomes of text that a pod has already, when the
// policies give no clear answer. The pod keeps the text only while something
// could still allow it, and no working deny could cover it. A working deny is
// one whose policy matches and whose expression evaluates.

// settle returns the outcome of one attribute for a pod, given what the pod has.
func (has Holding) settle(d *Decision, a Attribute) Outcome {
	old, had := has.Annotations[a.AnnotationKey()]
	if had && a == All {
		return has.settleAll(d, old)
	}
	if had {
		return has.settleText(d, a, old)
	}
	o := d.Outcome(a)
	if has.Finished && o.Visible {
		return withheld(a, Absent, nil)
	}
	return o
}

// settleText returns the outcome of an attribute for which the pod has the text old.
func (has Holding) settleText(d *Decision, a Attribute, old string) Outcome {
	o := d.Outcome(a)
	// A finished pod is not given new text, so its old text is judged like a doubtful one.
	outdated := has.Finished && o.Visible && o.Value != old
	if !o.Reason.doubtful() && !outdated {
		return o
	}
	if denies := d.deniesCovering(a, old); len(denies) > 0 {
		return withheld(a, Denied, denies)
	}
	if d.couldAllow(a, old) {
		return Outcome{Attribute: a, Visible: true, Kept: true, Value: old}
	}
	if outdated {
		return withheld(a, NotAllowed, nil)
	}
	return o
}

// settleAll settles each member of the object on its own, so that doubt about
// one neither drops it nor keeps another that is now denied.
func (has Holding) settleAll(d *Decision, old string) Outcome {
	var before map[Attribute]string
	if json.Unmarshal([]byte(old), &before) != nil {
		before = nil
	}
	members := map[Attribute]string{}
	if !has.Finished {
		members = d.members()
	}
	for a, text := range before {
		if _, decided := members[a]; decided || a == All {
			continue
		}
		if o := has.settleText(d, a, text); o.Visible {
			members[a] = o.Value
		}
	}
	return allOutcome(members)
}

// deniesCovering returns the working denies that are true for the text of a, or
// for an attribute that the text of a value could have been made from.
func (d *Decision) deniesCovering(a Attribute, text string) []Cause {
	denies := d.ask(d.selected.deny, a, text).held
	for _, definition := range d.selected.definitionsOf(a) {
		for _, input := range d.possibleInputs(definition.rule) {
			denies = addObjections(denies, d.denial(input).held, input)
		}
	}
	return denies
}

// possibleInputs lists the attributes that a value's definition may read on this
// node. An evaluation that fails shows only the look-ups before the failure, so
// the list is taken from the expression too.
func (d *Decision) possibleInputs(definition *rule) []Attribute {
	reads := definition.reads.summary()
	if definition.err != nil {
		reads.Sources = sources // nothing is known of an expression that does not compile
	}
	inputs := slices.Concat(reads.Attributes, d.compute(definition).screen.read)
	for a := range d.node.Attributes() {
		if slices.Contains(reads.Sources, a.Source()) {
			inputs = append(inputs, a)
		}
	}
	return inputs
}

// couldAllow reports whether the pod could see a, and the text that it has for
// it, if every expression that fails were to turn out in its favour.
func (d *Decision) couldAllow(a Attribute, text string) bool {
	if a.Source() == sourceValue {
		return d.couldDefine(a)
	}
	if !d.someAllowMayHold(a, text) {
		return false
	}
	if d.node.unknown {
		return true
	}
	current, present := d.node.Get(a)
	return present && d.someAllowMayHold(a, current)
}

func (d *Decision) someAllowMayHold(a Attribute, text string) bool {
	allows := d.ask(d.selected.allow, a, text)
	return len(allows.held)+len(allows.failed) > 0
}

// couldDefine reports whether some definition of a value gives a result or fails,
// with no deny in its way.
func (d *Decision) couldDefine(a Attribute) bool {
	undenied := &Decision{selected: &selection{ns: d.selected.ns}, node: d.node}
	return slices.ContainsFunc(d.selected.definitionsOf(a), func(definition applied) bool {
		result := undenied.compute(definition.rule)
		return result.present || result.err != nil
	})
}
