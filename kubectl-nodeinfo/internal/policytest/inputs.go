package policytest

import (
	"fmt"
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/load"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// inputs is the policies and objects that some tests have in common. They are loaded once for them all.
type inputs struct {
	// waiting counts the tests that have yet to take the inventory.
	waiting int
	// selectors has the workloads that their cases are about.
	selectors []workload.Selector
	inventory *inventory.Inventory
}

// shareInputs returns the inputs of each test.
func shareInputs(tests []*Test, cache *load.Cache) map[*Test]*inputs {
	byFiles, byTest := map[string]*inputs{}, map[*Test]*inputs{}
	for _, test := range tests {
		files := fmt.Sprintf("%q %q", test.resolve(test.Spec.Objects), test.resolve(test.Spec.Policies))
		if own := test.document.File(); !cache.HasOnlyTests(own) {
			files += own
		}
		if byFiles[files] == nil {
			byFiles[files] = &inputs{}
		}
		shared := byFiles[files]
		shared.waiting++
		for _, c := range test.Spec.Cases {
			// This fails only for a case that has no workload.
			if selector, err := workload.ParseSelector(c.Workload); err == nil {
				shared.selectors = append(shared.selectors, selector)
			}
		}
		byTest[test] = shared
	}
	return byTest
}

// take reads the files that a test lists, and the other documents of its own file. Each test may take them once.
func (in *inputs) take(t *Test, cache *load.Cache) (*inventory.Inventory, diagnostic.List) {
	if in.inventory == nil {
		in.inventory = load.Files(load.Config{
			Files:       append(t.resolve(t.Spec.Objects), t.document.File()),
			Policies:    append(t.resolve(t.Spec.Policies), t.document.File()),
			Wanted:      in.namesWorkload,
			Cache:       cache,
			ReportsOnce: true,
		})
	}
	inv := in.inventory
	if in.waiting--; in.waiting == 0 {
		in.inventory = nil
	}
	problems := slices.Clip(inv.Problems)
	if inv.Policies.Len() == 0 && !problems.HasErrors() {
		at := engine.Path{"spec", "policies"}
		problems = append(problems, t.document.Fail(at, "the test has no policies", "list their files, relative to this one"))
	}
	return inv, problems
}

// namesWorkload reports whether some case is about a workload of this kind and name, in any namespace.
func (in *inputs) namesWorkload(ref workload.Ref) bool {
	return slices.ContainsFunc(in.selectors, func(selector workload.Selector) bool { return selector.Matches(ref) })
}
