package load

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/internal/spell"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Target picks the workloads that a command is about, so that only their nodes
// and namespaces are fetched. If it picks none, the command is about the
// namespace itself.
type Target struct {
	// Selector names the workload. If it is zero, the target is each
	// workload of the files that uses nodeinfo, or that a projection covers.
	Selector workload.Selector
	// Namespace, if set, leaves out the files' workloads of any other.
	Namespace string
	// AllNamespaces is true to look beyond [Config.Namespace].
	AllNamespaces bool
	// Nodes, if given, are the only nodes of interest.
	Nodes []string
	// Say tells the user about a choice that may surprise them.
	Say func(format string, args ...any)
}

func (t *Target) leavesOut(w *workload.Workload) bool {
	return t.Namespace != "" && w.Namespace != t.Namespace && w.Object.Namespace != t.Namespace
}

// pickTargets sets l.Targets. A fault in one of them is bad input, even if it came from the cluster.
func (l *loader) pickTargets(ctx context.Context, target *Target) error {
	if target.Selector.Name == "" {
		l.Targets = l.pickFromFiles(target)
		return l.checkWorkloads(l.Targets)
	}
	named, err := l.pickNamed(ctx, target)
	if err != nil {
		return err
	}
	l.Targets = named
	for _, w := range named {
		if w.Exists && !w.Stale().IsEmpty() || w.Is("Pod") && l.Projections.Len() > 0 {
			l.fetchOwners(ctx, w)
		}
	}
	return l.checkWorkloads(l.Targets)
}

// pickFromFiles returns the workloads of the files, and warns of the objects that it cannot check.
func (l *loader) pickFromFiles(target *Target) []*workload.Workload {
	all := l.Workloads()
	picked := slices.DeleteFunc(slices.Clone(all), target.leavesOut)
	leftOut := len(all) - len(picked)
	if leftOut > 0 {
		target.Say("Leaving out %s outside namespace %s.", plural.Count(leftOut, "workload"), target.Namespace)
	}
	unchecked := l.Unchecked()
	for _, request := range unchecked {
		// With nothing else to show, a preview of the namespace would pass for a check of the request.
		request.Warning.Warning = len(all) > 0
		l.report(request.Warning)
	}
	picked = slices.DeleteFunc(l.AllWorkloads(), target.leavesOut)
	if len(picked)+len(all)+len(unchecked) == 0 && len(l.Files) > 0 {
		target.Say(sayPreviewsNamespace)
	}
	return picked
}

const sayPreviewsNamespace = "No workload in -f asks for anything, so this previews the namespace."

// dropUncoveredTargets leaves out the files' workloads that ask for nothing, and that no projection covers.
// That is known only once their namespaces are.
func (l *loader) dropUncoveredTargets(target *Target) {
	if target.Selector.Name != "" || len(l.Targets) == 0 {
		return
	}
	projections := l.Projections.Set()
	mayMatchOtherwise := l.ProjectionMaskingCaveat() != ""
	l.Targets = slices.DeleteFunc(l.Targets, func(w *workload.Workload) bool {
		if mayMatchOtherwise || w.UsesNodeinfo() || w.HasProjectedKeys() || l.CheckMatchable(&l.Projections, w.Namespace) != nil {
			return false
		}
		ns, _, _ := l.AssumeNamespace(w.Namespace)
		matching := projections.In(cmp.Or(l.VersionBeside(w), ns))
		mayCover := len(matching.Cover(w.Subject().Labels).Wants) > 0 || slices.ContainsFunc(matching.SelectorKeys(), w.HasUnknownLabel)
		return !w.Served || !mayCover
	})
	if len(l.Targets) == 0 {
		target.Say(sayPreviewsNamespace)
	}
	for _, sentence := range l.UnreadPlain {
		l.warn(diagnostic.Position{}, sentence, "")
	}
}

// pickNamed finds the workloads that the target names. It prefers the files to the cluster, and the current namespace to others.
func (l *loader) pickNamed(ctx context.Context, target *Target) ([]*workload.Workload, error) {
	inFiles := slices.DeleteFunc(l.Workloads(), func(w *workload.Workload) bool {
		return target.leavesOut(w) || !target.Selector.Matches(w.Ref)
	})
	isElsewhere := func(w *workload.Workload) bool { return w.Object.Namespace != l.Namespace }
	if here := slices.DeleteFunc(slices.Clone(inFiles), isElsewhere); len(here) > 0 && !target.AllNamespaces {
		return here, nil
	}
	if len(inFiles) > 0 {
		return inFiles, nil
	}

	found, err := l.fetchNamed(ctx, target.Selector)
	if err != nil || len(found) > 0 {
		return found, err
	}
	for _, request := range l.Unchecked() {
		if target.Selector.Matches(request.Ref) {
			request.Warning.Warning = false
			return nil, diagnostic.List{request.Warning}
		}
	}
	return nil, fmt.Errorf("there is no %s in namespace %s%s\n%s",
		target.Selector, l.Namespace, withTemplate(target.Selector), l.suggestWorkload(target))
}

