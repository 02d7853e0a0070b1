package diff

import (
	"cmp"
	"maps"
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/exposure"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
)

// exposureChanges lists the changes by namespace, and then by attribute.
func exposureChanges(before, after *exposure.Scope) []Change {
	// Many namespaces share their views, so each pair of views is compared once.
	type viewPair struct{ before, after *engine.View }
	compared, texts := map[viewPair][]Change{}, textChanges{}

	var all []Change
	for _, name := range after.Names {
		var changes []Change
		// A cluster has only one version of a namespace, so each is compared with itself.
		for i, is := range after.Versions[name] {
			was := before.Versions[name][i]
			views := viewPair{before: was.View, after: is.View}
			if _, done := compared[views]; !done {
				compared[views] = texts.compareViews(was.View, is.View)
				addTexts(compared[views], before, after, name, i)
			}
			changes = mergeChanges(changes, compared[views])
		}
		for _, change := range changes {
			change.Namespace = name
			all = append(all, change)
		}
	}
	return all
}

// compareViews returns changes that have no namespace yet.
func (t textChanges) compareViews(before, after *engine.View) []Change {
	var attributes []engine.Attribute
	for _, exposure := range slices.Concat(before.Exposures, after.Exposures) {
		attributes = append(attributes, exposure.Attribute)
	}
	slices.Sort(attributes)

	var changes []Change
	add := func(direction Direction, nodes []int, exposure *engine.Exposure) {
		if len(nodes) > 0 {
			changes = append(changes, newChange(direction, nodes, exposure))
		}
	}
	for _, attribute := range slices.Compact(attributes) {
		was := exposureOrEmpty(before, attribute)
		is := exposureOrEmpty(after, attribute)
		add(Gained, slices.Collect(is.Nodes.Without(was.Nodes).All()), is)
		add(Lost, slices.Collect(was.Nodes.Without(is.Nodes).All()), was)
		// Policies can change the text of a value, but not that of a node's own attribute.
		if attribute.Source() == "value" {
			add(Changed, t.changedNodes(was, is), is)
		}
	}
	return changes
}

// exposureOrEmpty returns an exposure on no nodes if the view does not show the attribute.
func exposureOrEmpty(view *engine.View, attribute engine.Attribute) *engine.Exposure {
	if exposure := view.Exposure(attribute); exposure != nil {
		return exposure
	}
	return &engine.Exposure{}
}

func newChange(direction Direction, nodes []int, exposure *engine.Exposure) Change {
	return Change{
		Attribute:   exposure.Attribute,
		Change:      direction,
		Nodes:       len(nodes),
		Rules:       inventory.RuleNames(exposure.Rules),
		DerivedFrom: exposure.DerivedFrom,
		nodes:       nodes,
	}
}

// textChanges has the nodes on which one value has another text than a second, by the nodes of each, since many views share those.
type textChanges map[[2]engine.NodeSet][]int

// changedNodes lists the nodes on which a value stays visible, with another result.
// If nothing differs but the inputs that the value reads, that is every node.
func (t textChanges) changedNodes(was, is *engine.Exposure) []int {
	both := is.Nodes.Intersect(was.Nodes)
	key := [2]engine.NodeSet{was.Nodes, is.Nodes}
	changed, isKnown := t[key]
	if !isKnown {
		changed = slices.DeleteFunc(slices.Collect(both.All()), func(node int) bool { return was.Value(node) == is.Value(node) })
		t[key] = slices.Clone(changed)
	}
	sameNodes := both.Len() == is.Nodes.Len() && both.Len() == was.Nodes.Len()
	if len(changed) == 0 && sameNodes && !slices.Equal(was.DerivedFrom, is.DerivedFrom) {
		return slices.Collect(both.All())
	}
	return changed
}

// mergeChanges returns what changes for either of two versions of a namespace. It changes neither list.
func mergeChanges(first, second []Change) []Change {
	if len(first) == 0 {
		return second
	}
	type subject struct {
		attribute engine.Attribute
		direction Direction
	}
	merged := map[subject]Change{}
	for _, change := range slices.Concat(first, second) {
		key := subject{change.Attribute, change.Change}
		if known, isKnown := merged[key]; isKnown {
			change = mergeChange(known, change)
		}
		merged[key] = change
	}
	order := []Direction{Gained, Lost, Changed}
	return slices.SortedFunc(maps.Values(merged), func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Attribute, b.Attribute), slices.Index(order, a.Change)-slices.Index(order, b.Change))
	})
}

func mergeChange(a, b Change) Change {
	// A change of text says more than one of inputs alone, and is counted apart from it.
	if a.KeepsText() && !b.KeepsText() {
		return b
	}
	if b.KeepsText() && !a.KeepsText() {
		return a
	}
	a.nodes = union(a.nodes, b.nodes)
	a.Nodes = len(a.nodes)
	a.Rules = union(a.Rules, b.Rules)
	a.DerivedFrom = union(a.DerivedFrom, b.DerivedFrom)
	return a
}

func union[T cmp.Ordered](a, b []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
