// Package survey decides namespaces on thousands of nodes at once, for an audit. It gives
// the same answers as package decision, and a property test holds it to that.
//
// It is fast because it repeats no work. Nodes that agree on what an expression reads form
// a class, on one member of which the expression is evaluated (fleet.go). The answers are
// kept as sets of nodes (condition.go), and shared by the namespaces that agree on what the
// expression reads (key.go). The rules of package combine are then applied to whole sets
// (nodeattribute.go). Values and deliveries are decided by package decision, once for each
// class, and with only the denies that could matter (denies.go, values.go).
package survey

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// Survey decides namespaces on a fixed list of nodes. It is not safe for concurrent use.
type Survey struct {
	policies policy.Enforced
	matches  []*matchGroup
	// namespaceParts holds all that the policies read of a namespace.
	namespaceParts []expr.Part
	fleet          *fleet
	// combiner is for the stored policies, and approver for the baseline's.
	combiner, approver *combiner
	// used holds the expressions that were true, or gave a result, in some view so far.
	used map[results.RuleRef]bool

	// lastSelection serves a run of questions about one namespace.
	lastSelection *decision.Selection
	// These remember work that was done, each by a [cacheKey].
	views, viewOfAlike map[string]*results.View
	conditions         map[string]*conditionTable
	denyLists          map[string]*denyList
	deliveries         map[string]*deliveryTable

	// maxConditions bounds the memory of the conditions' tables where every namespace differs.
	maxConditions int
	// deliveryCount is how many deliveries the tables in deliveries have room for.
	deliveryCount int
	// needles holds the result of [expr.Expression.Needles] for each rule.
	needles map[*policy.Rule]*expr.Needles
}

// spareCells is how many cells the conditions' tables may have, beyond one table for each rule.
const spareCells = 1 << 18

// New indexes nodes. The caller must not change the slice afterwards.
func New(policies policy.Enforced, nodes []*attribute.Node) *Survey {
	return newSurvey(policies, groupMatches(policies), nodes)
}

// On returns a survey of the same policies on other nodes. The two share what they learn of namespaces.
func (s *Survey) On(nodes []*attribute.Node) *Survey { return newSurvey(s.policies, s.matches, nodes) }

func newSurvey(policies policy.Enforced, matches []*matchGroup, nodes []*attribute.Node) *Survey {
	indexed := newFleet(nodes)
	return &Survey{
		policies:       policies,
		matches:        matches,
		namespaceParts: namespacePartsOf(policies),
		fleet:          indexed,
		combiner:       newCombiner(indexed),
		approver:       newCombiner(indexed),
		used:           map[results.RuleRef]bool{},
		views:          map[string]*results.View{},
		viewOfAlike:    map[string]*results.View{},
		conditions:     map[string]*conditionTable{},
		denyLists:      map[string]*denyList{},
		deliveries:     map[string]*deliveryTable{},

		maxConditions: len(policies.Stored.Rules()) + len(policies.Approved.Rules()) + spareCells/max(len(indexed.columns), 1),
		needles:       map[*policy.Rule]*expr.Needles{},
	}
}

// View decides one namespace on every node.
func (s *Survey) View(ns *attribute.Namespace) *results.View {
	alike := s.keyOfNamespace(ns)
	if view, known := s.viewOfAlike[alike]; known {
		return view
	}
	selection := s.selectIn(ns)
	for _, match := range selection.Matches {
		if match.IsTrue {
			s.used[match.Rule] = true
		}
	}
	key := keyOfSelection(selection)
	if s.views[key] == nil {
		s.views[key] = s.newView(selection)
	}
	s.viewOfAlike[alike] = s.views[key]
	return s.views[key]
}

