package results

import (
	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
)

// Verdict is what became of a claim.
type Verdict string

// A claim is Violated if it has a counterexample, and otherwise Unknown if it has a doubt.
const (
	Proved   Verdict = "proved"
	Violated Verdict = "violated"
	Unknown  Verdict = "unknown"
)

// Claim is a statement about every namespace and node, with what was found against it.
type Claim struct {
	Name            string
	Counterexamples []Counterexample
	Doubts          []Doubt
}

// Verdict sums the claim up.
func (c Claim) Verdict() Verdict {
	switch {
	case len(c.Counterexamples) > 0:
		return Violated
	case len(c.Doubts) > 0:
		return Unknown
	default:
		return Proved
	}
}

// Case is a namespace and a node that the API server would accept, and that show something.
type Case struct {
	// Attribute is empty in a case about a match.
	Attribute attribute.Attribute
	Namespace *corev1.Namespace
	Node      *corev1.Node
	// OtherNode is set in a case about what a loss gives away. Attribute is lost on Node and kept on OtherNode, though
	// the two differ only in Hidden, which the namespace may not see.
	OtherNode *corev1.Node
	Hidden    []attribute.Attribute
	// Sentence says what happens, and names all that is needed for it.
	Sentence string
}

// Place is a rule in one of the sets that a claim speaks of.
type Place struct {
	Rule RuleRef
	// InOther is true if the rule is not in the prover's set, but in the old one or among the guarantees.
	InOther bool
}

// Counterexample is a case in which a claim is false, as the real engine has confirmed.
type Counterexample struct {
	Case
	// Place is the rule that is to blame.
	Place
}

// Doubt is a question that was neither proved nor refuted.
type Doubt struct {
	// Subject is what the question was about: "value/NAME", or "SOURCE/*" for any attribute of a source.
	Subject string
	// Tested is set if the question was whether losing the subject gives away something hidden. It names what the
	// rule reads of the node, as attributes or as "SOURCE/*".
	Tested []string
	// Place is the rule that was not followed, or else the one that the question was about.
	Place
	// Excerpt is the part of that rule's expression that was not followed, or else what has changed. Offset is where it
	// starts, in runes.
	Excerpt string
	Offset  int
	// Obstacle is the part of some expression that was not followed, if that is not the excerpt.
	Obstacle string
	// Reason says why there is no answer.
	Reason string
}

// WarningKind is a kind of likely mistake.
type WarningKind string

const (
	// CanFail means that some valid input makes a rule fail.
	CanFail WarningKind = "can-fail"
	// CanConflict means that two definitions of one value can disagree.
	CanConflict WarningKind = "can-conflict"
	// DeadRule means that an allow or a value can never show anything.
	DeadRule WarningKind = "dead-rule"
)

// Warning is a likely mistake in a rule, or a search for one that came to no answer.
type Warning struct {
	Kind WarningKind
	// Rules holds the rule, or the definitions that disagree.
	Rules []RuleRef
	// Case has only a sentence for a dead rule, and is empty if there is a doubt.
	Case
	Doubt *Doubt
}

// Excess is a change to one policy by which the stored policies show, or may show, more than their baseline.
type Excess struct {
	// Policy is the policy's name. It may be one that only the baseline has, if it is its removal that shows more.
	Policy string
	// Example is a sentence that gives a case. It is empty if there is neither a case nor a proof.
	Example string
}
