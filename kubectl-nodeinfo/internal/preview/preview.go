package preview

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/explain"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/projected"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// noteAsksForNothing is the note on a workload that has no request.
const noteAsksForNothing = "it asks for nothing, so nodeinfo leaves it alone"

// Previewer previews workloads and namespaces under the policies of an inventory.
// It decides nothing itself. It makes the same calls to the engine as the controller
// does, which is why a preview shows exactly what a container gets.
type Previewer struct {
	Inventory *inventory.Inventory
	// Nodes holds the nodes to preview on, in order of name.
	Nodes []*workload.Node
	// IgnorePlacement is true to preview on every one of Nodes, even where a workload could not land.
	IgnorePlacement bool
	// Explain is true to say which rules decided each attribute.
	Explain bool

	// survey lets nodes and namespaces that must decide alike share the work. It is made on first use.
	survey *engine.Survey
	// affinities is made on first use too.
	affinities *workload.Affinities
	// So is projector.
	projector *projected.Projector
	// differsFromBaseline is worked out on first use.
	differsFromBaseline *bool
	// resultsOfView holds the results of each view, for some namespace that has it.
	resultsOfView map[*engine.View][]Result
}

func (p *Previewer) surveyed() *engine.Survey {
	if p.survey == nil {
		p.survey = p.Inventory.Policies.Set().Survey(workload.EngineNodes(p.Nodes))
	}
	return p.survey
}

// Workload previews w on each node that it could land on. Nodes on which it gets the same share a
// result. It is an error if w fits no node, unless only the affinity that admission adds keeps it off them.
func (p *Previewer) Workload(w *workload.Workload) ([]Result, error) {
	if w.NamespaceIsPlaceholder() {
		return nil, diagnostic.List{inventory.PlaceholderNamespace(w)}
	}
	ns, err := p.Inventory.NamespaceFor(&p.Inventory.Policies, w.Namespace)
	if err != nil {
		return nil, err
	}
	ns = cmp.Or(p.Inventory.VersionBeside(w), ns)
	if outdated := p.steered().Outdated(w, p.Inventory.WorkloadsOf(w.Owner), ns, p.Nodes); outdated != nil && !p.IgnorePlacement {
		return p.keptOff(w, ns, outdated), nil
	}
	landing := p.steered().Landing(w, ns, p.Nodes)
	w = landing.Workload
	cover, err := p.cover(w, ns)
	if err != nil {
		return nil, err
	}
	if cover != nil {
		w = cover.Workload
	}
	groups := workloadGroups{previewer: p, workload: w, namespace: ns, cover: cover, groupOf: map[nodeClass]int{}}
	if w.Served && w.Pod.Spec.NodeName == "" {
		groups.deliverTo = p.surveyed().Deliveries(ns, w.Request)
	}
	// The nodes of a partial template are only a likely choice, which is no reason to show nothing.
	ignorePlacement := p.IgnorePlacement || (w.Partial && !slices.ContainsFunc(p.Nodes, landing.Fits))
	for i, node := range p.candidates(w) {
		switch {
		case landing.Lands(node):
			groups.addNode(i, "")
		case (landing.Pending() || ignorePlacement) && landing.Fits(node):
			groups.addNode(i, "its node affinity needs "+workload.DescribeChoices(landing.Unmet(node)))
		case ignorePlacement:
			groups.addNode(i, landing.Obstacle(node, p.decide(ns, node)))
		}
	}
	if len(groups.results) == 0 {
		return nil, p.fitsNoNodeError(w, ns)
	}
	steering := landing.Steering()
	for i := range groups.results {
		groups.results[i].setSteering(w, steering)
		groups.results[i].Pending = (landing.Pending() || len(steering.Awaited) > 0) && !ignorePlacement
	}
	return groups.results, nil
}

// candidates yields the nodes to try, each with its index. A pod that is bound to one of them needs no other.
func (p *Previewer) candidates(w *workload.Workload) iter.Seq2[int, *workload.Node] {
	i, isBound := slices.BinarySearchFunc(p.Nodes, w.Pod.Spec.NodeName, func(node *workload.Node, name string) int {
		return cmp.Compare(node.Name(), name)
	})
	if !isBound || p.IgnorePlacement || !w.Placement().Fits(p.Nodes[i]) {
		return slices.All(p.Nodes)
	}
	return func(yield func(int, *workload.Node) bool) { yield(i, p.Nodes[i]) }
}

