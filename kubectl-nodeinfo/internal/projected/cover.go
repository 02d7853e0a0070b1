package projected

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/results"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Cover is what projections do with the pods of one workload, as far as that is the same on every node.
type Cover struct {
	// Workload has the projected env vars that admission adds, unless it is a pod that exists.
	Workload *workload.Workload
	engine.Projecting
	// Unknowns says, a sentence each, what could make its pods get other keys.
	Unknowns []string

	projector *Projector
	namespace *engine.Namespace
	envMisses []results.EnvMiss
	// attributes has those that the pods are to get, or have.
	attributes []engine.Attribute
}

// Cover returns nil if no projection covers a workload, and it has nothing from one.
func (p *Projector) Cover(w *workload.Workload, ns *engine.Namespace) (*Cover, error) {
	if w.Static || p.projections.Len() == 0 && !w.HasProjectedKeys() {
		return nil, nil
	}
	matching, err := p.Matching(ns)
	if err != nil {
		return nil, err
	}
	c := &Cover{Workload: w, projector: p, namespace: ns}
	c.Subject, c.Owner = w.Subject(), p.selectorOver(w)
	c.Coverage = matching.Cover(c.Subject.Labels)
	c.Unknowns = p.unknownLabels(w, ns, matching)
	if len(c.Coverage.Wants) == 0 && len(c.Unknowns) == 0 && !w.HasProjectedKeys() {
		return nil, nil
	}
	if w.Exists && !p.projections.IsWhole {
		c.Extent = results.KeepUnwanted // Those that are not known may ask for the rest.
	}

	isOffered := func(a engine.Attribute) bool { return p.IsOffered(ns, a) }
	if w.Exists {
		c.envMisses = engine.MissingEnv(w.Pod, c.Coverage, isOffered)
	} else {
		pod := *w.Pod
		pod.Namespace = ns.Name()
		var wiring engine.Wiring
		wiring, c.envMisses = engine.AddProjectedEnv(&pod, c.Coverage, isOffered)
		c.Workload = w.WithPod(wiring.Pod)
		c.Subject.Env = c.Workload.Subject().Env
	}
	for _, want := range c.Coverage.Wants {
		c.attributes = append(c.attributes, want.Attribute)
	}
	for _, key := range c.Subject.Keys {
		if key.Attribute != "" {
			c.attributes = append(c.attributes, key.Attribute)
		}
	}
	slices.Sort(c.attributes)
	c.attributes = slices.Compact(c.attributes)
	return c, nil
}

// selectorOver returns the selector that a workload's pods must stay in.
func (p *Projector) selectorOver(w *workload.Workload) engine.OwnerSelector {
	switch {
	case !w.IsBuiltIn():
		return engine.OwnerSelector{IsKnown: true, IsOfCustomKind: true}
	case !w.Is("Pod") || w.Owner == workload.Ref{}:
		return engine.KnownSelector(w.Selector)
	case !w.Owner.IsBuiltIn() || w.Owner.Is("Pod") || w.Owner.Is("Deployment") || w.Owner.Is("CronJob"):
		return engine.OwnerSelector{IsKnown: true, IsOfCustomKind: true}
	}
	if owners := p.inv.WorkloadsOf(w.Owner); len(owners) > 0 {
		return engine.KnownSelector(owners[0].Selector)
	}
	return engine.OwnerSelector{}
}

// unknownLabels names the selectors that look at a label whose text is not known of a workload's pods.
func (p *Projector) unknownLabels(w *workload.Workload, ns *engine.Namespace, matching engine.Matching) []string {
	var unknowns []string
	for _, key := range matching.SelectorKeys() {
		if w.Partial {
			return []string{"the labels of its pods are not known, and a projection selects on " + key}
		}
		if w.HasUnknownLabel(key) {
			unknowns = append(unknowns, fmt.Sprintf("some of its pods may get other keys, since %s selects on the label %s, whose text only each pod has",
				p.selectingOn(key, ns), key))
		}
	}
	return unknowns
}

// Class is the same for the nodes on which the workload gets the same, if its own request does.
func (c *Cover) Class(node *workload.Node) string {
	return c.projector.classOf(c.namespace, c.attributes, c.projector.indexOf(node))
}

// On returns the projected keys of the workload's pods on a node, given the answer to their own request there.
// The node is nil if it is gone.
func (c *Cover) On(node *workload.Node, own engine.Delivery) engine.Projected {
	in := c.Projecting
	in.Own = own
	if node == nil {
		return withoutNode().DeliverProjected(in)
	}
	return c.projector.decide(c.namespace, c.attributes, c.projector.indexOf(node)).DeliverProjected(in)
}

// TellingNodes returns enough of the nodes that pass a test to show every key that the workload's pods lack on some of them.
func (c *Cover) TellingNodes(passes func(*workload.Node) bool) []*workload.Node {
	nodes := c.projector.nodes
	first := slices.IndexFunc(nodes, passes)
	if first < 0 {
		return nil
	}
	telling := []*workload.Node{nodes[first]}
	for _, want := range c.Coverage.Wants {
		lacking := c.projector.nodesLacking(c.namespace, want)
		if i := slices.IndexFunc(lacking, func(node int) bool { return passes(nodes[node]) }); i >= 0 && !slices.Contains(telling, nodes[lacking[i]]) {
			telling = append(telling, nodes[lacking[i]])
		}
	}
	return telling
}

// Texts returns the keys of one part of a pod, each with its text.
func Texts(keys []engine.ProjectedKey, part results.Part) map[string]string {
	texts := map[string]string{}
	for _, key := range keys {
		if key.Part == part && key.IsSet {
			texts[key.Key] = key.Text
		}
	}
	return texts
}

// Drift lists the keys in which an existing pod differs from an answer, sorted, for a person to read.
func Drift(answer engine.Projected) []string {
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(answer.AnnotationEdits)) {
		if key != engine.KeyProjected {
			keys = append(keys, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(answer.LabelEdits)) {
		keys = append(keys, "label "+key)
	}
	return keys
}

// selectingOn names the projections that match a namespace and select on a label.
func (p *Projector) selectingOn(key string, ns *engine.Namespace) string {
	var names []string
	for _, projection := range p.projections.All() {
		if slices.Contains(projection.SelectorKeys(), key) && projection.Matches(ns) {
			names = append(names, projection.Name())
		}
	}
	return "projection " + strings.Join(names, " and ")
}
