package engine

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// scopeVariable leads from a running program back to its scope. No expression
// can spell it.
const scopeVariable = "@scope"

// scope is the state of one evaluation.
type scope struct {
	ns        *Namespace
	node      *Node
	attr      Attribute
	attrValue string
	// screen stands between a value's expression and the node. Conditions have none.
	screen *screen

	spent int
	// perAttribute is set for an expression that is evaluated once for each attribute.
	perAttribute bool
	// finished is set once only the writing of the result is left, which has a limit of its own.
	finished bool
	regex    *pattern // the last pattern that was not a constant
	// wholeMaps is set while a function consumes maps whole, as == does. Denied
	// keys are then left out, as in a loop.
	wholeMaps bool
	// A result holds for any value of an input that the evaluation never touched.
	touchedNode, touchedValue bool
}

func (s *scope) Parent() interpreter.Activation { return nil }

func (s *scope) ResolveName(name string) (any, bool) {
	switch name {
	case scopeVariable:
		return s, true
	case "ns":
		return object{s, namespaceType}, true
	case "node":
		return object{s, nodeType}, true
	case "attr":
		return object{s, attributeType}, true
	}
	return nil, false
}

var (
	namespaceType = types.NewObjectType(typeNamespace)
	nodeType      = types.NewObjectType(typeNode)
	attributeType = types.NewObjectType(typeAttribute)

	errNoConversion = errors.New("ns, node, attr and their maps cannot be converted")
)

// object is the CEL variable ns, node or attr.
type object struct {
	scope *scope
	kind  *types.Type
}

func (o object) Get(index ref.Val) ref.Val {
	s := o.scope
	field, _ := index.(types.String)
	switch o.kind {
	case namespaceType:
		switch field {
		case "name":
			return types.String(s.ns.name)
		case "labels":
			return types.NewStringStringMap(types.DefaultTypeAdapter, s.ns.labels)
		case "annotations":
			return types.NewStringStringMap(types.DefaultTypeAdapter, s.ns.annotations)
		}
	case nodeType:
		s.touchedNode = true
		if s.node.unknown {
			return types.NewErr("the node does not exist")
		}
		if field == "name" {
			return types.String(s.node.name)
		}
		if source, ok := nodeMaps[string(field)]; ok {
			return nodeMap{s, source}
		}
	case attributeType:
		switch field {
		case "name":
			return types.String(s.attr)
		case "source":
			return types.String(s.attr.Source())
		case "key":
			return types.String(s.attr.Key())
		case "value":
			s.touchedValue = true
			return types.String(s.attrValue)
		}
	}
	return types.NewErr("no such field: %v", index)
}

func (o object) IsSet(field ref.Val) ref.Val               { return types.Bool(!types.IsError(o.Get(field))) }
func (o object) Equal(other ref.Val) ref.Val               { return types.Bool(other.Type() == o.kind) }
func (o object) Type() ref.Type                            { return o.kind }
func (o object) Value() any                                { return o.kind.TypeName() }
func (o object) ConvertToType(to ref.Type) ref.Val         { return convert(o, to) }
func (o object) ConvertToNative(reflect.Type) (any, error) { return nil, errNoConversion }

func convert(v ref.Val, to ref.Type) ref.Val {
	if kind, ok := v.Type().(*types.Type); ok && to == types.TypeType {
		return kind
	}
	return types.WrapErr(errNoConversion)
}

// nodeMap is one source of the node, as a CEL map. Every path to the node's
// data leads through Find or keys, and so past the screen.
type nodeMap struct {
	scope  *scope
	source string
}

func (m nodeMap) Find(index ref.Val) (ref.Val, bool) {
	key, ok := index.(types.String)
	if !ok {
		return nil, false
	}
	s, a := m.scope, attribute(m.source, string(key))
	s.charge(len(key) / bytesPerUnit)
	if s.screen != nil {
		if s.wholeMaps && !s.screen.lists(a) {
			return nil, false
		}
		if !s.wholeMaps && !s.screen.admits(a) {
			return types.NewErr("%s is withheld", a), true
		}
	}
	value, found := s.node.Get(a)
	switch {
	case !found:
		return nil, false
	case m.source == sourceAddress:
		list := s.node.addressesOf(string(key))
		s.charge(len(list))
		return types.NewStringList(types.DefaultTypeAdapter, list), true
	}
	return types.String(value), true
}

// keys returns the keys in order, less those that the screen leaves out.
func (m nodeMap) keys() []string {
	if m.scope.screen != nil {
		return m.scope.screen.keys(m.source)
	}
	entries := m.scope.node.entriesOf(m.source)
	m.scope.chargeWalk(len(entries))
	keys := make([]string, len(entries))
	for i, e := range entries {
		keys[i] = e.name.Value().Key()
	}
	return keys
}

func (m nodeMap) Get(key ref.Val) ref.Val {
	if value, found := m.Find(key); found {
		return value
	}
	return types.NewErr("no such key: %v", key)
}

func (m nodeMap) Contains(key ref.Val) ref.Val {
	value, found := m.Find(key)
	if types.IsError(value) {
		return value
	}
	return types.Bool(found)
}

func (m nodeMap) Size() ref.Val {
	if m.scope.screen == nil {
		return types.Int(len(m.scope.node.entriesOf(m.source)))
	}
	return types.Int(len(m.keys()))
}

func (m nodeMap) Iterator() traits.Iterator {
	return types.NewStringList(types.DefaultTypeAdapter, m.keys()).Iterator()
}

// copy returns the map as an ordinary CEL map.
func (m nodeMap) copy() traits.Mapper {
	entries := map[ref.Val]ref.Val{}
	for _, key := range m.keys() {
		entries[types.String(key)] = m.Get(types.String(key))
	}
	return types.NewRefValMap(types.DefaultTypeAdapter, entries)
}

func (m nodeMap) Equal(other ref.Val) ref.Val               { return m.copy().Equal(other) }
func (m nodeMap) IsZeroValue() bool                         { return m.Size() == types.IntZero }
func (m nodeMap) Type() ref.Type                            { return types.MapType }
func (m nodeMap) Value() any                                { return m.copy().Value() }
func (m nodeMap) String() string                            { return fmt.Sprintf("the node's %s map", m.source) }
func (m nodeMap) ConvertToType(to ref.Type) ref.Val         { return convert(m, to) }
func (m nodeMap) ConvertToNative(reflect.Type) (any, error) { return nil, errNoConversion }
