package manifest

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// setTypeField takes a member of the object if it is apiVersion or kind.
// One that is not a string stays empty.
func (d *Document) setTypeField(key string, value jsontext.Value) {
	switch key {
	case "apiVersion":
		_ = json.Unmarshal(value, &d.APIVersion)
	case "kind":
		_ = json.Unmarshal(value, &d.Kind)
	}
}

// inferKind gives a kind to an object that names none, and reports whether it could.
// The items of a typed list, such as a NodeList, take its kind. parent may be nil.
func (d *Document) inferKind(parent *list) bool {
	if parent != nil && parent.kind != "" && parent.kind != "List" {
		d.Kind = strings.TrimSuffix(parent.kind, "List")
		if d.APIVersion == "" {
			d.APIVersion = parent.apiVersion
		}
		return true
	}
	if d.Group() != "" {
		return false
	}
	d.Kind = kindFromFields(d.JSON)
	return d.Kind != ""
}

// kindFromFields recognizes a Node, a Pod or a Namespace by a field that the other two
// lack. It returns "" for anything else.
func kindFromFields(object []byte) string {
	has := map[string]bool{}
	for key, value := range yamltree.Members(object) {
		has[key] = true
		if key == "spec" || key == "status" {
			for field := range yamltree.Members(value) {
				has[key+"."+field] = true
			}
		}
	}
	switch {
	case !has["metadata"]:
		return ""
	case has["status.nodeInfo"], has["status.allocatable"], has["spec.podCIDR"], has["spec.providerID"]:
		return "Node"
	case has["spec.containers"]:
		return "Pod"
	case has["spec.finalizers"]:
		return "Namespace"
	}
	return ""
}
