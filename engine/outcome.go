package engine

// Reason says why an attribute is withheld.
type Reason string

// The reasons, in order of precedence.
const (
	// Denied: a deny is true for the attribute, or for one that the value looked up.
	Denied Reason = "Denied"
	// Error: an expression that has a say failed, or the text cannot be delivered.
	Error Reason = "Error"
	// Conflict: policies give different results under one value name.
	Conflict Reason = "Conflict"
	// Absent: the node lacks the attribute, or the value is none.
	Absent Reason = "Absent"
	// NotAllowed: no allow is true, or no policy that applies defines the value.
	NotAllowed Reason = "NotAllowed"
	// TooLarge: the attribute is past its own size limit, or the pod's.
	TooLarge Reason = "TooLarge"
)

// doubtful reports whether the policies failed to give an answer.
func (r Reason) doubtful() bool { return r == Error || r == Conflict }

// Outcome is the decision on one attribute. Causes and DerivedFrom tell of the
// node and the policies, so they are not for tenants.
type Outcome struct {
	Attribute Attribute
	// Visible is false in the zero value.
	Visible bool
	// Kept is true if the attribute is visible only because the pod has it already,
	// as [Request.Redeliver] describes. It is never true for [All].
	Kept bool
	// Value is set only if the attribute is visible.
	Value string
	// Reason is set only if it is not.
	Reason Reason
	// Causes holds the rules that decided, by policy name and then position.
	// It is empty where none did, as when no allow is true.
	Causes []Cause
	// DerivedFrom holds, for a value, each attribute that was looked up or
	// looped over, whether or not the node has it. It is sorted.
	DerivedFrom []Attribute
}

// Cause is one rule's part in an outcome.
type Cause struct {
	Rule RuleRef
	// Input is set where the rule was asked about an attribute that a value
	// looked up, and not about the value itself.
	Input Attribute
	// Err is set if the rule failed.
	Err error
}

// Step is what one expression gave.
type Step struct {
	Rule RuleRef
	// Holds is true for a condition that is true, and for a value that gave a result.
	Holds bool
	Err   error
}

func withheld(a Attribute, reason Reason, causes []Cause) Outcome {
	return Outcome{Attribute: a, Reason: reason, Causes: causes}
}

// shown makes the attribute visible if its text can be delivered.
func shown(a Attribute, value string, causes []Cause) Outcome {
	switch {
	case !isText(value):
		return withheld(a, Error, []Cause{{Rule: causes[0].Rule, Err: errNotText}})
	case len(value) > maxAttributeSize:
		return withheld(a, TooLarge, causes)
	}
	return Outcome{Attribute: a, Visible: true, Value: value, Causes: causes}
}
