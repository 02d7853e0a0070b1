package preview

import (
	"fmt"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/offer"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

const noteObserved = "you may not read nodes or policies, so this is all that you can see: " +
	"what the pod was given, and whether the rest is offered"

// given reads off an existing pod what it has been given.
func given(inv *inventory.Inventory, w *workload.Workload) Result {
	result := Result{
		Namespace:  w.Namespace,
		Label:      w.Label(),
		Nodes:      strings.Fields(w.Pod.Spec.NodeName), // This is empty for a pod that has no node yet.
		Attributes: map[engine.Attribute]string{},
		Labels:     map[string]string{},
		Containers: w.Containers(w.Pod.Annotations, w.PresentKeys()...),
		Observed:   true,
	}
	result.setProjectedKeys(w.PresentKeys())
	result.addPresentState(inv, w)
	for _, ask := range w.Request.Asks {
		key := ask.Attribute.AnnotationKey()
		if value, ok := w.Pod.Annotations[key]; ok {
			result.Attributes[ask.Attribute] = value
		} else {
			result.Missing = append(result.Missing, Missing{Attribute: ask.Attribute, Required: ask.Required})
		}
		if value, ok := w.Pod.Labels[key]; ok {
			result.Labels[key] = value
		}
	}
	return result
}

// OnDeletedNode is for an existing pod whose Node is gone, so that there is nothing to decide from.
func OnDeletedNode(inv *inventory.Inventory, w *workload.Workload) Result {
	result := given(inv, w)
	for i := range result.Missing {
		result.Missing[i].Reason = engine.Absent
	}
	result.Notes = append(result.Notes, "the pod's Node has been deleted, so it can keep only pinned texts; this is what it has now")
	return result
}

// Observe reads off an existing pod what it has been given. It serves a tenant who may not
// read nodes or policies. Only if the pod lacks something does it ask what the namespace is offered.
func Observe(inv *inventory.Inventory, w *workload.Workload, askOffers func() (offer.List, error)) Result {
	result := given(inv, w)
	answered := w.Pod.Annotations[engine.KeyReady] != "" || w.Pod.Annotations[engine.KeyMissing] != ""
	switch {
	case !w.Request.Active && w.HasProjectedKeys():
	case !w.Request.Active:
		result.Notes = append(result.Notes, noteAsksForNothing)
	case w.AtSchedulingGate():
		result.Notes = append(result.Notes, noteSchedulingGate+" until the controller can add its node affinity")
	case w.Pod.Spec.NodeName == "":
		result.Notes = append(result.Notes, "the pod has no node yet")
	case !answered:
		result.Notes = append(result.Notes, "the controller has not answered yet")
	}
	if differing := w.Pod.Annotations[engine.KeyPinDiffers]; differing != "" {
		for name := range strings.SplitSeq(differing, ",") {
			result.Notes = append(result.Notes, notePinDiffers(engine.Attribute(name)))
		}
	}
	if len(result.Missing) > 0 && !w.Static {
		explainMissing(&result, w, askOffers)
	}
	result.Notes = append(result.Notes, noteObserved)
	return result
}

// explainMissing tells what is not offered in the namespace from what is not on the pod's node.
func explainMissing(result *Result, w *workload.Workload, askOffers func() (offer.List, error)) {
	offered, err := askOffers()
	if err != nil {
		result.Notes = append(result.Notes, strings.ReplaceAll(err.Error(), "\n", "; "))
		return
	}
	withheld := strings.Split(w.Pod.Annotations[engine.KeyMissing], ",")
	for i := range result.Missing {
		missing := &result.Missing[i]
		name := string(missing.Attribute)
		nodes := offered.NodesWith(missing.Attribute)
		switch {
		case offered.Lacks(missing.Attribute):
			result.Notes = append(result.Notes, offered.DescribeLack(missing.Attribute))
			if nodes == offer.None {
				missing.Reason = NotOffered
			}
		case w.Finished() || !slices.Contains(withheld, name):
			// The controller has not decided for this pod, or no longer does, so nothing is known of its node.
			result.Notes = append(result.Notes, fmt.Sprintf("%s is offered on %s nodes", name, nodes))
		case engine.HasWithdrawnPin(w.Pod.Annotations, missing.Attribute):
			result.Notes = append(result.Notes, fmt.Sprintf("%s is offered on %s nodes, but %s", name, nodes, onlyFirstText))
		case nodes == offer.Some:
			missing.Reason = NotOnThisNode
			result.Notes = append(result.Notes, name+" is offered in this namespace, but not on this node")
		default:
			result.Notes = append(result.Notes, name+" is offered on all nodes: "+
				"it is about to arrive, the pod has no room for it, or its Node has been deleted")
		}
	}
}
