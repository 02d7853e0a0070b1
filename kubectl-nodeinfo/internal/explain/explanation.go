package explain

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/internal/spell"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Explanation says why an attribute is visible, or is not.
type Explanation struct {
	Attribute engine.Attribute `json:"attribute"`
	// Reason is empty if it is visible.
	Reason engine.Reason `json:"reason,omitempty"`
	Rules  []Rule        `json:"rules"`
	// DerivedFrom is what a value read, and Absent the part of it that the node lacks.
	DerivedFrom []engine.Attribute `json:"derivedFrom,omitempty"`
	Absent      []engine.Attribute `json:"absent,omitempty"`
	// Inputs is the text of the rest, where the value came to nothing with it.
	Inputs map[engine.Attribute]string `json:"inputs,omitempty"`
	Hints  []string                    `json:"hints,omitempty"`
}

// Rule is a rule that decided.
type Rule struct {
	Name        string              `json:"name"`
	Kind        engine.RuleKind     `json:"kind"`
	Position    diagnostic.Position `json:"position"`
	Description string              `json:"description,omitempty"`
	// Input is the attribute that a value looked up, if the rule was asked about that.
	Input engine.Attribute `json:"input,omitempty"`
	Error string           `json:"error,omitempty"`
}

// String is the rule's part in the decision, on one line.
func (r Rule) String() string {
	text := fmt.Sprintf("%s %s at %s", r.Kind, r.Name, r.Position)
	if r.Input != "" {
		text += fmt.Sprintf(", on its input %s", r.Input)
	}
	if r.Error != "" {
		text += ", failed: " + r.Error
	}
	return text
}

// Rules places causes in their files.
func Rules(policies *input.Policies, causes []engine.Cause) []Rule {
	const longestError = 200 // CEL may quote a whole annotation
	var rules []Rule
	for _, cause := range causes {
		r := Rule{
			Name: cause.Rule.String(), Kind: cause.Rule.Kind, Position: policies.Locate(cause.Rule),
			Description: policies.Rule(cause.Rule).Description, Input: cause.Input,
		}
		if cause.Err != nil {
			if r.Error = cause.Err.Error(); len(r.Error) > longestError {
				r.Error = fmt.Sprintf("%.*s...", longestError, r.Error)
			}
		}
		rules = append(rules, r)
	}
	return rules
}

// Outcome names the rules behind an outcome, and points at near misses.
func Outcome(policies *input.Policies, d *engine.Decision, node *workload.Node, o engine.Outcome) Explanation {
	e := Explanation{Attribute: o.Attribute, Reason: o.Reason, Rules: Rules(policies, o.Causes), DerivedFrom: o.DerivedFrom}
	e.Inputs = map[engine.Attribute]string{}
	for _, a := range o.DerivedFrom {
		if text, present := node.Get(a); !present {
			e.Absent = append(e.Absent, a)
		} else if !o.Visible && o.Reason != engine.Denied && o.Reason != engine.TooLarge {
			e.Inputs[a] = text
		}
	}
	isValue := o.Attribute.Source() == "value"
	switch {
	case o.Attribute == engine.All && o.Visible:
		e.Hints = []string{"preview the namespace with --explain to see why each member is there"}
	case o.Kept:
		e.Hints = []string{"the pod keeps what it has, since it has finished or the policies give no clear answer"}
	case o.Reason == engine.TooLarge:
		e.Hints = []string{"an attribute may have 32 KiB, and a pod 64 KiB of them, within 256 KiB of annotations"}
	case o.Reason == engine.Absent && !isValue:
		e.Hints = append([]string{"the node does not have it"}, nearMisses(node, o.Attribute)...)
	case o.Reason == engine.Absent || o.Reason == engine.Error:
		for _, a := range e.Absent {
			e.Hints = append(e.Hints, nearMisses(node, a)...)
		}
	case o.Reason == engine.NotAllowed && isValue:
		e.Hints = []string{undefinedValue(policies, o.Attribute)}
	case o.Reason == engine.NotAllowed:
		e.Hints = []string{noAllow(d)}
	}
	return e
}

// nearMisses finds what the node has that a may have been meant to be.
func nearMisses(node *workload.Node, a engine.Attribute) []string {
	var hints, siblings []string
	for other := range node.Attributes() {
		switch {
		case other.Key() == a.Key():
			hints = append(hints, fmt.Sprintf("the node has %s: the same key, but not as %s", other, withArticle(a.Source())))
		case other.Source() != a.Source():
		case path.Base(other.Key()) == path.Base(a.Key()):
			hints = append(hints, fmt.Sprintf("the node has %s, with another prefix", other))
		default:
			siblings = append(siblings, other.Key())
		}
	}
	if a.Source() == "address" { // InternalIP is no typo of ExternalIP
		siblings = slices.DeleteFunc(siblings, func(key string) bool { return !strings.EqualFold(key, a.Key()) })
	}
	if key, ok := spell.Nearest(a.Key(), siblings); ok {
		hints = append(hints, fmt.Sprintf("the node has %s/%s: is one of them misspelt?", a.Source(), key))
	}
	return hints
}

func withArticle(source string) string {
	if source[0] == 'a' || source[0] == 'i' {
		return "an " + source
	}
	return "a " + source
}

func undefinedValue(policies *input.Policies, a engine.Attribute) string {
	var names, elsewhere []string
	for _, rule := range policies.Set().Rules() {
		if rule.Kind != engine.KindValue {
			continue
		}
		if names = append(names, rule.Name); rule.Name == a.Key() {
			elsewhere = append(elsewhere, fmt.Sprintf("%s at %s", rule.Policy, policies.Locate(engine.RuleRef{Policy: rule.Policy, Kind: engine.KindMatch})))
		}
	}
	if len(elsewhere) > 0 {
		return "it is defined only where the match is false for this namespace: " + plural.Some(elsewhere, 2)
	}
	if name, ok := spell.Nearest(a.Key(), names); ok {
		return fmt.Sprintf("no policy defines it: did you mean value/%s?", name)
	}
	return "no policy defines it"
}

func noAllow(d *engine.Decision) string {
	var applying []string
	for _, match := range slices.DeleteFunc(d.Matches(), func(s engine.Step) bool { return !s.Holds }) {
		applying = append(applying, match.Rule.Policy)
	}
	if len(applying) == 0 {
		return "no policy matches this namespace"
	}
	return "no allow is true for it in the policies that apply: " + plural.Some(applying, 4)
}

// ListAttributes names the first few of some attributes.
func ListAttributes(attributes []engine.Attribute) string {
	names := make([]string, len(attributes))
	for i, a := range attributes {
		names[i] = string(a)
	}
	return plural.Some(names, 4)
}
