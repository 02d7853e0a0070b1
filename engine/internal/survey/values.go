package survey

import (
	"maps"
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// valueDenies is the denies of a namespace, for deciding its values.
//
// A deny that does not read the node seldom objects to anything that a value touches. So a value is first decided
// without those, which many namespaces can share, and they are then asked once about each text that came up.
type valueDenies struct {
	all, onNode, others *denyList
}

// addValues adds to the view each value that the selection defines, in order.
func (s *Survey) addValues(view *results.View, selection *decision.Selection) {
	if len(selection.Values) == 0 {
		return
	}
	definitions := byName(selection.Values)
	var approvedDefinitions map[string][]decision.SelectedRule
	if selection.Approved != nil {
		approvedDefinitions = byName(selection.Approved.Values)
	}
	readsNode := func(deny decision.SelectedRule) bool { return len(deny.Dependencies().Node) > 0 }
	denies := valueDenies{
		all:    s.denyListFor(selection.Namespace, selection.Deny),
		onNode: s.denyListFor(selection.Namespace, slices.DeleteFunc(slices.Clone(selection.Deny), func(deny decision.SelectedRule) bool { return !readsNode(deny) })),
		others: s.denyListFor(selection.Namespace, slices.DeleteFunc(slices.Clone(selection.Deny), readsNode)),
	}
	view.Exposures = slices.Grow(view.Exposures, len(definitions))
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		// Allows play no part in a value.
		ofValue := &decision.Selection{Namespace: selection.Namespace, Deny: selection.Deny, Values: definitions[name]}
		if selection.Approved != nil {
			ofValue.Approved = new(*selection.Approved)
			ofValue.Approved.Allow = nil
			ofValue.Approved.Values = approvedDefinitions[name]
		}
		table := s.valueTableFor(ofValue, denies)
		for _, fault := range table.faults {
			view.Faults = addFault(view.Faults, fault)
		}
		if table.isVisibleSomewhere {
			view.Exposures = append(view.Exposures, table.exposure)
		}
	}
}

func byName(rules []decision.SelectedRule) map[string][]decision.SelectedRule {
	named := map[string][]decision.SelectedRule{}
	for _, rule := range rules {
		named[rule.Ref.Name] = append(named[rule.Ref.Name], rule)
	}
	return named
}

// valueTableFor takes a selection that has only the definitions of one value, and the denies.
func (s *Survey) valueTableFor(selection *decision.Selection, denies valueDenies) *valueTable {
	key := keyOfValue(selection)
	if table, known := denies.all.values[key]; known {
		return table
	}
	table := s.sharedValueTable(selection, denies.onNode)
	if !s.leavesAlone(denies.others, table) {
		table = newValueTable(s.fleet, selection, denies.all)
	}
	for rule := range table.used {
		s.used[rule] = true
	}
	denies.all.values[key] = table
	return table
}

// sharedValueTable decides once for the values that are written alike, where nothing can tell their names apart.
func (s *Survey) sharedValueTable(selection *decision.Selection, denies *denyList) *valueTable {
	definition := selection.Values[0]
	key := "as named " + keyOfValue(selection)
	if len(selection.Values) == 1 && definition.MatchFailure == nil && definition.Err() == nil && selection.Approved == nil && !denies.readsAttr {
		key = "as written " + keyOfWriting(selection.Namespace, definition)
	}
	if denies.shared[key] == nil {
		denies.shared[key] = newValueTable(s.fleet, selection, denies)
	}
	return denies.shared[key].renamed(definition.Ref)
}

// leavesAlone reports whether some denies that do not read the node are false for all that a table asked about.
func (s *Survey) leavesAlone(denies *denyList, table *valueTable) bool {
	for _, asked := range table.asked {
		a := table.nameOf(asked.attribute)
		for _, deny := range denies.relevantTo(a) {
			// An exception has to be asked by the decision, so that it is seen to be in use.
			filler := s.newFiller(deny.Excepted, denies.namespace)
			if len(deny.Except) > 0 || filler.evaluateTexts(asked.named(a)) != (cell{}) {
				return false
			}
		}
	}
	return true
}