func (p *Previewer) decide(ns *engine.Namespace, node *workload.Node) *engine.Decision {
	return p.Inventory.Policies.Set().Decide(ns, node.Node)
}

// deliver answers as the controller would. asks[i] is what delivery.Outcomes[i] answers.
func deliver(w *workload.Workload, decision *engine.Decision, node *workload.Node) (asks []engine.Ask, delivery engine.Delivery) {
	if w.Served {
		return w.Request.Asks, w.Deliver(decision, node)
	}
	// Admission does not wire a pod that is not served. A copy is wired here, only to learn what it goes without.
	request := engine.ReadRequest(engine.Wire(w.Pod).Pod)
	return request.Asks, request.Unserved()
}

// workloadResult returns the result for one node, without its containers, and the delivery that it describes.
// shared is the delivery if that is known already, or else nil.
func (p *Previewer) workloadResult(
	w *workload.Workload, ns *engine.Namespace, node *workload.Node, shared *engine.Delivery,
) (Result, engine.Delivery) {
	var decision *engine.Decision
	if shared == nil || p.Explain {
		decision = p.decide(ns, node)
	}
	asks, delivery := w.Request.Asks, engine.Delivery{}
	if shared == nil {
		asks, delivery = deliver(w, decision, node)
	} else {
		delivery = *shared
	}
	sharedNotes := slices.Concat(w.Unknowns(), p.baselineNotes(), p.projectionNotes())
	result := Result{
		Namespace:   w.Namespace,
		Label:       w.Label(),
		Attributes:  map[engine.Attribute]string{},
		Labels:      delivery.Labels,
		Partial:     w.Partial,
		Held:        w.Partial && !delivery.Ready && w.Gated(),
		Notes:       sharedNotes,
		SharedNotes: len(sharedNotes),
	}
	for i, outcome := range delivery.Outcomes {
		if outcome.Visible {
			result.Attributes[outcome.Attribute] = outcome.Value
		} else {
			missing := Missing{Attribute: outcome.Attribute, Required: asks[i].Required, Reason: outcome.Reason}
			result.Missing = append(result.Missing, missing)
		}
		if p.Explain && w.Served {
			result.Explanations = append(result.Explanations, p.explain(ns, decision, node, outcome))
		}
	}
	for _, attribute := range delivery.Unlabelled {
		result.Notes = append(result.Notes, fmt.Sprintf("%s sets no label, since its value is not a valid one", attribute))
	}
	result.Notes = append(result.Notes, pinNotes(w, delivery)...)
	if note := p.workloadNote(w, node, delivery); note != "" {
		result.Notes = append(result.Notes, note)
	}
	return result, delivery
}

// workloadNote says why w may not have what the policies alone would suggest. It is empty if nothing stands in the way.
func (p *Previewer) workloadNote(w *workload.Workload, node *workload.Node, delivery engine.Delivery) string {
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

func (p *Previewer) fitsNoNodeError(w *workload.Workload, ns *engine.Namespace) error {
	placement := w.Placement()
	nodesByObstacle := map[string]int{}
	for _, node := range p.Nodes {
		nodesByObstacle[placement.Obstacle(node, p.decide(ns, node))]++
	}
	var reasons []string
	for _, obstacle := range slices.Sorted(maps.Keys(nodesByObstacle)) {
		reasons = append(reasons, fmt.Sprintf("%s (%s)", obstacle, plural.Count(nodesByObstacle[obstacle], "node")))
	}
	message := fmt.Sprintf("%s fits no node: %s", w.Title(), plural.Some(reasons, 3))
	var never []engine.Attribute
	if w.Gated() {
		never = p.Inventory.Policies.Set().NeverShown(ns, w.SelectedLabels(), w.Required())
	}
	if len(never) > 0 {
		message += "; and it would be held on any, since none could give its namespace " + explain.ListAttributes(never)
	}
	return errors.New(message + "; name one with --node to preview it there anyway")
}
