package inventory

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/spell"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// ErrNoNamespaces is for a command that covers every namespace, and finds none.
var ErrNoNamespaces = errors.New("no namespaces: give some with -f, such as the output of `kubectl get namespaces -o yaml`")

// NamespaceNames lists the namespaces that have an object or a workload.
func (inv *Inventory) NamespaceNames() []string {
	names := inv.Objects.Namespaces.Names()
	for _, w := range inv.Workloads() {
		if !w.NamespaceIsPlaceholder() {
			names = append(names, w.Namespace)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// MayNotExist reports whether a namespace has no object, and nothing else vouches for it.
func (inv *Inventory) MayNotExist(name string) bool {
	_, hasObject := inv.Objects.Namespaces.ByName[name]
	isKnownToBeThere := func(w *workload.Workload) bool { return w.Namespace == name && !w.NamespaceIsGuess }
	return !hasObject && (inv.HasAllNamespaces || !slices.ContainsFunc(inv.Objects.Workloads.inOrder(), isKnownToBeThere))
}

// NamespaceObjects returns the Namespaces, in order of name.
func (inv *Inventory) NamespaceObjects() []*corev1.Namespace { return inv.Objects.Namespaces.Sorted() }

// AssumeNamespace returns a namespace, and tells which parts of it are known. For one that has no
// object, the unknown parts are left empty and must not be read.
func (inv *Inventory) AssumeNamespace(name string) (ns *engine.Namespace, labelsKnown, annotationsKnown bool) {
	if known, found := inv.Objects.Namespaces.ByName[name]; found {
		return engine.NewNamespace(known.Object), true, true
	}
	assumed := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: inv.NamespaceLabels}}
	return engine.NewNamespace(assumed), inv.NamespaceLabels != nil, false
}

// NamespaceFor returns a namespace. It fails if the policies, or their baseline's, read a part of it that is unknown.
func (inv *Inventory) NamespaceFor(policies *Policies, name string) (*engine.Namespace, error) {
	ns, labelsKnown, annotationsKnown := inv.AssumeNamespace(name)
	if labelsKnown && annotationsKnown {
		return ns, nil
	}

	const giveObject = "give its Namespace object with -f"
	var rule engine.RuleRef
	var part, hint string
	labelReaders, annotationReaders := policies.Set().NamespaceReaders(ns)
	switch {
	case !labelsKnown && len(labelReaders) > 0:
		rule = labelReaders[0]
		part = "labels"
		hint = giveObject + ", or its labels with --namespace-labels"
	case len(annotationReaders) > 0:
		rule = annotationReaders[0]
		part = "annotations"
		hint = giveObject
	case policies.Baseline.Approved != nil:
		return inv.NamespaceFor(policies.Baseline.Approved, name)
	default:
		return ns, nil
	}
	if nearest, ok := spell.Nearest(name, inv.Objects.Namespaces.Names()); ok {
		hint = fmt.Sprintf("did you mean %q? If not, %s", nearest, hint)
	}
	message := fmt.Sprintf("%s reads the %s of namespace %q, which are unknown", rule, part, name)
	workloads := inv.Objects.Workloads.inOrder()
	if i := slices.IndexFunc(workloads, func(w *workload.Workload) bool { return w.Namespace == name }); i >= 0 && workloads[i].NamespaceIsGuess {
		hint = fmt.Sprintf("%s at %s names no namespace: say which with -n, or %s", workloads[i].Title(), workloads[i].Position, hint)
	}
	return nil, diagnostic.List{{
		Position: policies.Locate(rule),
		Message:  message,
		Hint:     hint,
	}}
}

// OtherVersions returns the namespaces of a name that the files have besides the one that [Inventory.NamespaceFor] gives.
func (inv *Inventory) OtherVersions(name string) []*engine.Namespace {
	var versions []*engine.Namespace
	for _, earlier := range inv.Objects.Namespaces.Contested[name].Earlier {
		versions = append(versions, engine.NewNamespace(earlier.Object))
	}
	return versions
}

// VersionBeside returns the version of a workload's namespace that was read nearest to it, as in the
// folder of one environment. It returns nil if the namespace has only one version.
func (inv *Inventory) VersionBeside(w *workload.Workload) *engine.Namespace {
	contest, isContested := inv.Objects.Namespaces.Contested[w.Namespace]
	if !isContested {
		return nil
	}
	nearest := inv.Objects.Namespaces.ByName[w.Namespace]
	for _, earlier := range slices.Backward(contest.Earlier) {
		if sharedSteps(earlier.Origin, w.Source) > sharedSteps(nearest.Origin, w.Source) {
			nearest = earlier
		}
	}
	return engine.NewNamespace(nearest.Object)
}

// sharedSteps counts the folders, and the file, with which two paths both start.
func sharedSteps(a, b string) int {
	stepsOfA := strings.Split(filepath.ToSlash(filepath.Clean(a)), "/")
	stepsOfB := strings.Split(filepath.ToSlash(filepath.Clean(b)), "/")
	shared := 0
	for shared < min(len(stepsOfA), len(stepsOfB)) && stepsOfA[shared] == stepsOfB[shared] {
		shared++
	}
	return shared
}
