package engine

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

const maxDeliverySize = 64 << 10

// Delivery is the answer to a request.
type Delivery struct {
	// Annotations and Labels are all the controller-owned keys that the pod
	// should have, except KeyChangedAt. They pass Kubernetes' validation, and
	// leave room for that key.
	Annotations, Labels map[string]string
	// Outcomes has one entry for each of the request's Asks, in their order.
	Outcomes []Outcome
	// Ready is true if every required attribute is delivered.
	Ready bool
	// Unlabelled holds the delivered attributes that were wanted as labels, and
	// that no label can hold.
	Unlabelled []Attribute
}

// Holding is what a pod has already.
type Holding struct {
	Annotations, Labels map[string]string
	// Finished marks a pod that has succeeded or failed.
	Finished bool
}

// Deliver answers for a pod that is being placed on the decision's node.
func (r Request) Deliver(d *Decision) Delivery { return r.Redeliver(d, Holding{}) }

// Redeliver answers for a pod that is on the node already. Where the reason is
// Error or Conflict, the pod keeps what it has while something could still allow
// it and no working deny could cover it. That outcome is marked Kept.
// A finished pod only has things withdrawn.
func (r Request) Redeliver(d *Decision, has Holding) Delivery {
	out := Delivery{Annotations: map[string]string{}, Labels: map[string]string{}, Outcomes: make([]Outcome, len(r.Asks))}
	for i, ask := range r.Asks {
		out.Outcomes[i] = has.settle(d, ask.Attribute)
	}
	r.fit(out.Outcomes)
	if !r.Active || r.room() < 0 {
		return out
	}

	var missing []string
	out.Ready = true
	withdrawn := false
	for i, ask := range r.Asks {
		key, o := ask.Attribute.AnnotationKey(), out.Outcomes[i]
		if !o.Visible {
			_, had := has.Annotations[key]
			missing, withdrawn = append(missing, string(ask.Attribute)), withdrawn || had
			out.Ready = out.Ready && !ask.Required
			continue
		}
		out.Annotations[key] = o.Value
		if _, labelled := has.Labels[key]; !ask.Label || has.Finished && !labelled {
			continue
		}
		if len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(o.Value)) > 0 {
			out.Unlabelled = append(out.Unlabelled, ask.Attribute)
		} else {
			out.Labels[key] = o.Value
		}
	}
	if out.Ready && (!has.Finished || has.Annotations[KeyReady] != "") {
		out.Annotations[KeyReady] = "true"
	}
	if len(missing) > 0 && (!has.Finished || withdrawn || has.Annotations[KeyMissing] != "") {
		out.Annotations[KeyMissing] = strings.Join(missing, ",")
	}
	return out
}

// fit withholds what is past the pod's limits. Required attributes go in first.
func (r Request) fit(outcomes []Outcome) {
	room, budget := r.room(), maxDeliverySize
	for _, required := range []bool{true, false} {
		for i, ask := range r.Asks {
			o := &outcomes[i]
			if ask.Required != required || !o.Visible {
				continue
			}
			size := len(ask.Attribute.AnnotationKey()) + len(o.Value)
			if size > room || len(o.Value) > budget {
				o.Visible, o.Value, o.Reason = false, "", TooLarge
				continue
			}
			room, budget = room-size, budget-len(o.Value)
		}
	}
}
