package scope

import (
	"fmt"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Held says on which nodes the gate would keep a workload's pods from starting.
type Held struct {
	// Fits counts the nodes that the workload could land on. If no node at all would
	// hold it, the count stops at 1.
	Fits int
	// Nodes holds those of them on which it is held, in order.
	Nodes []int
}

// WhereHeld works out where w is held. Its namespace must be in scope.
func (s *Scope) WhereHeld(w *workload.Workload) Held {
	if w.Pod.Spec.NodeName != "" {
		return s.heldOnOwnNode(w)
	}
	var unready engine.NodeSet
	if w.Gated() {
		unready = s.Survey.Unready(s.Namespaces[w.Namespace], w.Request)
	}
	readyEverywhere := unready.Len() == 0

	var held Held
	placement := w.Placement()
	for i, node := range s.Nodes {
		if !placement.Fits(node) {
			continue
		}
		held.Fits++
		if readyEverywhere {
			break // It is enough to know that it fits somewhere.
		}
		if unready.Has(i) {
			held.Nodes = append(held.Nodes, i)
		}
	}
	return held
}

// heldOnOwnNode is for a workload that names its node, which is then the only one that it fits.
func (s *Scope) heldOnOwnNode(w *workload.Workload) Held {
	node, found := s.NodeIndex(w)
	if !found {
		return Held{}
	}
	if w.Finished() || s.Deliver(w, node).Ready || !w.Gated() {
		return Held{Fits: 1}
	}
	return Held{Fits: 1, Nodes: []int{node}}
}

// Missing names the required attributes that w lacks on a node, each with its reason.
func (s *Scope) Missing(w *workload.Workload, node int) []string {
	var missing []string
	for i, outcome := range s.Deliver(w, node).Outcomes {
		if !outcome.Visible && w.Request.Asks[i].Required {
			missing = append(missing, fmt.Sprintf("%s (%s)", outcome.Attribute, outcome.Reason))
		}
	}
	return missing
}
