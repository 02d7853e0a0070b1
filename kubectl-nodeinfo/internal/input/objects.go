package input

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// objects is the objects of one kind, by name. The zero value is empty and ready to use.
type objects[T any] struct {
	byName map[string]withOrigin[T]
}

// withOrigin is an object and where it came from.
type withOrigin[T any] struct {
	object T
	// origin is a file's name, or fromCluster.
	origin string
}

// put stores the object that was decoded from d, and returns what that replaced. A file's
// object replaces any other, but the cluster's replaces none. So files overlay the cluster,
// and a later file an earlier one.
func (o *objects[T]) put(d *manifest.Document, name string, object T) (old withOrigin[T], replaced bool) {
	old, exists := o.byName[name]
	if exists && d.IsFromCluster() {
		return old, false
	}
	if o.byName == nil {
		o.byName = map[string]withOrigin[T]{}
	}
	o.byName[name] = withOrigin[T]{object: object, origin: originOf(d)}
	return old, exists
}

// names returns the objects' names in order.
func (o *objects[T]) names() []string { return slices.Sorted(maps.Keys(o.byName)) }

// sorted returns the objects in order of name.
func (o *objects[T]) sorted() []T {
	list := make([]T, 0, len(o.byName))
	for _, name := range o.names() {
		list = append(list, o.byName[name].object)
	}
	return list
}

var namePath = engine.Path{"metadata", "name"}

// objectPointer is a pointer to a Kubernetes type, such as *corev1.Node.
type objectPointer[T any] interface {
	*T
	metav1.Object
}

// decodeNamed decodes a Kubernetes object that must have a name. The object is nil if the diagnostics have an error.
func decodeNamed[T any, P objectPointer[T]](d *manifest.Document) (P, diagnostic.List) {
	object, problems := manifest.Decode[T](d)
	if problems.HasErrors() {
		return nil, problems
	}
	if P(object).GetName() == "" {
		return nil, append(problems, d.Fail(namePath, "a "+d.Kind+" needs a name", "check the indentation under `metadata:`"))
	}
	return object, problems
}
