package expr

import (
	"fmt"
	"reflect"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
)

// nodeMap is one source of the node, such as node.labels, as a CEL map. Every method
// reaches the node's data through Find or keys, which both ask the screen.
type nodeMap struct {
	state  *evaluation
	source string
}

// Find looks up one key.
func (m nodeMap) Find(index ref.Val) (ref.Val, bool) {
	key, isString := index.(types.String)
	if !isString {
		return nil, false
	}
	m.state.charge(CostOfText(runesIn(string(key))))
	a := attribute.New(m.source, string(key))

	if screen := m.state.Screen; screen != nil {
		if m.state.inWholeMapCall && !screen.Includes(a) {
			return nil, false
		}
		if !m.state.inWholeMapCall && !screen.AllowsLookup(a) {
			return types.NewErr("%s is withheld", a), true
		}
	}

	text, present := m.state.Node.Get(a)
	if !present {
		return nil, false
	}
	if m.source == attribute.SourceAddress {
		return m.addressesOfType(string(key)), true
	}
	return types.String(text), true
}

func (m nodeMap) addressesOfType(addressType string) ref.Val {
	var addresses []string
	for _, address := range m.state.Node.Addresses() {
		if string(address.Type) == addressType {
			addresses = append(addresses, address.Address)
		}
	}
	m.state.charge(len(addresses))
	return types.NewStringList(types.DefaultTypeAdapter, addresses)
}

// keys returns the keys in order, without those that the screen leaves out.
func (m nodeMap) keys() []string {
	if m.state.Screen != nil {
		return m.state.Screen.Keys(m.source)
	}
	entries := m.state.Node.EntriesOf(m.source)
	m.state.chargeForListing(len(entries))
	keys := make([]string, len(entries))
	for i, entry := range entries {
		keys[i] = entry.Attribute.Value().Key()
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
	if m.state.Screen == nil {
		return types.Int(len(m.state.Node.EntriesOf(m.source)))
	}
	return types.Int(len(m.keys()))
}

func (m nodeMap) Iterator() traits.Iterator {
	return types.NewStringList(types.DefaultTypeAdapter, m.keys()).Iterator()
}

// asPlainMap returns a copy that is an ordinary CEL map.
func (m nodeMap) asPlainMap() traits.Mapper {
	entries := map[ref.Val]ref.Val{}
	for _, key := range m.keys() {
		entries[types.String(key)] = m.Get(types.String(key))
	}
	return types.NewRefValMap(types.DefaultTypeAdapter, entries)
}

func (m nodeMap) Equal(other ref.Val) ref.Val               { return m.asPlainMap().Equal(other) }
func (m nodeMap) IsZeroValue() bool                         { return m.Size() == types.IntZero }
func (m nodeMap) Type() ref.Type                            { return types.MapType }
func (m nodeMap) Value() any                                { return m.asPlainMap().Value() }
func (m nodeMap) String() string                            { return fmt.Sprintf("the node's %s map", m.source) }
func (m nodeMap) ConvertToType(to ref.Type) ref.Val         { return convertOnlyToType(m, to) }
func (m nodeMap) ConvertToNative(reflect.Type) (any, error) { return nil, errNoConversion }
