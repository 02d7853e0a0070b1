package input

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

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

var namePath = engine.Path{"metadata", "name"}

// decodeNamed decodes a Kubernetes object, which is nil if it cannot be used.
func decodeNamed[T any, P interface {
	*T
	metav1.Object
}](d *manifest.Document) (P, diagnostic.List) {
	object, found := manifest.Decode[T](d)
	if !found.HasErrors() && P(object).GetName() == "" {
		found = append(found, d.Fail(namePath, "a "+d.Kind+" needs a name", "check the indentation under `metadata:`"))
	}
	if found.HasErrors() {
		return nil, found
	}
	return object, found
}
