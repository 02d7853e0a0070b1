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

// Previewer previews on an inventory.
type Previewer struct {
	Inventory *input.Inventory
	Nodes     []*workload.Node
	// Chosen is true if the nodes are previewed whether or not a workload fits them.
	Chosen  bool
	Explain bool
}

// Namespace previews everything that a namespace may see.
func (p Previewer) Namespace(name string) ([]Result, error) {
	ns, err := p.Inventory.NamespaceFor(&p.Inventory.Policies, name)
	if err != nil {
		return nil, err
	}
	var groups grouping
	for _, node := range p.Nodes {
		d := p.Inventory.Policies.Set().Decide(ns, node.Node)
		r := Result{Namespace: name, Attributes: map[engine.Attribute]string{}}
		if !p.Inventory.Installation.Serves(name) {
			r.Notes = []string{p.whyUnserved(name)}
			groups.add(node.Name(), r)
			continue
		}
		var doubtful []string
		for _, o := range d.Outcomes() {
			if o.Visible {
				r.Attributes[o.Attribute] = o.Value
			} else if o.Reason == engine.Error || o.Reason == engine.Conflict || o.Reason == engine.TooLarge {
				doubtful = append(doubtful, fmt.Sprintf("%s (%s)", o.Attribute, o.Reason))
			}
			if p.Explain && o.Reason != engine.NotAllowed {
				r.Explanations = append(r.Explanations, explain.Outcome(&p.Inventory.Policies, d, node, o))
			}
		}
		if len(doubtful) > 0 {
			r.Notes = []string{"withheld by a fault: " + plural.Some(doubtful, 3)}
		}
		groups.add(node.Name(), r)
	}
	return groups.results, nil
}

func (p Previewer) whyUnserved(namespace string) string {
	if namespace == p.Inventory.Installation.Namespace {
		return "the controller does not serve its own namespace"
	}
	return "the controller does not serve this namespace: it is in the chart's excludeNamespaces"
}

// Workload previews each node that w could land on.
func (p Previewer) Workload(w *workload.Workload) ([]Result, error) {
	ns, err := p.Inventory.NamespaceFor(&p.Inventory.Policies, w.Namespace)
	if err != nil {
		return nil, err
	}
	var groups grouping
	placement, obstacles := w.Placement(), map[string]int{}
	for _, node := range p.Nodes {
		obstacle := placement.Obstacle(node)
		if obstacle != "" && !p.Chosen {
			obstacles[obstacle]++
			continue
		}
		r, annotations := p.describe(w, ns, node)
		if obstacle != "" {
			r.Notes = append(r.Notes, "it would not land here: "+obstacle)
		}
		if first := groups.add(node.Name(), r); first != nil {
			first.Containers = w.Containers(annotations)
			if w.IsOn(node) {
				w.AddStates(first.Containers)
			}
		}
	}
	if len(groups.results) == 0 {
		var reasons []string
		for _, obstacle := range slices.Sorted(maps.Keys(obstacles)) {
			reasons = append(reasons, fmt.Sprintf("%s (%s)", obstacle, plural.Count(obstacles[obstacle], "node")))
		}
		return nil, fmt.Errorf("%s fits no node: %s; name one with --node to preview it there anyway", w.Ref, plural.Some(reasons, 3))
	}
	return groups.results, nil
}

// On returns what w is given on one node, and what its containers then read.
func (p Previewer) On(w *workload.Workload, ns *engine.Namespace, node *workload.Node) (engine.Delivery, []workload.Container) {
	_, delivery := p.deliver(w, p.Inventory.Policies.Set().Decide(ns, node.Node), node)
	return delivery, w.Containers(delivery.Annotations)
}

// deliver answers as the controller would. The asks go with the delivery's outcomes.
func (p Previewer) deliver(w *workload.Workload, d *engine.Decision, node *workload.Node) ([]engine.Ask, engine.Delivery) {
	if !w.Served {
		asks := engine.ReadRequest(engine.Wire(w.Pod).Pod).Asks
		var nothing engine.Delivery
		for _, ask := range asks {
			nothing.Outcomes = append(nothing.Outcomes, engine.Outcome{Attribute: ask.Attribute, Reason: engine.NotAllowed})
		}
		return asks, nothing
	}
	return w.Request.Asks, w.Deliver(d, node)
}

// describe returns the result without its containers, and the pod's annotations.
func (p Previewer) describe(w *workload.Workload, ns *engine.Namespace, node *workload.Node) (Result, map[string]string) {
	r := Result{Namespace: w.Namespace, Workload: w.String(), Attributes: map[engine.Attribute]string{}}
	d := p.Inventory.Policies.Set().Decide(ns, node.Node)
	asks, delivery := p.deliver(w, d, node)
	r.Labels = delivery.Labels
	for i, o := range delivery.Outcomes {
		if o.Visible {
			r.Attributes[o.Attribute] = o.Value
		} else {
			r.Missing = append(r.Missing, Missing{o.Attribute, asks[i].Required, o.Reason})
		}
		if p.Explain && w.Served {
			r.Explanations = append(r.Explanations, explain.Outcome(&p.Inventory.Policies, d, node, o))
		}
	}
	for _, a := range delivery.Unlabelled {
		r.Notes = append(r.Notes, fmt.Sprintf("%s sets no label, since its value is not a valid one", a))
	}
	switch {
	case w.Static:
		r.Notes = append(r.Notes, "static pods receive nothing: the kubelet runs them from a file, not from the API")
	case !w.Served:
		r.Notes = append(r.Notes, p.whyUnserved(w.Namespace))
	case w.Unwired():
		r.Notes = append(r.Notes, "the pod was admitted without being wired: recreate it")
	case w.RanUngated():
		r.Notes = append(r.Notes, "the pod was admitted without the gate, so a container may have started before its values came: recreate it")
	case !w.Request.Active:
		r.Notes = append(r.Notes, "it asks for nothing, so nodeinfo leaves it alone")
	case w.IsOn(node):
		if keys := w.Drift(delivery); len(keys) > 0 {
			r.Notes = append(r.Notes, "this is the policies' answer; the pod now differs in "+plural.Some(keys, 3))
		}
	}
	return r, delivery.Annotations
}
