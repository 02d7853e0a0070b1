package delivery

import (
	"cmp"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// Rules is what the policies say on a pod's node.
type Rules struct {
	Now *decision.Decision
	// Earlier is nil if the rules have settled. Otherwise it is as [Withdraw] takes it, or [CatchUp] if IsOverdue.
	Earlier   *decision.Decision
	IsOverdue bool
}

// judge says what text a projected key may have. It treats the key as the attribute's own annotation would be treated.
type judge struct {
	Rules
	// own has the outcomes of the pod's own request.
	own        []results.Outcome
	isFinished bool
	// made is nil until the objections are needed.
	made *decision.Objections
}

func (j *judge) objections() *decision.Objections {
	if j.made == nil {
		j.made = decision.NewObjections(j.Now, cmp.Or(j.Earlier, j.Now))
	}
	return j.made
}

// outcome decides an attribute for a key. The pod has the key as in old, which is zero if it has none.
func (j *judge) outcome(a attribute.Attribute, old results.ProjectedKey) results.Outcome {
	for _, own := range j.own {
		if own.Attribute == a {
			return own
		}
	}
	has := results.PodState{Finished: j.isFinished}
	isListed := old.Attribute == a
	if isListed && old.IsSet {
		has.Annotations = map[string]string{a.AnnotationKey(): old.Text}
	}
	ask := results.Ask{Attribute: a}
	switch {
	// A label that a Binding could not bring is still part of the bind, which does not wait for the rules to settle.
	case j.Earlier == nil || isListed && !old.IsSet:
		return decide(j.Now, ask, has, nil)
	case j.IsOverdue:
		return catchUpOn(j.objections(), decide(j.Earlier, ask, has, nil), decide(j.Now, ask, has, nil), has, nil)
	default:
		return keep(j.objections(), a, has, nil)
	}
}

// withdraws reports whether a key must lose its text at once: its attribute is withheld, or a deny objects to that text.
func (j *judge) withdraws(key results.ProjectedKey) bool {
	if !key.IsSet || key.Attribute == "" {
		return false
	}
	outcome := j.outcome(key.Attribute, key)
	if outcome.Visible && outcome.Value != key.Text {
		outcome = j.objections().Outcome(key.Attribute, key.Text, false)
	}
	return !outcome.Visible || outcome.Value != key.Text
}
