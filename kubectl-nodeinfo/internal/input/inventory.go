// Package input gathers what a command works on, from files and from a cluster.
package input

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/spell"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// Config says where objects come from.
type Config struct {
	// Files may hold anything. Their objects overlay the cluster's.
	Files []string
	// Policies, if given, is the whole policy set.
	Policies []string
	Stdin    io.Reader
	// Cluster is nil when no cluster may be contacted.
	Cluster *Cluster
	// Installation is set by [Config.FetchInstallation].
	Installation Installation
	// Namespace is for the objects that name none.
	Namespace string
	// NamespaceLabels, unless nil, is for the namespaces that have no object.
	NamespaceLabels map[string]string
	// Wanted picks workloads to keep although they do not use nodeinfo. It may be nil.
	Wanted func(Ref) bool
	// RBAC is true to keep roles and their bindings.
	RBAC bool
	// KeepSubmitted is true to set each workload's Submitted.
	KeepSubmitted bool
	// Progress hears of each object that is read. It may be nil.
	Progress func()
}

// Inventory holds the objects read so far.
type Inventory struct {
	Config
	// Diagnostics holds the problems that reading met, but not those of a workload.
	Diagnostics diagnostic.List
	Policies    Policies
	Access      Access
	// Unchecked holds the objects of unknown kinds that carry nodeinfo's keys.
	Unchecked []Unchecked
	// Tests and Baselines are not decoded yet.
	Tests, Baselines []*manifest.Document
	// Masked holds the attributes that a snapshot has masked. It is nil if the files hold none.
	Masked map[engine.Attribute]bool

	nodes      objects[*Node]
	namespaces objects[*corev1.Namespace]
	// A workload that is not kept is nil here, and still overlays the cluster's.
	workloads objects[*Workload]
	decoding  pipeline
}

// objects holds objects of one kind, and where each came from.
type objects[T any] struct {
	byName map[string]placed[T]
}

type placed[T any] struct {
	object T
	origin string
}

// put lets a file overlay the cluster, and a later file an earlier one. It
// returns what d replaced.
func (o *objects[T]) put(d *manifest.Document, name string, object T) (old placed[T], replaced bool) {
	if old, replaced = o.byName[name]; replaced && d.IsServed() {
		return old, false
	}
	if o.byName == nil {
		o.byName = map[string]placed[T]{}
	}
	o.byName[name] = placed[T]{object, originOf(d)}
	return old, replaced
}

func (o *objects[T]) names() []string { return slices.Sorted(maps.Keys(o.byName)) }

func (o *objects[T]) sorted() []T {
	list := make([]T, 0, len(o.byName))
	for _, name := range o.names() {
		list = append(list, o.byName[name].object)
	}
	return list
}

// ErrNoNodes is for a command that needs nodes, and has none.
var ErrNoNodes = errors.New("no nodes: give some with -f, such as the output of `kubectl get nodes -o yaml`")

// Nodes returns the named nodes, or else all, in order of name. Having none is an error.
func (inv *Inventory) Nodes(names ...string) ([]*Node, error) {
	if len(inv.nodes.byName) == 0 && (len(names) == 0 || inv.Cluster == nil) {
		return nil, ErrNoNodes
	}
	if len(names) == 0 {
		return inv.nodes.sorted(), nil
	}
	var nodes []*Node
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		node, found := inv.nodes.byName[name]
		if !found {
			return nil, withHint(fmt.Sprintf("there is no node %q", name), spell.Hint(name, inv.nodes.names()))
		}
		nodes = append(nodes, node.object)
	}
	return nodes, nil
}

// Node returns nil if there is no such node.
func (inv *Inventory) Node(name string) *Node { return inv.nodes.byName[name].object }

func withHint(message, hint string) error {
	if hint != "" {
		message += ": " + hint
	}
	return errors.New(message)
}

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

// ErrNoNamespaces is for a command that covers every namespace, and finds none.
var ErrNoNamespaces = errors.New("no namespaces: give some with -f, such as the output of `kubectl get namespaces -o yaml`, or name one with -n")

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

// Workloads returns those that were kept, by namespace, kind and name.
func (inv *Inventory) Workloads() []*Workload {
	var list []*Workload
	for _, w := range inv.workloads.byName {
		if w.object != nil {
			list = append(list, w.object)
		}
	}
	slices.SortFunc(list, func(a, b *Workload) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return list
}

// Workload returns nil if there is no such workload, or it was not kept.
func (inv *Inventory) Workload(ref Ref) *Workload { return inv.workloads.byName[ref.id()].object }
