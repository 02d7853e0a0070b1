package suggest

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// answer is what some policies give a need. It counts each node once for each asker that could run on it.
type answer struct {
	visible int
	// gaps has one entry for each reason for which the attribute is withheld.
	gaps []*gap
}

// gap is where an attribute is withheld for one reason.
type gap struct {
	// outcome is an example, for asker on node. The node is nil if the asker fits none that is known.
	outcome engine.Outcome
	asker   asker
	node    *workload.Node
}

func (g *gap) where() string {
	if g.node == nil {
		return "on any node"
	}
	return "on node " + g.node.Name()
}

// gap returns nil if the attribute is nowhere withheld for that reason.
func (a *answer) gap(reason engine.Reason) *gap {
	i := slices.IndexFunc(a.gaps, func(g *gap) bool { return g.outcome.Reason == reason })
	if i < 0 {
		return nil
	}
	return a.gaps[i]
}

// add counts one outcome. As the example of a gap, it prefers an asker that requires the attribute.
func (a *answer) add(outcome engine.Outcome, from asker, node *workload.Node) {
	if outcome.Visible {
		a.visible++
		return
	}
	known := a.gap(outcome.Reason)
	switch {
	case known == nil:
		a.gaps = append(a.gaps, &gap{outcome: outcome, asker: from, node: node})
	case from.requires() && !known.asker.requires():
		*known = gap{outcome: outcome, asker: from, node: node}
	}
}

// decider asks the engine about needs, under one set of policies.
type decider struct {
	set    *engine.PolicySet
	nodes  []*workload.Node
	survey *engine.Survey
	// affinities follows from set.
	affinities *workload.Affinities
}

// newDecider decides under the existing policies and some suggested ones, as they would once approved.
func (s *suggester) newDecider(suggested []Policy) *decider {
	return s.deciderFor(engine.NewPolicySet(s.withExisting(suggested)...))
}

func (s *suggester) deciderFor(set *engine.PolicySet) *decider {
	return &decider{set: set, nodes: s.nodes, survey: set.Survey(workload.EngineNodes(s.nodes)), affinities: workload.NewAffinities(set)}
}

func (s *suggester) withExisting(suggested []Policy) []*engine.Policy {
	all := slices.Clone(s.existing)
	for _, p := range suggested {
		all = append(all, p.compiled)
	}
	return all
}

// answer delivers to each asker on each of its nodes, as the controller would.
func (d *decider) answer(n *need) answer {
	var result answer
	for _, a := range n.askers {
		if len(a.nodes) == 0 {
			result.add(d.set.OutcomeOnAnyNode(a.ns, a.SelectedLabels(), n.attribute), a, nil)
			continue
		}
		deliverOn := d.survey.Deliveries(a.ns, a.Request)
		var last *engine.Delivery
		for _, node := range a.nodes {
			// A gap needs only one example.
			switch delivery := deliverOn(node); {
			case delivery.Outcomes[a.ask].Visible:
				result.visible++
			case last == nil || delivery.Outcomes[a.ask].Reason != last.Outcomes[a.ask].Reason:
				result.add(delivery.Outcomes[a.ask], a, d.nodes[node])
				last = delivery
			}
		}
	}
	return result
}

// afterSteering returns a need whose askers have only the nodes that matter once their node affinity is added.
func (d *decider) afterSteering(n *need) *need {
	steered := *n
	steered.askers = slices.Clone(n.askers)
	for i, a := range steered.askers {
		if landing := d.affinities.Landing(a.Workload, a.ns, d.nodes); len(landing.Steering().ToAdd) > 0 {
			steered.askers[i].nodes = slices.DeleteFunc(slices.Clone(a.nodes), func(node int) bool { return !landing.Concerns(d.nodes[node]) })
		}
	}
	return &steered
}

// exposure returns where a need's namespace sees its attribute, among all the nodes. It is nil if that is nowhere.
func (d *decider) exposure(n *need) *engine.Exposure {
	return d.survey.View(n.askers[0].ns).Exposure(n.attribute)
}
