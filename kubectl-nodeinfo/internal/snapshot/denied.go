package snapshot

import (
	"cmp"
	"fmt"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
)

// denials tells which attributes the user's own denies, and their baseline's, withhold from
// some namespace. Nodes are given by index.
type denials struct {
	// shown has where every namespace would see each attribute, under the denies and an allow of everything. What is
	// missing has a deny that is true, or that fails.
	shown map[engine.Attribute]engine.NodeSet
	// denied has where some deny is true with every match true, since it may be meant for a namespace that does not exist yet.
	denied map[engine.Attribute]engine.NodeSet
}

func findDenials(policies *inventory.Policies, namespaces []*engine.Namespace, nodes []*engine.Node) denials {
	asWritten := []engine.PolicySpec{{Match: "true", Allow: []engine.Rule{{Name: "all", Expression: "true"}}}}
	var everywhere []engine.PolicySpec
	specs := policies.Specs()
	if approved := policies.Baseline.Approved; policies.DiffersFromBaseline() {
		specs = append(specs, approved.Specs()...)
	}
	for _, spec := range specs {
		if len(spec.Deny) > 0 {
			asWritten = append(asWritten, engine.PolicySpec{Match: spec.Match, Deny: spec.Deny})
			everywhere = append(everywhere, engine.PolicySpec{Match: "true", Deny: spec.Deny})
		}
	}
	d := denials{shown: map[engine.Attribute]engine.NodeSet{}, denied: map[engine.Attribute]engine.NodeSet{}}
	views := distinctViews(asWritten, namespaces, nodes)
	for _, first := range views[0].Exposures {
		shown := first.Nodes
		for _, view := range views[1:] {
			shown = shown.Intersect(cmp.Or(view.Exposure(first.Attribute), &engine.Exposure{}).Nodes)
		}
		d.shown[first.Attribute] = shown
	}
	for _, view := range distinctViews(everywhere, namespaces, nodes) {
		for attribute, deniedOn := range view.Denied {
			d.denied[attribute] = d.denied[attribute].Union(deniedOn)
		}
	}
	return d
}

// distinctViews decides the namespaces under specs, and returns each view once.
func distinctViews(specs []engine.PolicySpec, namespaces []*engine.Namespace, nodes []*engine.Node) []*engine.View {
	var compiled []*engine.Policy
	for i, spec := range specs {
		source := &engine.NodeInfoPolicy{Spec: spec}
		source.Name = fmt.Sprintf("policy-%d", i)
		// Loading reported the problems. A deny that does not compile fails, and so withholds.
		policy, _ := engine.Compile(source)
		compiled = append(compiled, policy)
	}
	survey := engine.NewPolicySet(compiled...).Survey(nodes)

	var views []*engine.View
	seen := map[*engine.View]bool{}
	for _, namespace := range namespaces {
		view := survey.View(namespace)
		if !seen[view] {
			seen[view] = true
			views = append(views, view)
		}
	}
	return views
}

// covers reports whether an attribute that a node has is withheld there.
func (d denials) covers(attribute engine.Attribute, node int) bool {
	return !d.shown[attribute].Has(node) || d.denied[attribute].Has(node)
}
