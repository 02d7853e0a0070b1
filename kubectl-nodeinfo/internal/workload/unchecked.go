package workload

import (
	"cmp"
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

// Warning says that the object was passed over.
func (u Unchecked) Warning() diagnostic.Diagnostic {
	return diagnostic.Diagnostic{
		Position: u.Position, Warning: true,
		Message: u.String() + " carries nodeinfo keys, but is of a kind whose pods cannot be foreseen",
		Hint:    "preview one of its pods, or a Pod manifest with the same annotations",
	}
}

// FindUnchecked looks for nodeinfo's keys in an object that is no known workload.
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
	namespace, name := d.Identity()
	return Unchecked{Ref{d.Kind, cmp.Or(namespace, defaultNamespace), name}, d.Locate(path)}, true
}

func findRequest(node *yaml.Node, path engine.Path) (engine.Path, bool) {
	for i, member := range node.Content {
		step := strconv.Itoa(i)
		if node.Kind == yaml.MappingNode {
			if i%2 == 0 {
				continue
			}
			step = node.Content[i-1].Value
		}
		if isRequestKey(step) || step == "fieldPath" && strings.Contains(member.Value, engine.Group+"/") {
			return append(path, step), true
		}
		if found, ok := findRequest(member, append(path, step)); ok {
			return found, true
		}
	}
	return nil, false
}
