// Package survey decides namespaces on thousands of nodes at once, for an audit. It gives
// the same answers as package decision, and a property test holds it to that.
//
// It is fast because it repeats no work. Nodes that agree on what an expression reads form
// a class, on one member of which the expression is evaluated (fleet.go). The answers are
// kept as sets of nodes (condition.go), and shared by the namespaces that agree on what the
// expression reads (key.go). The rules of package combine are then applied to whole sets
// (nodeattribute.go). Values and deliveries are decided by package decision, once for each
// class, and with only the denies that could matter (denies.go).
//
// Imports: attribute, combine, decision, delivery, expr, pods, policy.
package survey

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/combine"
	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
)

// Survey decides namespaces on a fixed list of nodes. It is not safe for concurrent use.
type Survey struct {
	policies policy.Set
	fleet    *fleet
	combiner *combiner
	// used holds the expressions that were true, or gave a result, in some view so far.
	used map[policy.RuleRef]bool

	// These remember work that was done, each by a [cacheKey].
	views      map[string]*View
	conditions map[string]*conditionTable
	denyLists  map[string]*denyList
	verdicts   map[string]*verdicts
	deliveries map[string]*deliveryTable

	// maxConditions bounds the memory of the conditions' tables where every namespace differs.
	maxConditions int
	// deliveryCount is how many deliveries the tables in deliveries have room for.
	deliveryCount int
	// attributeNumbers numbers the attributes that denies have been asked about, from 0.
	attributeNumbers map[attribute.Attribute]uint
	// needles holds the result of [expr.Expression.Needles] for each rule.
	needles map[*policy.Rule]*expr.Needles
}

// spareCells is how many cells the conditions' tables may have, beyond one table for each rule.
const spareCells = 1 << 18

// New indexes nodes. The caller must not change the slice afterwards.
func New(policies policy.Set, nodes []*attribute.Node) *Survey {
	indexed := newFleet(nodes)
	return &Survey{
		policies:   policies,
		fleet:      indexed,
		combiner:   newCombiner(indexed),
		used:       map[policy.RuleRef]bool{},
		views:      map[string]*View{},
		conditions: map[string]*conditionTable{},
		denyLists:  map[string]*denyList{},
		verdicts:   map[string]*verdicts{},
		deliveries: map[string]*deliveryTable{},

		maxConditions:    len(policies.Rules()) + spareCells/max(len(indexed.columns), 1),
		attributeNumbers: map[attribute.Attribute]uint{},
		needles:          map[*policy.Rule]*expr.Needles{},
	}
}

// View decides one namespace on every node.
func (s *Survey) View(ns *attribute.Namespace) *View {
	selection := decision.Select(s.policies, ns)
	for _, match := range selection.Matches {
		if match.Holds {
			s.used[match.Rule] = true
		}
	}
	key := keyOfSelection(selection)
	view, known := s.views[key]
	if !known {
		view = s.newView(selection)
		s.views[key] = view
	}
	return view
}

func (s *Survey) newView(selection *decision.Selection) *View {
	view := &View{Denied: map[attribute.Attribute]NodeSet{}}
	for _, match := range selection.Matches {
		if match.Err != nil {
			causes := []decision.Cause{{Rule: match.Rule, Err: match.Err}}
			view.Faults = append(view.Faults, Fault{Reason: combine.Error, Causes: causes, Node: noNode})
		}
	}

	allows := s.evaluateConditions(view, selection.Namespace, selection.Allow)
	denies := s.evaluateConditions(view, selection.Namespace, selection.Deny)
	for _, c := range s.fleet.columns {
		s.combiner.addColumn(view, c, allows, denies)
	}
	// The source "value" sorts after all others, so the exposures stay in order.
	s.addValues(view, selection)
	return view
}

// evaluateConditions returns the answers of some allows or denies, and adds their failures to the view.
func (s *Survey) evaluateConditions(view *View, ns *attribute.Namespace, rules []decision.SelectedRule) []evaluatedCondition {
	conditions := make([]evaluatedCondition, len(rules))
	for i, rule := range rules {
		table := s.conditionTableFor(ns, rule)
		conditions[i] = evaluatedCondition{SelectedRule: rule, table: table}
		if rule.MatchFailure != nil {
			continue // The view has the fault of the match, and the rule decides nothing by itself.
		}
		if table.isTrueSomewhere {
			s.used[rule.Ref] = true
		}
		if table.firstFault != nil {
			view.Faults = addFault(view.Faults, *table.firstFault)
		}
	}
	return conditions
}

func (s *Survey) conditionTableFor(ns *attribute.Namespace, rule decision.SelectedRule) *conditionTable {
	key := keyOfRules(ns, rule)
	if table, known := s.conditions[key]; known {
		return table
	}
	if len(s.conditions) > s.maxConditions {
		clear(s.conditions)
	}
	needles, known := s.needles[rule.Rule]
	if !known {
		needles = rule.Needles()
		s.needles[rule.Rule] = needles
	}
	table := newConditionTable(s.fleet, rule.Rule, needles, ns)
	s.conditions[key] = table
	return table
}

// addValues adds to the view each value that the selection defines, in order.
func (s *Survey) addValues(view *View, selection *decision.Selection) {
	definitions := map[string][]decision.SelectedRule{}
	for _, definition := range selection.Values {
		definitions[definition.Ref.Name] = append(definitions[definition.Ref.Name], definition)
	}
	values := selection.ValueNames()
	denies := s.denyListFor(selection)
	denies.learn(values)
	for _, a := range values {
		// Allows play no part in a value.
		ofValue := &decision.Selection{Namespace: selection.Namespace, Deny: selection.Deny, Values: definitions[a.Key()]}
		s.addValue(view, a, ofValue, denies)
	}
}

// addValue adds one value's exposure and faults to the view. The selection has only its definitions, and the denies.
func (s *Survey) addValue(view *View, a attribute.Attribute, selection *decision.Selection, denies *denyList) {
	key := keyOfRules(selection.Namespace, selection.Values...)
	table, known := denies.values[key]
	if !known {
		table = newValueTable(s.fleet, a, selection, denies)
		denies.values[key] = table
		for rule := range table.used {
			s.used[rule] = true
		}
	}

	for _, fault := range table.faults {
		view.Faults = addFault(view.Faults, fault)
	}
	if table.isVisibleSomewhere() {
		view.Exposures = append(view.Exposures, table.exposure)
	}
}

// Unused lists the expressions that were true, or gave a result, for nothing in
// any namespace viewed so far.
func (s *Survey) Unused() []policy.RuleRef {
	return slices.DeleteFunc(s.policies.Rules(), func(rule policy.RuleRef) bool { return s.used[rule] })
}