func (s *Survey) newView(selection *decision.Selection) *results.View {
	view := &results.View{Denied: map[attribute.Attribute]results.NodeSet{}}
	for _, match := range selection.Matches {
		if match.Err != nil {
			causes := []results.Cause{{Rule: match.Rule, Err: match.Err}}
			view.Faults = append(view.Faults, results.Fault{Reason: results.Error, Causes: causes, Node: noNode})
		}
	}

	stored := s.evaluateConditions(selection.Namespace, selection.Allow, selection.Deny)
	s.noteUseAndFaults(view, stored.allows)
	s.noteUseAndFaults(view, stored.denies)
	s.noteUseAndFaults(view, s.evaluateConditions(selection.Namespace, nil, exceptionsOf(selection.Deny)).denies)
	var approved conditions
	if selection.Approved != nil {
		// What a stored deny objects to is withheld already.
		approved = s.evaluateConditions(selection.Namespace, selection.Approved.Allow, selection.Approved.OwnDeny)
	}
	for _, c := range s.fleet.columns {
		s.combiner.unapproved.ClearAll()
		if selection.Approved != nil {
			s.approver.markUnapproved(s.combiner.unapproved, c, approved)
		}
		s.combiner.addColumn(view, c, stored)
	}
	// The source "value" sorts after all others, so the exposures stay in order.
	s.addValues(view, selection)
	return view
}

// exceptionsOf returns the exceptions of some denies, each once.
func exceptionsOf(denies []decision.SelectedRule) []decision.SelectedRule {
	var exceptions []decision.SelectedRule
	for _, deny := range slices.CompactFunc(slices.Clone(denies), func(a, b decision.SelectedRule) bool { return a.PolicyIndex == b.PolicyIndex }) {
		for _, exception := range deny.Except {
			deny.Excepted = policy.Excepted{Rule: exception}
			exceptions = append(exceptions, deny)
		}
	}
	return exceptions
}

// evaluateConditions returns the answers of some allows and denies.
func (s *Survey) evaluateConditions(ns *attribute.Namespace, allows, denies []decision.SelectedRule) conditions {
	evaluated := make([]evaluatedCondition, 0, len(allows)+len(denies))
	for _, rules := range [][]decision.SelectedRule{allows, denies} {
		for _, rule := range rules {
			evaluated = append(evaluated, evaluatedCondition{SelectedRule: rule, table: s.conditionTableFor(ns, rule)})
		}
	}
	return conditions{allows: evaluated[:len(allows)], denies: evaluated[len(allows):]}
}

// noteUseAndFaults records which of some conditions are true somewhere, and adds their failures to the view.
func (s *Survey) noteUseAndFaults(view *results.View, evaluated []evaluatedCondition) {
	for _, condition := range evaluated {
		if condition.MatchFailure != nil {
			continue // The view has the fault of the match, and the rule decides nothing by itself.
		}
		if condition.table.isTrueSomewhere {
			s.used[condition.Ref] = true
		}
		if condition.table.firstFault != nil {
			view.Faults = addFault(view.Faults, *condition.table.firstFault)
		}
	}
}

func (s *Survey) conditionTableFor(ns *attribute.Namespace, rule decision.SelectedRule) *conditionTable {
	key := keyOfRules(ns, rule)
	if table, known := s.conditions[key]; known {
		return table
	}
	if len(s.conditions) > s.maxConditions {
		clear(s.conditions)
	}
	s.conditions[key] = s.newFiller(rule.Excepted, ns).fill()
	return s.conditions[key]
}

func (s *Survey) newFiller(rule policy.Excepted, ns *attribute.Namespace) *tableFiller {
	needles, known := s.needles[rule.Rule]
	if !known {
		needles = rule.Needles()
		s.needles[rule.Rule] = needles
	}
	filler := &tableFiller{table: &conditionTable{}, fleet: s.fleet, rule: rule, namespace: ns}
	// The needles are only those of the deny.
	if needles != nil && !slices.ContainsFunc(rule.Except, func(exception *policy.Rule) bool { return exception.Dependencies().Reads().AttrValue }) {
		filler.isPlain = needles.PlainIn(ns)
	}
	return filler
}

// Unused lists the expressions that were true, or gave a result, for nothing in
// any namespace viewed so far.
func (s *Survey) Unused() []results.RuleRef {
	return slices.DeleteFunc(s.policies.Stored.Rules(), func(rule results.RuleRef) bool { return s.used[rule] })
}
