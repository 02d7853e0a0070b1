package workload

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// Unchecked is an object of an unknown kind that carries nodeinfo's keys, such
// as an operator's resource with a pod template somewhere inside.
type Unchecked struct {
	Ref
	Position diagnostic.Position
}

// Warning says that the object was not checked.
func (u Unchecked) Warning() diagnostic.Diagnostic {
	return diagnostic.Diagnostic{
		Position: u.Position,
		Warning:  true,
		Message:  u.String() + " carries nodeinfo keys, but is of a kind whose pods cannot be foreseen",
		Hint:     "preview one of its pods, or a Pod manifest with the same annotations",
	}
}

// FindUnchecked looks for nodeinfo's keys in an object that is not a known kind of workload.
func FindUnchecked(d *manifest.Document, defaultNamespace string) (Unchecked, bool) {
	if d.Kind == "" || d.APIVersion == engine.APIVersion || !d.Mentions(engine.Group+"/") {
		return Unchecked{}, false
	}
	tree, err := yamltree.FromJSON(d.JSON)
	if err != nil {
		return Unchecked{}, false
	}
	path, found := findRequest(tree, nil)
	if !found {
		return Unchecked{}, false
	}
	ref := RefOf(d.Kind, d, defaultNamespace)
	return Unchecked{Ref: ref, Position: d.Locate(path)}, true
}

// findRequest returns the path of the first request within the node at path: an annotation
// that asks something of nodeinfo, or a Downward API reference to one of its keys.
func findRequest(node *yaml.Node, path engine.Path) (engine.Path, bool) {
	if node.Kind == yaml.SequenceNode {
		for i, item := range node.Content {
			if request, found := findRequest(item, append(path, strconv.Itoa(i))); found {
				return request, true
			}
		}
		return nil, false
	}
	for key, value := range yamltree.Pairs(node) {
		isReference := key.Value == "fieldPath" && strings.Contains(value.Value, engine.Group+"/")
		if isReference || isRequestKey(key.Value) {
			return append(path, key.Value), true
		}
		if request, found := findRequest(value, append(path, key.Value)); found {
			return request, true
		}
	}
	return nil, false
}
