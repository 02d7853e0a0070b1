package preview

import (
	"fmt"
	"maps"
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/explain"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// noteAsksForNothing is the note on a workload that has no request.
const noteAsksForNothing = "it asks for nothing, so nodeinfo leaves it alone"

// Previewer previews workloads and namespaces under the policies of an inventory.
// It decides nothing itself. It makes the same calls to the engine as the controller
// does, which is why a preview shows exactly what a container gets.
type Previewer struct {
	Inventory *input.Inventory
	// Nodes holds the nodes to preview on, in order of name.
	Nodes []*workload.Node
	// IgnorePlacement is true to preview on every one of Nodes, even where a workload could not land.
	IgnorePlacement bool
	// Explain is true to say which rules decided each attribute.
	Explain bool
}

// Workload previews w on each node that it could land on. Nodes on which it gets the
// same share a result. It is an error if w fits no node.
func (p Previewer) Workload(w *workload.Workload) ([]Result, error) {
	ns, err := p.Inventory.NamespaceFor(&p.Inventory.Policies, w.Namespace)
	if err != nil {
		return nil, err
	}
	var groups resultGroups
	placement := w.Placement()
	nodesByObstacle := map[string]int{}
	for _, node := range p.Nodes {
		obstacle := placement.Obstacle(node)
		if obstacle != "" && !p.IgnorePlacement {
			nodesByObstacle[obstacle]++
			continue
		}
		result, delivery := p.workloadResult(w, ns, node)
		if obstacle != "" {
			result.Notes = append(result.Notes, "it would not land here: "+obstacle)
		}
		// What the containers read follows from the attributes, so it is worked out once for each group.
		if group, isNew := groups.add(node.Name(), result); isNew {
			group.Containers = w.Containers(delivery.Annotations)
			if w.IsOn(node) {
				w.SetContainerStates(group.Containers)
			}
		}
	}
	if len(groups.results) == 0 {
		return nil, fitsNoNodeError(w, nodesByObstacle)
	}
	return groups.results, nil
}

// OnNode returns what w is given on one node, and what its containers then read.
func (p Previewer) OnNode(w *workload.Workload, ns *engine.Namespace, node *workload.Node) (engine.Delivery, []workload.Container) {
	_, delivery := deliver(w, p.decide(ns, node), node)
	return delivery, w.Containers(delivery.Annotations)
}

func (p Previewer) decide(ns *engine.Namespace, node *workload.Node) *engine.Decision {
	return p.Inventory.Policies.Set().Decide(ns, node.Node)
}

// deliver answers as the controller would. asks[i] is what delivery.Outcomes[i] answers.
func deliver(w *workload.Workload, decision *engine.Decision, node *workload.Node) (asks []engine.Ask, delivery engine.Delivery) {
	if w.Served {
		return w.Request.Asks, w.Deliver(decision, node)
	}
	// Admission does not wire a pod that is not served. A copy is wired here, only to learn what it goes without.
	asks = engine.ReadRequest(engine.Wire(w.Pod).Pod).Asks
	for _, ask := range asks {
		delivery.Outcomes = append(delivery.Outcomes, engine.Outcome{Attribute: ask.Attribute, Reason: engine.NotAllowed})
	}
	return asks, delivery
}

// workloadResult returns the result for one node, without its containers, and the delivery that it describes.
func (p Previewer) workloadResult(w *workload.Workload, ns *engine.Namespace, node *workload.Node) (Result, engine.Delivery) {
	decision := p.decide(ns, node)
	asks, delivery := deliver(w, decision, node)
	result := Result{
		Namespace:  w.Namespace,
		Workload:   w.String(),
		Attributes: map[engine.Attribute]string{},
		Labels:     delivery.Labels,
	}
	for i, outcome := range delivery.Outcomes {
		if outcome.Visible {
			result.Attributes[outcome.Attribute] = outcome.Value
		} else {
			missing := Missing{Attribute: outcome.Attribute, Required: asks[i].Required, Reason: outcome.Reason}
			result.Missing = append(result.Missing, missing)
		}
		if p.Explain && w.Served {
			result.Explanations = append(result.Explanations, explain.Outcome(&p.Inventory.Policies, decision, node, outcome))
		}
	}
	for _, attribute := range delivery.Unlabelled {
		result.Notes = append(result.Notes, fmt.Sprintf("%s sets no label, since its value is not a valid one", attribute))
	}
	if note := p.workloadNote(w, node, delivery); note != "" {
		result.Notes = append(result.Notes, note)
	}
	return result, delivery
}

// workloadNote says why w may not have what the policies alone would suggest. It is empty if nothing stands in the way.
func (p Previewer) workloadNote(w *workload.Workload, node *workload.Node, delivery engine.Delivery) string {
	switch {
	case w.Static:
		return "static pods receive nothing: the kubelet runs them from a file, not from the API"
	case !w.Served:
		return p.unservedNote(w.Namespace)
	case w.Unwired():
		return "the pod was admitted without being wired: recreate it"
	case w.RanUngated():
		return "the pod was admitted without the gate, so a container may have started before its values came: recreate it"
	case !w.Request.Active:
		return noteAsksForNothing
	case w.IsOn(node):
		if keys := w.Drift(delivery); len(keys) > 0 {
			return "this is the policies' answer; the pod now differs in " + plural.Some(keys, 3)
		}
	}
	return ""
}

func fitsNoNodeError(w *workload.Workload, nodesByObstacle map[string]int) error {
	var reasons []string
	for _, obstacle := range slices.Sorted(maps.Keys(nodesByObstacle)) {
		reasons = append(reasons, fmt.Sprintf("%s (%s)", obstacle, plural.Count(nodesByObstacle[obstacle], "node")))
	}
	return fmt.Errorf("%s fits no node: %s; name one with --node to preview it there anyway", w.Ref, plural.Some(reasons, 3))
}
