package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/cel-go/common/types"
)

// truth is what a condition gave. One that failed does not hold.
type truth struct {
	holds bool
	err   error
}

func (r *rule) test(s *scope) truth {
	if r.err != nil {
		return truth{err: r.err}
	}
	result, err := r.eval(s)
	if err != nil {
		return truth{err: err}
	}
	holds, ok := result.(types.Bool)
	if !ok {
		return truth{err: fmt.Errorf("the expression must give bool, but gave %s", result.Type().TypeName())}
	}
	return truth{holds: bool(holds)}
}

// applied is a rule of a policy whose match is true, or failed.
type applied struct {
	*rule
	// doubt is the failure of that match. Whatever the rule would decide is then an Error.
	doubt *Cause
}

// selection is the rules that have a say in one namespace.
type selection struct {
	ns                  *Namespace
	matches             []Step
	allow, deny, values []applied
}

func (set *PolicySet) selectFor(ns *Namespace) *selection {
	s := &selection{ns: ns, matches: make([]Step, 0, len(set.policies))}
	for _, p := range set.policies {
		match := p.match.test(&scope{ns: ns})
		s.matches = append(s.matches, Step{Rule: p.match.ref, Holds: match.holds, Err: match.err})
		var doubt *Cause
		if match.err != nil {
			doubt = &Cause{Rule: p.match.ref, Err: match.err}
		} else if !match.holds {
			continue
		}
		apply := func(to []applied, rules []*rule) []applied {
			for _, r := range rules {
				to = append(to, applied{r, doubt})
			}
			return to
		}
		s.allow, s.deny, s.values = apply(s.allow, p.allow), apply(s.deny, p.deny), apply(s.values, p.values)
	}
	return s
}

