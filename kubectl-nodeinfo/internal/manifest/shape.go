package manifest

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"go.yaml.in/yaml/v3"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/spell"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// shapeChecker holds a tree of JSON against a Go type, and finds every misfit,
// where a decoder would stop at the first.
type shapeChecker struct {
	document *Document
	own      bool
	found    diagnostic.List
	// mended is set once a value of the wrong type has been made null.
	mended bool
}

func checkShape[T any](c *shapeChecker, tree *yaml.Node) { c.check(tree, reflect.TypeFor[T](), nil) }

var unmarshaler = reflect.TypeFor[json.Unmarshaler]()

func (c *shapeChecker) check(node *yaml.Node, t reflect.Type, path engine.Path) {
	const enough = 100
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if yamltree.IsNull(node) || len(c.found) > enough || reflect.PointerTo(t).Implements(unmarshaler) {
		return
	}
	if want, got := describeType(t), describeNode(node); want != got && want != "" {
		c.mismatch(node, path, want, got)
		return
	}
	for i, member := range node.Content {
		if t.Kind() == reflect.Slice {
			c.check(member, t.Elem(), append(path, strconv.Itoa(i)))
		} else if i%2 == 1 {
			c.checkMember(node, i, t, append(path, node.Content[i-1].Value))
		}
	}
}

func (c *shapeChecker) checkMember(mapping *yaml.Node, i int, t reflect.Type, path engine.Path) {
	value := mapping.Content[i]
	switch t.Kind() {
	case reflect.Map:
		if c.own && yamltree.IsNull(value) && path[0] != "metadata" {
			c.mismatch(value, path, describeType(t.Elem()), "nothing")
		}
		c.check(value, t.Elem(), path)
	case reflect.Struct:
		if field, known := fieldsOf(t)[path[len(path)-1]]; known {
			c.check(value, field, path)
		} else {
			c.unknown(mapping, t, path)
		}
	}
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "a boolean"
	case reflect.Int, reflect.Int32, reflect.Int64:
		return "a number"
	case reflect.Struct, reflect.Map:
		return "a map"
	case reflect.Slice:
		if t.Elem().Kind() != reflect.Uint8 {
			return "a list"
		}
	}
	return ""
}

func describeNode(node *yaml.Node) string {
	switch {
	case node.Kind == yaml.MappingNode:
		return "a map"
	case node.Kind == yaml.SequenceNode:
		return "a list"
	case node.Tag == "!!str":
		return "a string"
	case node.Tag == "!!bool":
		return "a boolean"
	}
	return "a number"
}

func (c *shapeChecker) mismatch(node *yaml.Node, path engine.Path, want, got string) {
	hint := "check its indentation"
	switch _, written, _ := c.document.Source.find(slices.Concat(c.document.Path, path)); {
	case want == "a string" && node.Kind == yaml.ScalarNode:
		hint = "put it in quotes: " + strconv.Quote(yamltree.Resolve(written).Value)
	case want == "a string":
		hint = "put it in quotes, or in a >- block"
	case want == "a list":
		hint = "start each item with `- `"
	case got == "a string" && want != "a map":
		hint = "remove the quotes"
	case want == "a map" && got == "a string":
		hint = "write its fields as `key: value`, with a space after the colon"
	}
	c.found = append(c.found, c.document.Fail(path, fmt.Sprintf("%s must be %s, not %s", path, want, got), hint))
	*node, c.mended = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"}, true
}

// significant holds the fields of Kubernetes objects that results depend on.
var significant = strings.Fields(`
	metadata spec status name namespace labels annotations
	providerID podCIDR podCIDRs taints unschedulable addresses address type conditions capacity allocatable nodeInfo key value effect
	architecture bootID containerRuntimeVersion kernelVersion kubeletVersion machineID operatingSystem osImage systemUUID
	template jobTemplate containers initContainers env valueFrom fieldRef fieldPath volumes volumeMounts mountPath subPath subPathExpr
	downwardAPI projected sources items path nodeName nodeSelector tolerations operator hostNetwork affinity nodeAffinity
	requiredDuringSchedulingIgnoredDuringExecution nodeSelectorTerms matchExpressions matchFields values
	rules verbs resources apiGroups resourceNames subjects roleRef aggregationRule`)

func (c *shapeChecker) unknown(mapping *yaml.Node, t reflect.Type, path engine.Path) {
	key, known := path[len(path)-1], slices.Sorted(maps.Keys(fieldsOf(t)))
	p := engine.Problem{Path: path, Message: fmt.Sprintf("unknown field %q", key), Hint: spell.Hint(key, known)}
	if len(path) > 1 {
		p.Message += " in " + path[:len(path)-1].String()
	}
	meant, near := spell.Nearest(key, known)
	switch {
	case strings.ContainsFunc(key, func(r rune) bool { return r > unicode.MaxASCII && !unicode.IsGraphic(r) || r == '\u00a0' }):
		p.Hint = "it holds a non-breaking or invisible character: retype the line"
	case c.own:
	case near && slices.Contains(significant, meant) && yamltree.KeyIndex(mapping, meant) < 0:
	case strings.Contains(key, "/") || slices.Contains(significant, key):
		p.Hint = "it belongs at another level: check its indentation"
	case len(path) == 1 || path[len(path)-2] == "metadata" && key != "clusterName":
		p.Warning = true
	default:
		return
	}
	c.found = append(c.found, c.document.DiagnoseKey(p))
}

var fieldCache sync.Map // of fieldsOf, by type

func fieldsOf(t reflect.Type) map[string]reflect.Type {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.(map[string]reflect.Type)
	}
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			maps.Copy(fields, fieldsOf(field.Type))
		case name != "" && name != "-":
			fields[name] = field.Type
		}
	}
	fieldCache.Store(t, fields)
	return fields
}
