package delivery

import (
	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/internal/pods"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// This file answers for a bound pod while the rules are changing, and so may be a set that nobody wrote.

// Withdraw takes from the pod what a deny objects to, and leaves its other texts as they are. It adds only
// the labels of those texts. The decision settled is that of the rules as they last settled.
func Withdraw(request pods.Request, now, settled *decision.Decision, has results.PodState) results.Delivery {
	objections := decision.NewObjections(now, settled)
	pins := pods.ReadPins(has.Annotations)
	outcomes := make([]results.Outcome, len(request.Asks))
	isKept := map[attribute.Attribute]bool{}
	for i, ask := range request.Asks {
		outcomes[i], isKept[ask.Attribute] = keep(objections, ask.Attribute, has, pins), true
	}
	delivery := assemble(request, outcomes, has)
	if has.Annotations[pods.KeyReady] == "" {
		// The pod would start without the optional attributes that it has yet to get.
		delete(delivery.Annotations, pods.KeyReady)
	}
	addPins(&delivery, request, now, has, pins, isKept)
	return delivery
}

// CatchUp is for rules that change without pause. An attribute follows the rules as they are now only if
// the earlier ones called for a change to it too. The others are left as by [Withdraw]. So an apply that
// began after the earlier rules, and may not have ended, gives and takes nothing but by its denies.
func CatchUp(request pods.Request, now, earlier *decision.Decision, has results.PodState) results.Delivery {
	objections := decision.NewObjections(now, earlier)
	pins := pods.ReadPins(has.Annotations)
	outcomes := make([]results.Outcome, len(request.Asks))
	isKept := map[attribute.Attribute]bool{}
	for i, ask := range request.Asks {
		a := ask.Attribute
		due, current := decide(earlier, ask, has, pins), decide(now, ask, has, pins)
		outcomes[i] = catchUpOn(objections, due, current, has, pins)
		isKept[a] = outcomes[i].Visible != current.Visible || outcomes[i].Value != current.Value
		if !isKept[a] {
			outcomes[i] = current // Whether a pin differs, and why an attribute is withheld, are as they are now.
		}
	}
	delivery := assemble(request, outcomes, has)
	addPins(&delivery, request, now, has, pins, isKept)
	return delivery
}

// catchUpOn takes an attribute's outcomes under the earlier rules and under the current ones.
func catchUpOn(objections *decision.Objections, due, current results.Outcome, has results.PodState, pins pods.Pins) results.Outcome {
	a := current.Attribute
	text, hasText := has.Annotations[a.AnnotationKey()]
	switch {
	case due.Visible == hasText && due.Value == text:
		return keep(objections, a, has, pins)
	case a == attribute.All && due.Visible && current.Visible && !current.PinDiffers:
		return objections.CatchUpOnAll(text, due.Value, current.Value)
	default:
		return current
	}
}

// keep returns what the pod has of an attribute, less what a deny objects to.
func keep(objections *decision.Objections, a attribute.Attribute, has results.PodState, pins pods.Pins) results.Outcome {
	text, hasText := has.Annotations[a.AnnotationKey()]
	if !hasText {
		return notGained(a)
	}
	outcome := objections.Outcome(a, text, pins[a].Differs)
	outcome.PinDiffers = outcome.Visible && pins[a].Differs
	return outcome
}
