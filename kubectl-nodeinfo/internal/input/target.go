package input

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/internal/spell"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Target picks the workloads that a command is about, so that only their nodes
// and namespaces are fetched. If it picks none, the command is about the
// namespace itself.
type Target struct {
	// Ref is the workload's kind and name. If it is zero, the target is each
	// workload of the files that uses nodeinfo.
	Ref workload.Ref
	// Namespace, if set, leaves out the files' workloads of any other.
	Namespace string
	// AllNamespaces is true to look beyond [Config.Namespace].
	AllNamespaces bool
	// Nodes, if given, are the only nodes of interest.
	Nodes []string
	// Say tells the user about a choice that may surprise them.
	Say func(format string, args ...any)
}

// matches reports whether ref has the target's kind and name, in whichever namespace.
func (t *Target) matches(ref workload.Ref) bool {
	return ref.Kind == t.Ref.Kind && ref.Name == t.Ref.Name
}

func (t *Target) leavesOut(w *workload.Workload) bool {
	return t.Namespace != "" && w.Namespace != t.Namespace
}

// pickTargets sets inv.Targets. A fault in one of them is bad input, even if it came from the cluster.
func (inv *Inventory) pickTargets(ctx context.Context, target *Target) error {
	if target.Ref.Name == "" {
		inv.Targets = inv.pickFromFiles(target)
		return inv.checkWorkloads(inv.Targets)
	}
	named, err := inv.pickNamed(ctx, target)
	if err != nil {
		return err
	}
	inv.Targets = named
	return inv.checkWorkloads(inv.Targets)
}

// pickFromFiles returns the workloads of the files, and warns of the objects that it cannot check.
func (inv *Inventory) pickFromFiles(target *Target) []*workload.Workload {
	all := inv.Workloads()
	picked := slices.DeleteFunc(slices.Clone(all), target.leavesOut)
	leftOut := len(all) - len(picked)
	if leftOut > 0 {
		target.Say("Leaving out %s outside namespace %s.", plural.Count(leftOut, "workload"), target.Namespace)
	}
	for _, unchecked := range inv.Unchecked {
		inv.report(unchecked.Warning())
	}
	if len(all) == 0 && len(inv.Files) > 0 {
		target.Say("No workload in -f asks for anything, so this previews the namespace.")
	}
	return picked
}

// pickNamed finds the workload that the target names. It prefers the files to the cluster, and the current namespace to others.
func (inv *Inventory) pickNamed(ctx context.Context, target *Target) ([]*workload.Workload, error) {
	ref := target.Ref
	ref.Namespace = inv.Namespace
	inFiles := slices.DeleteFunc(inv.Workloads(), func(w *workload.Workload) bool {
		return target.leavesOut(w) || !target.matches(w.Ref)
	})
	if target.AllNamespaces && len(inFiles) > 0 {
		return inFiles, nil
	}
	if len(inFiles) == 0 && inv.Workload(ref) == nil {
		query := cluster.Query{Resource: ref.Resource(), Namespace: ref.Namespace, Name: ref.Name}
		if err := inv.fetch(ctx, query); err != nil {
			return nil, err
		}
	}
	if w := inv.Workload(ref); w != nil {
		return []*workload.Workload{w}, nil
	}
	if len(inFiles) > 0 {
		return inFiles, nil
	}
	return nil, fmt.Errorf("there is no %s in namespace %s\n%s", ref, ref.Namespace, inv.suggestWorkload(target))
}

// suggestWorkload returns a hint at what the user may have meant by a target that was not found.
func (inv *Inventory) suggestWorkload(target *Target) string {
	workloads := inv.Workloads()
	for _, w := range slices.Backward(workloads) {
		if target.matches(w.Ref) {
			return "it is in namespace " + w.Namespace
		}
	}
	var names []string
	for _, w := range workloads {
		names = append(names, w.String())
	}
	return spell.Hint(target.Ref.String(), names)
}

// targetNodes selects the nodes to fetch. It spares a list of all nodes if the only target is bound to one.
func (inv *Inventory) targetNodes(target *Target) Selection {
	if len(target.Nodes) > 0 {
		return Named(target.Nodes...)
	}
	if len(inv.Targets) != 1 {
		return All()
	}
	// This gives no names, and so all nodes, for a pod whose nodeName is blank.
	return NamedOrAll(strings.Fields(inv.Targets[0].Pod.Spec.NodeName)...)
}

// targetNamespaces selects the namespaces of the targets. With no targets, it selects
// those that the command is about.
func (inv *Inventory) targetNamespaces(target *Target) Selection {
	var names []string
	for _, w := range inv.Targets {
		names = append(names, w.Namespace)
	}
	if len(names) == 0 && !target.AllNamespaces {
		return Named(inv.Namespace)
	}
	return NamedOrAll(names...)
}