// withTemplate is for an object of a custom kind, which may be there and yet be no workload.
func withTemplate(selector workload.Selector) string {
	if _, isBuiltIn := selector.BuiltIn(); isBuiltIn || selector.TypeHint() != "" {
		return ""
	}
	return " that has a pod template or a request"
}

// fetchNamed returns the workloads of the cluster's object that a selector names, in the current namespace.
// For an object that has no template of its own, those are the workloads that it has made.
func (l *loader) fetchNamed(ctx context.Context, selector workload.Selector) ([]*workload.Workload, error) {
	if l.config.Cluster == nil {
		return nil, nil
	}
	resource, err := l.resolveType(ctx, selector)
	if err != nil {
		return nil, err
	}
	ref := workload.NewRef(resource.APIVersion, resource.Kind, l.Namespace, selector.Name)
	l.config.Wanted = func(other workload.Ref) bool { return other == ref }
	if err := l.fetch(ctx, cluster.Query{Resource: resource, Namespace: ref.Namespace, Name: ref.Name}); err != nil {
		return nil, err
	}
	if own := l.WorkloadsOf(ref); len(own) > 0 || ref.IsBuiltIn() {
		return own, nil
	}

	if err := l.fetchWorkloads(ctx, Needs{Workloads: Named(ref.Namespace)}); err != nil {
		return nil, err
	}
	made := slices.DeleteFunc(l.Workloads(), func(w *workload.Workload) bool {
		return l.IsRetired(w) || !slices.Contains(l.OwnersOf(w), ref)
	})
	return l.OnePerOwner(made, func(w *workload.Workload) string { return fmt.Sprint(w.Request.Asks) }), nil
}

// resolveType asks the cluster only for a type that is not built in.
func (l *loader) resolveType(ctx context.Context, selector workload.Selector) (cluster.Resource, error) {
	if ref, isBuiltIn := selector.BuiltIn(); isBuiltIn {
		return ref.Resource(), nil
	}
	served, _, err := l.config.Cluster.Discover(ctx)
	if err != nil {
		return cluster.Resource{}, err
	}
	served = slices.DeleteFunc(served, func(s cluster.Served) bool { return !selector.NamesType(s.Resource, s.OtherNames...) })
	switch {
	case len(served) == 0:
		return cluster.Resource{}, diagnostic.WithHint(fmt.Sprintf("%q names no type that the cluster serves", selector), selector.TypeHint())
	case len(served) > 1:
		return cluster.Resource{}, fmt.Errorf("%q names more than one type: write %s or %s", selector, served[0], served[1])
	case !served[0].Namespaced:
		return cluster.Resource{}, fmt.Errorf("%s are in no namespace, so it is not known where their pods would run", served[0])
	}
	return served[0].Resource, nil
}

// suggestWorkload returns a hint at what the user may have meant by a target that was not found.
func (l *loader) suggestWorkload(target *Target) string {
	workloads := l.Workloads()
	for _, w := range slices.Backward(workloads) {
		if target.Selector.Matches(w.Ref) {
			return "it is in namespace " + w.Namespace
		}
	}
	var names []string
	for _, w := range workloads {
		names = append(names, w.String())
	}
	return cmp.Or(target.Selector.TypeHint(), spell.Hint(target.Selector.String(), slices.Compact(names)))
}

// targetNodes selects the nodes to fetch. It spares a list of all nodes if the only target is bound to one.
func (l *loader) targetNodes(target *Target) Selection {
	// Whether a new pod gets a projected env var depends on every node.
	mayBeDropped := target.Selector.Name == "" && len(l.Targets) == 1 && !l.Targets[0].UsesNodeinfo()
	if l.Projections.HasEnv() && len(l.Targets) > 0 || mayBeDropped && len(target.Nodes) == 0 {
		return All()
	}
	if len(target.Nodes) > 0 {
		return Named(target.Nodes...)
	}
	if len(l.Targets) != 1 {
		return All()
	}
	// This gives no names, and so all nodes, for a pod whose nodeName is blank.
	return NamedOrAll(strings.Fields(l.Targets[0].Pod.Spec.NodeName)...)
}

// targetNamespaces selects the namespaces of the targets. With no targets, it selects
// those that the command is about.
func (l *loader) targetNamespaces(target *Target) Selection {
	var names []string
	for _, w := range l.Targets {
		if !w.NamespaceIsPlaceholder() {
			names = append(names, w.Namespace)
		}
	}
	// Those that ask for nothing may all turn out not to be covered.
	mayHaveNoTarget := len(names) == 0 || target.Selector.Name == "" && !slices.ContainsFunc(l.Targets, (*workload.Workload).UsesNodeinfo)
	switch {
	case !mayHaveNoTarget:
		return Named(names...)
	case target.AllNamespaces:
		return All()
	}
	return Named(append(names, l.Namespace)...)
}