// valueNames lists the values that the selected policies define.
func (s *selection) valueNames() []Attribute {
	names := make([]Attribute, len(s.values))
	for i, v := range s.values {
		names[i] = attribute(sourceValue, v.ref.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// definitionsOf returns the rules that define a. There are none unless it is a value.
func (s *selection) definitionsOf(a Attribute) []applied {
	var definitions []applied
	for _, v := range s.values {
		if v.ref.Name == a.Key() && a.Source() == sourceValue {
			definitions = append(definitions, v)
		}
	}
	return definitions
}

// Decision answers for one namespace on one node. It evaluates only what it is
// asked about, and is not safe for concurrent use.
type Decision struct {
	selected *selection
	node     *Node
	// observe, if set, hears what each rule gives.
	observe func(*rule, Attribute, truth)

	constant map[*rule]truth     // conditions that do not read attr
	denials  map[Attribute]votes // the denies' answers on the node's own attributes
}

// Decide applies the policies to a namespace and a node. A nil node is one of
// which nothing is known, as when its Node is deleted. Every outcome is then an
// Error, and [Request.Redeliver] tells what a pod there may keep.
func (set *PolicySet) Decide(ns *Namespace, node *Node) *Decision {
	if node == nil {
		node = &Node{unknown: true}
	}
	return &Decision{selected: set.selectFor(ns), node: node}
}

// Outcome decides one attribute, or [All].
func (d *Decision) Outcome(a Attribute) Outcome {
	switch {
	case d.node.unknown:
		return withheld(a, Error, nil)
	case a == All:
		return allOutcome(d.members())
	case a.Source() == sourceValue:
		return d.valueOutcome(a)
	}
	denial := d.denial(a)
	value, present := d.node.Get(a)
	switch {
	case len(denial.held) > 0:
		return withheld(a, Denied, denial.held)
	case len(denial.failed) > 0:
		return withheld(a, Error, denial.failed)
	case !present:
		return withheld(a, Absent, nil)
	}
	switch allows := d.ask(d.selected.allow, a, value); {
	case len(allows.held) > 0:
		return shown(a, value, allows.held)
	case len(allows.failed) > 0:
		return withheld(a, Error, allows.failed)
	}
	return withheld(a, NotAllowed, nil)
}

// Outcomes decides each attribute that the node has and each value that the
// namespace's policies define, in order of name.
func (d *Decision) Outcomes() []Outcome {
	var outcomes []Outcome
	for a := range d.node.Attributes() {
		outcomes = append(outcomes, d.Outcome(a))
	}
	for _, a := range d.selected.valueNames() { // "value" is the last source
		outcomes = append(outcomes, d.valueOutcome(a))
	}
	return outcomes
}

// members returns what All holds. Conditions and taints flap, so they come only by name.
func (d *Decision) members() map[Attribute]string {
	members := map[Attribute]string{}
	for _, o := range d.Outcomes() {
		if source := o.Attribute.Source(); o.Visible && source != sourceCondition && source != sourceTaint {
			members[o.Attribute] = o.Value
		}
	}
	return members
}

func allOutcome(members map[Attribute]string) Outcome {
	text, err := objectOf(members)
	if err != nil { // the members are text, so only their size can be at fault
		return withheld(All, TooLarge, nil)
	}
	return Outcome{Attribute: All, Visible: true, Value: text}
}

// Matches gives each policy's match for the namespace.
func (d *Decision) Matches() []Step { return slices.Clone(d.selected.matches) }

// Trace asks every rule that applies about one attribute, whether or not the
// outcome turns on it.
func (d *Decision) Trace(a Attribute) []Step {
	var steps []Step
	conditions := slices.Concat(d.selected.allow, d.selected.deny)
	value, _ := d.node.Get(a)
	if a.Source() == sourceValue {
		conditions = d.selected.deny
		for _, v := range d.selected.values {
			if v.doubt == nil && v.ref.Name == a.Key() {
				result := d.compute(v.rule)
				value = cmp.Or(value, result.text)
				steps = append(steps, Step{Rule: v.ref, Holds: result.present, Err: result.err})
			}
		}
	}
	for _, r := range conditions {
		if r.doubt == nil {
			result := d.test(r.rule, a, value)
			steps = append(steps, Step{Rule: r.ref, Holds: result.holds, Err: result.err})
		}
	}
	return steps
}

// votes holds the conditions that are true for an attribute, and those that failed.
type votes struct{ held, failed []Cause }

func (v *votes) add(other votes) {
	v.held, v.failed = union(v.held, other.held), union(v.failed, other.failed)
}

// union adds the causes that name a new rule, or a new input of one.
func union(causes, more []Cause) []Cause {
	for _, c := range more {
		if !slices.ContainsFunc(causes, func(old Cause) bool { return old.Rule == c.Rule && old.Input == c.Input }) {
			causes = append(causes, c)
		}
	}
	return causes
}

func (d *Decision) ask(conditions []applied, a Attribute, value string) votes {
	var v votes
	for _, r := range conditions {
		switch result := d.test(r.rule, a, value); {
		case !result.holds && result.err == nil:
		case r.doubt != nil:
			v.failed = union(v.failed, []Cause{*r.doubt})
		case result.holds:
			v.held = append(v.held, Cause{Rule: r.ref})
		default:
			v.failed = append(v.failed, Cause{Rule: r.ref, Err: result.err})
		}
	}
	return v
}

// denial asks the denies about a raw attribute, whether or not the node has it,
// so that a reason never tells whether a denied attribute exists.
func (d *Decision) denial(a Attribute) votes {
	v, known := d.denials[a]
	if !known {
		value, _ := d.node.Get(a)
		v = d.ask(d.selected.deny, a, value)
		if d.denials == nil {
			d.denials = map[Attribute]votes{}
		}
		d.denials[a] = v
	}
	return v
}

func (d *Decision) test(r *rule, a Attribute, value string) truth {
	if result, known := d.constant[r]; known {
		return result
	}
	result := r.test(&scope{ns: d.selected.ns, node: d.node, attr: a, attrValue: value})
	if d.observe != nil {
		d.observe(r, a, result)
	}
	if len(r.reads.attr) == 0 {
		if d.constant == nil {
			d.constant = map[*rule]truth{}
		}
		d.constant[r] = result
	}
	return result
}
