package delivery

import (
	"nodeinfo.dev/nodeinfo/engine/internal/combine"
	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/internal/pods"
)

// decideWithPin returns the outcome of an attribute for a pod that has the text old for it, and a record of a pin.
// docs/pods.md gives these rules under "Pinning a value".
func decideWithPin(d *decision.Decision, ask pods.Ask, old string, pin pods.Pin, finished bool) decision.Outcome {
	a := ask.Attribute
	current := d.Outcome(a)
	if current.Visible && current.Value == old {
		return current
	}

	state := decision.PinEnded
	if ask.Pinned {
		state = d.CheckPin(a, old, pin.Basis)
	}
	switch {
	case state == decision.PinHolds:
		return decision.Outcome{Attribute: a, Visible: true, PinDiffers: true, Value: old}
	case state == decision.PinEnded && pin.Differs:
		// The text came from the node as it used to be. Reconsider judges by the node as it is, so it cannot vouch for it.
		return decideAfresh(current, finished)
	default:
		return d.Reconsider(a, old, finished)
	}
}

// decideAfresh returns the outcome for a pod that has no text that it could keep.
func decideAfresh(current decision.Outcome, finished bool) decision.Outcome {
	if finished && current.Visible {
		return decision.Outcome{Attribute: current.Attribute, Reason: combine.Absent}
	}
	return current
}

// addPins records each pinned attribute that is delivered, given the records that the pod has.
func (d *Delivery) addPins(request pods.Request, decided *decision.Decision, had pods.Pins, finished bool) {
	pins := pods.Pins{}
	for i, ask := range request.Asks {
		outcome := d.Outcomes[i]
		pin, isRecorded := had[ask.Attribute]
		switch {
		case !outcome.Visible:
			continue
		case outcome.Kept || finished:
			// Nothing new is known of where the text came from. The record stays even if the pod
			// no longer asks for the pin, since it says whether the text is an older node's.
			if isRecorded && (ask.Pinned || pin.Differs) {
				pins[ask.Attribute] = pin
			}
		case outcome.PinDiffers:
			pins[ask.Attribute] = pods.Pin{Basis: pin.Basis, Differs: true}
		case !ask.Pinned:
			continue
		case decided.CanPin(ask.Attribute, outcome.Value):
			pins[ask.Attribute] = pods.Pin{Basis: decided.PinBasis(ask.Attribute, outcome.Value)}
		default:
			d.Unpinned = append(d.Unpinned, ask.Attribute)
		}
	}
	pins.WriteTo(d.Annotations)
}
