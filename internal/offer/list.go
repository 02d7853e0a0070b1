package offer

import (
	"cmp"
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/spell"
)

// A list has only attributes that are on All or Some nodes. The other two are answers of [List.NodesWith].
const (
	All  Nodes = "all"
	Some Nodes = "some"
	None Nodes = "none"
	// Unknown is for an attribute that a truncated list lacks.
	Unknown Nodes = "unknown"
)

// NewList keeps of the engine's offers what a tenant may be told. They must be in order of attribute.
func NewList(offers []engine.Offer) List {
	list := List{Attributes: make([]Attribute, len(offers))}
	for i, offer := range offers {
		nodes := Some
		if offer.OnAllNodes {
			nodes = All
		}
		list.Attributes[i] = Attribute{Name: string(offer.Attribute), Nodes: nodes, Help: offer.Help}
	}
	return list
}

// maxProjectedKeys bounds a list, which has to fit in an answer to the API server.
const maxProjectedKeys = 1000

// WithProjections returns the list with the keys of the projections that match its namespace. A key whose
// attribute is not offered is left out, so that the list tells of no attribute that it does not have.
func (l List) WithProjections(matching engine.Matching) List {
	l.Projected = nil
	for _, selected := range matching.Selected() {
		switch {
		case l.Lacks(selected.Attribute):
		case len(l.Projected) == maxProjectedKeys:
			l.Truncated = true
		default:
			l.Projected = append(l.Projected, ProjectedKey{
				In: string(selected.Part), Key: selected.Key, Attribute: string(selected.Attribute), PodSelector: selected.PodSelector,
			})
		}
	}
	return l
}

// UnservedList returns the list of a namespace that the controller leaves out.
func UnservedList() List { return List{Attributes: []Attribute{}, Unserved: true} }

// NodesWith tells on which nodes a pod that asks for the attribute gets it.
func (l List) NodesWith(a engine.Attribute) Nodes {
	i, isListed := slices.BinarySearchFunc(l.Attributes, string(a), func(listed Attribute, name string) int {
		return cmp.Compare(listed.Name, name)
	})
	switch {
	case isListed:
		return l.Attributes[i].Nodes
	case a == engine.All && !l.Unserved:
		// It is an object of whatever is visible, which may be nothing.
		return All
	case l.Truncated:
		return Unknown
	default:
		return None
	}
}

// Lacks reports whether the list does not show the attribute to be offered.
func (l List) Lacks(a engine.Attribute) bool {
	nodes := l.NodesWith(a)
	return nodes == None || nodes == Unknown
}

// DescribeLack says in a sentence that the list lacks an attribute. The words depend only on
// the list, so they are the same for a typo, a denied attribute, and one that no node has.
func (l List) DescribeLack(a engine.Attribute) string {
	if l.Unserved {
		return string(a) + " is not offered in this namespace, which nodeinfo does not serve"
	}
	sentence := string(a) + " is not offered in this namespace"
	if l.Truncated {
		sentence = string(a) + " may not be offered in this namespace, whose list is too long to check in full"
	}
	names := make([]string, len(l.Attributes))
	for i, listed := range l.Attributes {
		names[i] = listed.Name
	}
	if nearest, found := spell.Nearest(string(a), names); found {
		return sentence + "; did you mean " + nearest + "?"
	}
	return sentence + "; see `kubectl nodeinfo list`"
}
