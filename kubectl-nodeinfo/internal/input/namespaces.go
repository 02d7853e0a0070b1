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
var ErrNoNamespaces = errors.New("no namespaces: give some with -f, such as the output of `kubectl get namespaces -o yaml`, or name one with -n")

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

// Assume returns a namespace, and what is known of it. For one that has no
// object, the rest is left empty and must not be read.
func (inv *Inventory) Assume(name string) (ns *engine.Namespace, labelsKnown, annotationsKnown bool) {
	if known, found := inv.namespaces.byName[name]; found {
		return engine.NewNamespace(known.object), true, true
	}
	return engine.NewNamespace(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: inv.NamespaceLabels}}), inv.NamespaceLabels != nil, false
}

// NamespaceFor returns a namespace, unless the policies read something of it
// that is unknown.
func (inv *Inventory) NamespaceFor(policies *Policies, name string) (*engine.Namespace, error) {
	ns, labelsKnown, annotationsKnown := inv.Assume(name)
	if annotationsKnown {
		return ns, nil
	}
	labels, annotations := policies.Set().NamespaceReaders(ns)
	what, readers, hint := "annotations", annotations, "give its Namespace object with -f"
	if !labelsKnown && len(labels) > 0 {
		what, readers, hint = "labels", labels, hint+", or its labels with --namespace-labels"
	}
	if len(readers) == 0 {
		return ns, nil
	}
	if nearest, ok := spell.Nearest(name, inv.namespaces.names()); ok {
		hint = fmt.Sprintf("did you mean %q? If not, %s", nearest, hint)
	}
	return nil, diagnostic.List{{
		Position: policies.Locate(readers[0]), Hint: hint,
		Message: fmt.Sprintf("%s reads the %s of namespace %q, which are unknown", readers[0], what, name),
	}}
}

func (inv *Inventory) addNamespace(d *manifest.Document) {
	source, found := decodeNamed[corev1.Namespace](d)
	if inv.diagnostics = append(inv.diagnostics, found...); source == nil {
		return
	}
	if len(validation.IsDNS1123Label(source.Name)) > 0 {
		inv.warn(d.Locate(namePath), fmt.Sprintf("no namespace can be named %q", source.Name), "use lower-case letters, digits and '-'")
	}
	if old, replaced := inv.namespaces.put(d, source.Name, source); replaced && !engine.NewNamespace(old.object).Equal(engine.NewNamespace(source)) {
		inv.replaced(d, fmt.Sprintf("namespace %q", source.Name), old.origin)
	}
}
