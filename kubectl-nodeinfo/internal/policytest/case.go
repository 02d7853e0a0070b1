package policytest

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/preview"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// caseRun is the state of one case while it runs.
type caseRun struct {
	Case
	inv      *inventory.Inventory
	node     *workload.Node
	decision *engine.Decision
	// outcomes holds every attribute that the case has looked at.
	outcomes map[engine.Attribute]engine.Outcome
	result   Result
	warnings diagnostic.List
}

func newCaseRun(test *Test, index int, inv *inventory.Inventory) *caseRun {
	c := test.Spec.Cases[index]
	return &caseRun{
		Case:     c,
		inv:      inv,
		outcomes: map[engine.Attribute]engine.Outcome{},
		result: Result{
			Test:     test.Name,
			Name:     c.Name,
			Position: test.document.Locate(casePath(index)),
			test:     test,
			index:    index,
		},
	}
}

// run fills in the result. Its diagnostics have an error if the case cannot run, as when it names a node that is not there.
func (r *caseRun) run() diagnostic.List {
	node, problems := r.findNode(r.Node, "node")
	if node == nil {
		return problems
	}
	ns, err := r.inv.NamespaceFor(&r.inv.Policies, r.Namespace)
	if err != nil {
		return r.unknownNamespace(err)
	}
	r.node = node
	r.decision = r.inv.Policies.Set().Decide(ns, r.node.Node)

	if r.Workload == "" {
		r.record(r.decision.Outcomes())
	} else {
		problems := r.runWorkload(ns)
		if problems.HasErrors() {
			return problems
		}
	}
	r.compareAttributes()
	r.compareWithheld()
	r.result.Passed = len(r.result.Differences) == 0
	return r.warnings
}

// unknownNamespace takes the error of a policy or a projection that reads what is not known of the case's namespace.
func (r *caseRun) unknownNamespace(err error) diagnostic.List {
	unknown, _ := errors.AsType[diagnostic.List](err)
	return r.badField(unknown[0].Message, "add its Namespace to this file, or list its file under objects", "namespace")
}

// findNode returns the node that a field of the case names, or else an error on that field.
func (r *caseRun) findNode(name, field string) (*workload.Node, diagnostic.List) {
	nodes, err := r.inv.Nodes(name)
	if errors.Is(err, inventory.ErrNoNodes) {
		message := fmt.Sprintf("there is no node %q", name)
		return nil, r.badField(message, "add a Node to this file, or list its file under objects", field)
	}
	if err != nil {
		return nil, r.badField(err.Error(), "", field)
	}
	return nodes[0], nil
}

// runWorkload previews the case's workload, and compares its labels, annotations, node affinity and containers.
func (r *caseRun) runWorkload(ns *engine.Namespace) diagnostic.List {
	w, problems := r.findWorkload()
	if w == nil {
		return problems
	}
	if w.Partial && r.Expect.Containers != nil {
		message := w.Title() + " is only part of a pod template, so its containers are not known"
		return r.badField(message, "expect its attributes alone", "expect", "containers")
	}
	if w.Problems.HasErrors() {
		return w.Problems
	}

	var earlier *workload.Node
	if r.EarlierNode != "" {
		earlier, problems = r.findNode(r.EarlierNode, "earlierNode")
		if earlier == nil {
			return problems
		}
	}

	previewer := preview.Previewer{Inventory: r.inv}
	given, err := previewer.OnNode(w, ns, r.node, earlier)
	if err != nil {
		return r.unknownNamespace(err)
	}
	containers := given.Containers
	r.record(given.Outcomes)
	if r.Expect.Labels != nil {
		r.compareMaps("label ", r.Expect.Labels, given.Labels)
		r.result.actual.Labels = given.Labels
	}
	if r.Expect.Annotations != nil {
		r.compareMaps("annotation ", r.Expect.Annotations, given.Annotations)
		r.result.actual.Annotations = given.Annotations
	}
	if r.Expect.NodeAffinity != nil {
		r.compareNodeAffinity(previewer.Affinity(w, ns))
	}
	for i, want := range r.expectedContainers(containers) {
		found := slices.IndexFunc(containers, func(c workload.Container) bool { return c.Name == want.Name })
		if found < 0 {
			message := fmt.Sprintf("%s has no container %q", w.Title(), want.Name)
			return r.badField(message, "", "expect", "containers", strconv.Itoa(i), "name")
		}
		r.compareContainer(want, containers[found])
	}
	return nil
}

// expectedContainers returns the containers to compare. An empty list, unlike one
// that is left out, asks --update to fill in all that the workload has.
func (r *caseRun) expectedContainers(all []workload.Container) []Container {
	if r.Expect.Containers == nil || len(r.Expect.Containers) > 0 {
		return r.Expect.Containers
	}
	var expected []Container
	for _, container := range all {
		expected = append(expected, Container{Name: container.Name})
	}
	return expected
}

func (r *caseRun) record(outcomes []engine.Outcome) {
	for _, outcome := range outcomes {
		r.outcomes[outcome.Attribute] = outcome
	}
}

// outcome returns an attribute's outcome. If the case has not looked at it yet, it decides and records it.
func (r *caseRun) outcome(attribute engine.Attribute) engine.Outcome {
	if _, known := r.outcomes[attribute]; !known {
		r.outcomes[attribute] = r.decision.Outcome(attribute)
	}
	return r.outcomes[attribute]
}

// badField returns an error on a field of the case.
func (r *caseRun) badField(message, hint string, fields ...string) diagnostic.List {
	return diagnostic.List{r.result.test.document.Fail(casePath(r.result.index, fields...), message, hint)}
}
