package input

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/spell"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// ErrNoNamespaces is for a command that covers every namespace, and finds none.
var ErrNoNamespaces = errors.New(
	"no namespaces: give some with -f, such as the output of `kubectl get namespaces -o yaml`, or name one with -n")

// NamespaceNames lists the namespaces that have an object or a workload.
func (inv *Inventory) NamespaceNames() []string {
	names := inv.namespaces.names()
	for _, w := range inv.Workloads() {
		names = append(names, w.Namespace)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// NamespaceObjects returns the Namespaces, in order of name.
func (inv *Inventory) NamespaceObjects() []*corev1.Namespace { return inv.namespaces.sorted() }

// AssumeNamespace returns a namespace, and tells which parts of it are known. For one that has no
// object, the unknown parts are left empty and must not be read.
func (inv *Inventory) AssumeNamespace(name string) (ns *engine.Namespace, labelsKnown, annotationsKnown bool) {
	if known, found := inv.namespaces.byName[name]; found {
		return engine.NewNamespace(known.object), true, true
	}
	assumed := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: inv.NamespaceLabels}}
	return engine.NewNamespace(assumed), inv.NamespaceLabels != nil, false
}

// NamespaceFor returns a namespace. It fails if the policies read a part of it that is unknown.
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
	default:
		return ns, nil
	}
	if nearest, ok := spell.Nearest(name, inv.namespaces.names()); ok {
		hint = fmt.Sprintf("did you mean %q? If not, %s", nearest, hint)
	}
	return nil, diagnostic.List{{
		Position: policies.Locate(rule),
		Message:  fmt.Sprintf("%s reads the %s of namespace %q, which are unknown", rule, part, name),
		Hint:     hint,
	}}
}

func (inv *Inventory) addNamespace(d *manifest.Document) {
	ns, problems := decodeNamed[corev1.Namespace](d)
	inv.report(problems...)
	if ns == nil {
		return
	}
	if !d.IsFromCluster() {
		inv.takeMaskedAnnotations(ns)
	}
	if len(validation.IsDNS1123Label(ns.Name)) > 0 {
		inv.warn(d.Locate(namePath), fmt.Sprintf("no namespace can be named %q", ns.Name), "use lower-case letters, digits and '-'")
	}
	old, replaced := inv.namespaces.put(d, ns.Name, ns)
	if replaced && !engine.NewNamespace(old.object).Equal(engine.NewNamespace(ns)) {
		inv.warnReplaced(d, fmt.Sprintf("namespace %q", ns.Name), old.origin)
	}
}
