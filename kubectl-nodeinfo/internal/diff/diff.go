package diff

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/scope"
)

// Report is what a change of policies would do.
type Report struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Changes    []Change `json:"changes"`
	// Held holds the workloads that would be held on nodes where they start today.
	Held []Held `json:"held"`
}

// Direction is how an exposure changes.
type Direction string

// The directions.
const (
	Gained Direction = "gained"
	Lost   Direction = "lost"
	// Changed is a value that stays visible, with another result or other inputs.
	Changed Direction = "changed"
)

// Change is one attribute's change for one namespace.
type Change struct {
	Namespace string           `json:"namespace"`
	Attribute engine.Attribute `json:"attribute"`
	Change    Direction        `json:"change"`
	// Nodes counts those on which it changes.
	Nodes int `json:"nodes"`
	// Rules and DerivedFrom are the new policies', or for a loss the old ones'.
	Rules       []string           `json:"rules"`
	DerivedFrom []engine.Attribute `json:"derivedFrom"`
}

// Held is a workload that would wait at the gate.
type Held struct {
	Namespace string `json:"namespace"`
	Workload  string `json:"workload"`
	Nodes     int    `json:"nodes"`
	// Missing is what it would lack on the first of them, with the reasons.
	Missing []string `json:"missing"`
}

// Compare takes two scopes over the same inventory.
func Compare(inv *input.Inventory, before, after *scope.Scope) *Report {
	report := &Report{APIVersion: engine.APIVersion, Kind: "Diff"}
	compared := map[[2]*engine.View][]Change{}
	for _, name := range after.Names {
		views := [2]*engine.View{before.Views[name], after.Views[name]}
		changes, done := compared[views]
		if !done {
			changes = compareViews(views[0], views[1])
			compared[views] = changes
		}
		for _, c := range changes {
			c.Namespace = name
			report.Changes = append(report.Changes, c)
		}
	}
	for _, w := range after.Workloads(inv) {
		nodes := after.Hold(w).Nodes
		if len(nodes) == 0 {
			continue
		}
		already := before.Hold(w).Nodes
		nodes = slices.DeleteFunc(nodes, func(node int) bool { _, held := slices.BinarySearch(already, node); return held })
		if len(nodes) > 0 {
			report.Held = append(report.Held, Held{w.Namespace, w.String(), len(nodes), after.Lacks(w, nodes[0])})
		}
	}
	return report
}

func compareViews(before, after *engine.View) []Change {
	var attributes []engine.Attribute
	for _, e := range slices.Concat(before.Exposures, after.Exposures) {
		attributes = append(attributes, e.Attribute)
	}
	slices.Sort(attributes)

	var changes []Change
	for _, a := range slices.Compact(attributes) {
		was, is := exposure(before, a), exposure(after, a)
		add := func(direction Direction, nodes int, e *engine.Exposure) {
			if nodes > 0 {
				changes = append(changes, Change{"", a, direction, nodes, input.RuleNames(e.Rules), e.DerivedFrom})
			}
		}
		add(Gained, is.Nodes.Without(was.Nodes).Len(), is)
		add(Lost, was.Nodes.Without(is.Nodes).Len(), was)
		if a.Source() != "value" {
			continue
		}
		both, changed := is.Nodes.Intersect(was.Nodes), 0
		for node := range both.All() {
			if was.Value(node) != is.Value(node) {
				changed++
			}
		}
		if changed == 0 && both.Len() == is.Nodes.Len() && both.Len() == was.Nodes.Len() && !slices.Equal(was.DerivedFrom, is.DerivedFrom) {
			changed = both.Len()
		}
		add(Changed, changed, is)
	}
	return changes
}

func exposure(view *engine.View, a engine.Attribute) *engine.Exposure {
	if e := view.Exposure(a); e != nil {
		return e
	}
	return &engine.Exposure{}
}
