package survey

import (
	"github.com/bits-and-blooms/bitset"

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
	survey *Survey
	// namespace is any one of those that have the list.
	namespace *attribute.Namespace
	rules     []decision.SelectedRule
	// nodeParts holds the parts of the variable node that the rules read, sorted.
	nodeParts []expr.Part
	// relevant remembers the results of relevantTo.
	relevant map[attribute.Attribute][]decision.SelectedRule
	// verdicts has one entry for each of the rules.
	verdicts []*verdicts
	// values holds the values that have been decided under these denies, by the key of their definitions.
	values map[string]*valueTable
}

// verdicts remembers for which attributes one deny is false on every node, in the namespaces that agree on what it reads.
type verdicts struct {
	// Each set holds attributes by their numbers in the survey.
	asked, surelyFalse bitset.BitSet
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

func (s *Survey) denyListFor(selection *decision.Selection) *denyList {
	key := keyOfRules(selection.Namespace, selection.Deny...)
	if list, known := s.denyLists[key]; known {
		return list
	}
	list := &denyList{
		survey:    s,
		namespace: selection.Namespace,
		rules:     selection.Deny,
		nodeParts: expr.SortParts(nodePartsOf(selection.Deny)),
		relevant:  map[attribute.Attribute][]decision.SelectedRule{},
		values:    map[string]*valueTable{},
	}
	for _, rule := range selection.Deny {
		ruleKey := keyOfRules(selection.Namespace, rule)
		if s.verdicts[ruleKey] == nil {
			s.verdicts[ruleKey] = &verdicts{}
		}
		list.verdicts = append(list.verdicts, s.verdicts[ruleKey])
	}
	s.denyLists[key] = list
	return list
}

// relevantTo returns the denies that may be true, or fail, for an attribute on some node.
func (l *denyList) relevantTo(a attribute.Attribute) []decision.SelectedRule {
	if _, known := l.relevant[a]; !known {
		l.learn([]attribute.Attribute{a})
	}
	return l.relevant[a]
}

// learn works out which denies are relevant to some attributes. It takes a rule at a time,
// since a program runs several times as fast while it stays in the processor's cache.
func (l *denyList) learn(attributes []attribute.Attribute) {
	var unknown []attribute.Attribute
	var numbers []uint
	for _, a := range attributes {
		if _, known := l.relevant[a]; !known {
			l.relevant[a] = nil
			unknown = append(unknown, a)
			numbers = append(numbers, l.survey.numberOf(a))
		}
	}
	for i, rule := range l.rules {
		v := l.verdicts[i]
		for j, a := range unknown {
			if rule.IsPlainlyFalse(l.namespace, a) {
				continue
			}
			if !v.asked.Test(numbers[j]) {
				v.asked.Set(numbers[j])
				v.surelyFalse.SetTo(numbers[j], isSurelyFalse(rule.Rule, l.namespace, a))
			}
			if !v.surelyFalse.Test(numbers[j]) {
				l.relevant[a] = append(l.relevant[a], rule)
			}
		}
	}
}

func (s *Survey) numberOf(a attribute.Attribute) uint {
	number, known := s.attributeNumbers[a]
	if !known {
		number = uint(len(s.attributeNumbers))
		s.attributeNumbers[a] = number
	}
	return number
}

// isSurelyFalse reports whether a deny is false for an attribute without a look at the node or the text. One that
// is only lifted has to be asked, so that its exception is seen to be in use.
func isSurelyFalse(rule *policy.Rule, ns *attribute.Namespace, a attribute.Attribute) bool {
	truth := rule.Test(expr.Input{Namespace: ns, Node: attribute.DeletedNode(), Attribute: a})
	return !truth.IsTrue && truth.Err == nil && !truth.UsedNode && !truth.UsedAttributeText
}
