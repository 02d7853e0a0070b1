// Package projected works out what projections give the workloads of an inventory. Every command asks it, so that all agree.
package projected

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/results"
	"nodeinfo.dev/nodeinfo/internal/offer"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Projector answers for one set of projections, under one set of policies. It remembers what many workloads ask alike.
type Projector struct {
	inv         *inventory.Inventory
	projections *inventory.Projections
	set         engine.ProjectionSet
	policies    *engine.PolicySet
	nodes       []*workload.Node
	// survey is of those nodes. It is nil until it is needed.
	survey *engine.Survey

	matching   map[*engine.Namespace]engine.Matching
	views      map[*engine.Namespace]*engine.View
	offers     map[*engine.View]offer.List
	deliveries map[viewedAttribute]func(node int) *engine.Delivery
	lacking    map[viewedAttribute][]int
	decisions  map[viewedClass]*engine.Decision
}

type viewedAttribute struct {
	view      *engine.View
	attribute engine.Attribute
	asLabel   bool
}

type viewedClass struct {
	view  *engine.View
	class string
}

// New takes all the nodes that are known, in order of name. The survey is of those nodes under the policies, or nil.
func New(
	inv *inventory.Inventory, projections *inventory.Projections, policies *engine.PolicySet, nodes []*workload.Node, survey *engine.Survey,
) *Projector {
	return &Projector{
		inv: inv, projections: projections, set: projections.Set(), policies: policies, nodes: nodes, survey: survey,
		matching:   map[*engine.Namespace]engine.Matching{},
		views:      map[*engine.Namespace]*engine.View{},
		offers:     map[*engine.View]offer.List{},
		deliveries: map[viewedAttribute]func(node int) *engine.Delivery{},
		lacking:    map[viewedAttribute][]int{},
		decisions:  map[viewedClass]*engine.Decision{},
	}
}

// Matching returns the projections that match a namespace. It fails if that depends on something that is unknown.
func (p *Projector) Matching(ns *engine.Namespace) (engine.Matching, error) {
	if matching, isKnown := p.matching[ns]; isKnown || !p.inv.Installation.Serves(ns.Name()) {
		return matching, nil
	}
	if err := p.inv.CheckMatchable(p.projections, ns.Name()); err != nil {
		return engine.Matching{}, err
	}
	p.matching[ns] = p.set.In(ns)
	return p.matching[ns], nil
}

func (p *Projector) view(ns *engine.Namespace) *engine.View {
	if p.survey == nil {
		p.survey = p.policies.Survey(workload.EngineNodes(p.nodes))
	}
	if p.views[ns] == nil {
		p.views[ns] = p.survey.View(ns)
	}
	return p.views[ns]
}

// IsOffered reports whether a namespace gets an attribute on some node.
func (p *Projector) IsOffered(ns *engine.Namespace, a engine.Attribute) bool {
	view := p.view(ns)
	if _, isKnown := p.offers[view]; !isKnown {
		p.offers[view] = offer.NewList(p.survey.Offers(ns))
	}
	return !p.offers[view].Lacks(a)
}

// deliveriesOf gives the answer to a pod that asks for one attribute. Nodes that must answer alike share one.
func (p *Projector) deliveriesOf(ns *engine.Namespace, a engine.Attribute) func(node int) *engine.Delivery {
	key := viewedAttribute{view: p.view(ns), attribute: a}
	if p.deliveries[key] == nil {
		p.deliveries[key] = p.survey.Deliveries(ns, engine.Request{Active: true, Asks: []engine.Ask{{Attribute: a}}})
	}
	return p.deliveries[key]
}

// classOf is the same for the nodes on which a namespace gets the same answers for some attributes.
func (p *Projector) classOf(ns *engine.Namespace, attributes []engine.Attribute, node int) string {
	var class strings.Builder
	for _, a := range attributes {
		fmt.Fprintf(&class, "%p", p.deliveriesOf(ns, a)(node))
	}
	return class.String()
}

// decide returns a decision that answers for some attributes as that of a namespace and a node would.
func (p *Projector) decide(ns *engine.Namespace, attributes []engine.Attribute, node int) *engine.Decision {
	const maxDecisions = 10_000
	key := viewedClass{view: p.view(ns), class: p.classOf(ns, attributes, node)}
	if p.decisions[key] == nil {
		if len(p.decisions) == maxDecisions {
			clear(p.decisions)
		}
		p.decisions[key] = p.policies.Decide(ns, p.nodes[node].Node)
	}
	return p.decisions[key]
}

// nodesLacking lists the nodes on which a namespace's pods would not get a want, because of its attribute's outcome.
func (p *Projector) nodesLacking(ns *engine.Namespace, want engine.Want) []int {
	key := viewedAttribute{view: p.view(ns), attribute: want.Attribute, asLabel: want.Part == results.InLabels}
	if lacking, isKnown := p.lacking[key]; isKnown {
		return lacking
	}
	alone := engine.Projecting{Coverage: engine.Coverage{Wants: []engine.Want{{Target: want.Target, Attribute: want.Attribute}}}}
	alone.Subject = engine.ReadSubject(&corev1.Pod{}, engine.Request{})
	alone.Subject.Env, alone.Owner = []string{want.Key}, engine.KnownSelector(nil)
	var lacking []int
	deliveries, lacks := p.deliveriesOf(ns, want.Attribute), map[*engine.Delivery]bool{}
	for node := range p.nodes {
		delivery := deliveries(node)
		if _, isKnown := lacks[delivery]; !isKnown {
			alone.Own = *delivery
			lacks[delivery] = len(withoutNode().DeliverProjected(alone).Keys) == 0
		}
		if lacks[delivery] {
			lacking = append(lacking, node)
		}
	}
	p.lacking[key] = lacking
	return lacking
}

// withoutNode is a decision that shows nothing.
func withoutNode() *engine.Decision { return new(engine.PolicySet).Decide(nil, nil) }

// indexOf returns the index of a node, which must be among the projector's.
func (p *Projector) indexOf(node *workload.Node) int {
	i, _ := slices.BinarySearchFunc(p.nodes, node.Name(), func(n *workload.Node, name string) int { return strings.Compare(n.Name(), name) })
	return i
}
