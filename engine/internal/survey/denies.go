package survey

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
)

// denyList is the denies of the namespaces that have the same ones, and agree on what those read.
//
// Most denies name the attributes that they are about, and are false for any other on every
// node. Leaving those out keeps many values under many denies from costing their product on each class.
type denyList struct {
	// namespace is any one of those that have the list.
	namespace *attribute.Namespace
	rules     *expr.Index[decision.SelectedRule]
	// nodeParts holds the parts of the variable node that the rules read, sorted.
	nodeParts []expr.Part
	// relevant remembers the results of relevantTo.
	relevant map[attribute.Attribute][]decision.SelectedRule
	// values holds the values that have been decided under these denies, by the key of their definitions.
	values map[string]*valueTable
	// shared holds those that have been decided under these alone, in namespaces that may have more.
	shared map[string]*valueTable
	// readsAttr is true if some rule can tell attributes apart.
	readsAttr bool
}

// ClassesForDenies gives each node a class. A deny that reads attr answers alike on the nodes of a class, both for
// the attribute a and for one that they lack. The caller must not change the result.
func (s *Survey) ClassesForDenies(a attribute.Attribute) []int32 {
	var parts []expr.Part
	var texts []attribute.Attribute
	for _, p := range s.policies.Stored {
		for _, deny := range p.Deny {
			dependencies := p.WithExceptions(deny).Dependencies()
			reads := dependencies.Reads()
			if reads.Attr {
				parts = append(parts, dependencies.Node...)
			}
			if reads.AttrValue {
				texts = []attribute.Attribute{a}
			}
		}
	}
	return s.fleet.partitionBy(expr.SortParts(parts), texts...).classOf
}

func (s *Survey) denyListFor(ns *attribute.Namespace, denies []decision.SelectedRule) *denyList {
	key := keyOfRules(ns, denies...)
	if s.denyLists[key] == nil {
		s.denyLists[key] = newDenyList(ns, denies)
	}
	return s.denyLists[key]
}

func newDenyList(ns *attribute.Namespace, denies []decision.SelectedRule) *denyList {
	return &denyList{
		namespace: ns,
		rules:     expr.NewIndex(denies, func(deny decision.SelectedRule) *expr.Expression { return deny.Expression }),
		nodeParts: expr.SortParts(nodePartsOf(denies)),
		relevant:  map[attribute.Attribute][]decision.SelectedRule{},
		shared:    map[string]*valueTable{},
		values:    map[string]*valueTable{},
		readsAttr: slices.ContainsFunc(denies, decision.SelectedRule.ReadsAttr),
	}
}

// relevantTo returns the denies that may be true, or fail, for an attribute on some node.
func (l *denyList) relevantTo(a attribute.Attribute) []decision.SelectedRule {
	relevant, isKnown := l.relevant[a]
	if !isKnown {
		relevant = slices.DeleteFunc(l.rules.For(l.namespace, a), func(deny decision.SelectedRule) bool { return isSurelyFalse(deny.Rule, l.namespace, a) })
		l.relevant[a] = relevant
	}
	return relevant
}

// isSurelyFalse reports whether a deny is false for an attribute without a look at the node or the text. One that
// is only lifted has to be asked, so that its exception is seen to be in use.
func isSurelyFalse(rule *policy.Rule, ns *attribute.Namespace, a attribute.Attribute) bool {
	truth := rule.Test(expr.Input{Namespace: ns, Node: attribute.DeletedNode(), Attribute: a})
	return !truth.IsTrue && truth.Err == nil && !truth.UsedNode && !truth.UsedAttributeText
}
