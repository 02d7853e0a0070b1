package engine

import (
	"cmp"
	"slices"

	"github.com/bits-and-blooms/bitset"
)

// Survey decides namespaces on many nodes at once. It gives the same answers as
// [PolicySet.Decide], but evaluates each expression only once for the cases that
// agree on what it reads. It is not safe for concurrent use.
type Survey struct {
	set   *PolicySet
	fleet *fleet
	used  map[RuleRef]bool

	views  map[string]*View
	tables map[string]*table
	values map[string]*valueTable
}

// maxCachedCells bounds the memory of tables where every namespace differs.
const maxCachedCells = 1 << 18

// View is what a namespace sees across a survey's nodes. Namespaces that must
// decide alike share one, so its address can serve as a key. Do not change it.
type View struct {
	// Exposures is sorted by attribute.
	Exposures []Exposure
	// Denied holds, for each of the nodes' own attributes, where a deny is true for it.
	Denied map[Attribute]NodeSet
	// Faults has one example of each expression that fails, and of each conflict.
	Faults []Fault
}

// Exposure is an attribute that is visible on some nodes.
type Exposure struct {
	Attribute Attribute
	Nodes     NodeSet
	// Rules holds the allows or values that make it so on any of them.
	Rules []RuleRef
	// DerivedFrom holds all that a value read on any of them.
	DerivedFrom []Attribute

	longest int
	nodes   []*Node    // for the node's own attributes
	classes *partition // for values
	texts   []string
}

// Fault is an example of an Error or a Conflict.
type Fault struct {
	Reason Reason
	Causes []Cause
	// Attribute is empty if the expression does not read attr.
	Attribute Attribute
	// Node is an index into the survey's nodes, or -1 for a match.
	Node int
}

// Survey indexes nodes. The caller must not change the slice afterwards.
func (set *PolicySet) Survey(nodes []*Node) *Survey {
	return &Survey{
		set: set, fleet: newFleet(nodes), used: map[RuleRef]bool{},
		views: map[string]*View{}, tables: map[string]*table{}, values: map[string]*valueTable{},
	}
}

// Value is the attribute's text on a node that is in e.Nodes.
func (e *Exposure) Value(node int) string {
	if e.classes != nil {
		return e.texts[e.classes.classOf[node]]
	}
	value, _ := e.nodes[node].Get(e.Attribute)
	return value
}

// Exposure returns nil if a is visible nowhere.
func (v *View) Exposure(a Attribute) *Exposure {
	if i, found := slices.BinarySearchFunc(v.Exposures, a, func(e Exposure, a Attribute) int { return cmp.Compare(e.Attribute, a) }); found {
		return &v.Exposures[i]
	}
	return nil
}

// View decides one namespace on every node.
func (s *Survey) View(ns *Namespace) *View {
	selected := s.set.selectFor(ns)
	view := &View{Denied: map[Attribute]NodeSet{}}
	var key digest
	for _, match := range selected.matches {
		if match.Holds {
			s.used[match.Rule] = true
		} else if match.Err != nil {
			view.Faults = append(view.Faults, Fault{Reason: Error, Node: -1, Causes: []Cause{{Rule: match.Rule, Err: match.Err}}})
			key.text(match.Rule.Policy)
			key.text(match.Err.Error())
		}
	}
	key.number(-2)
	key.rules(ns, slices.Concat(selected.allow, selected.deny, selected.values))
	if known := s.views[key.String()]; known != nil {
		return known
	}
	s.views[key.String()] = view

	allows, denies := s.tablesFor(view, ns, selected.allow), s.tablesFor(view, ns, selected.deny)
	for i := range s.fleet.columns {
		s.combine(view, i, allows, denies)
	}
	for _, a := range selected.valueNames() {
		s.addValue(view, a, selected)
	}
	return view
}

type appliedTable struct {
	applied
	*table
}

func (s *Survey) tablesFor(view *View, ns *Namespace, rules []applied) []appliedTable {
	tables := make([]appliedTable, len(rules))
	for i, r := range rules {
		var key digest
		key.rules(ns, rules[i:i+1])
		t := s.tables[key.String()]
		if t == nil {
			if len(s.tables)*len(s.fleet.columns) > maxCachedCells {
				clear(s.tables)
			}
			t = s.fleet.tabulate(r.rule, ns)
			s.tables[key.String()] = t
		}
		tables[i] = appliedTable{r, t}
		if r.doubt == nil && t.holds {
			s.used[r.ref] = true
		}
		if r.doubt == nil && t.fault != nil {
			view.Faults = addFault(view.Faults, *t.fault)
		}
	}
	return tables
}

// combine is Decision.Outcome for one column, on sets of nodes.
func (s *Survey) combine(view *View, index int, allows, denies []appliedTable) {
	c := s.fleet.columns[index]
	var visible, denied *bitset.BitSet
	for _, t := range allows {
		if t.doubt == nil {
			visible = unite(visible, t.cells[index].holds)
		}
	}
	if visible != nil {
		c.measure()
		visible.InPlaceIntersection(c.has)
		visible.InPlaceDifference(c.undeliverable)
	}
	for _, t := range denies {
		cell := t.cells[index]
		if t.doubt == nil {
			denied = unite(denied, cell.holds)
		}
		for _, set := range []*bitset.BitSet{cell.holds, cell.failed} {
			if visible != nil && set != nil {
				visible.InPlaceDifference(set)
			}
		}
	}
	if denied != nil {
		if denied.InPlaceIntersection(c.has); denied.Any() {
			view.Denied[c.attr] = c.share(denied)
		}
	}
	if visible == nil || visible.None() {
		return
	}
	e := Exposure{Attribute: c.attr, Nodes: c.share(visible), longest: c.longest, nodes: s.fleet.nodes}
	for _, t := range allows {
		if holds := t.cells[index].holds; t.doubt == nil && holds != nil && holds.IntersectionCardinality(visible) > 0 {
			e.Rules = append(e.Rules, t.ref)
		}
	}
	view.Exposures = append(view.Exposures, e)
}

// unite adds more to set, which is the caller's own or nil.
func unite(set, more *bitset.BitSet) *bitset.BitSet {
	switch {
	case more == nil:
	case set == nil:
		return more.Clone()
	default:
		set.InPlaceUnion(more)
	}
	return set
}

// share returns an equal set that the column has seen before, if there is one.
// Even where namespaces differ, most of their sets are the same few.
func (c *column) share(set *bitset.BitSet) NodeSet {
	const remembered = 8
	if i := slices.IndexFunc(c.shared, set.Equal); i >= 0 {
		return NodeSet{c.shared[i]}
	}
	if len(c.shared) < remembered {
		c.shared = append(c.shared, set)
	}
	return NodeSet{set}
}

func (s *Survey) addValue(view *View, a Attribute, selected *selection) {
	rules := append(selected.definitionsOf(a), selected.deny...)
	var key digest
	key.rules(selected.ns, rules)
	t := s.values[key.String()]
	if t == nil {
		t = s.fleet.tabulateValue(a, selected, rules)
		s.values[key.String()] = t
		for r := range t.used {
			s.used[r.ref] = true
		}
	}
	for _, fault := range t.faults {
		view.Faults = addFault(view.Faults, fault)
	}
	if t.exposure.Nodes.bits != nil {
		view.Exposures = append(view.Exposures, t.exposure)
	}
}

// Unready returns the nodes on which a pod of ns that makes the request would
// lack a required attribute.
func (s *Survey) Unready(ns *Namespace, r Request) NodeSet {
	view, ready := s.View(ns), NodeSet{s.fleet.all}
	size, keys := 0, 0 // upper bounds
	for _, ask := range r.Asks {
		if !ask.Required {
			continue
		}
		keys += len(ask.Attribute.AnnotationKey())
		if ask.Attribute == All {
			size += len("{}")
			for _, e := range view.Exposures {
				size += quotedSize(string(e.Attribute)) + len(":,") + e.longest
			}
		} else if e := view.Exposure(ask.Attribute); e != nil {
			size, ready = size+e.longest, ready.Intersect(e.Nodes)
		} else {
			ready = NodeSet{}
		}
	}
	if size > maxAttributeSize || size+keys > r.room() {
		// A size limit may bite, which only the delivery itself can tell.
		selected, fits := s.set.selectFor(ns), s.fleet.newSet()
		for i := range ready.All() {
			fits.SetTo(uint(i), r.Deliver(&Decision{selected: selected, node: s.fleet.nodes[i]}).Ready)
		}
		ready = NodeSet{fits}
	}
	return NodeSet{s.fleet.all}.Without(ready)
}

// Unused lists the expressions that were true, or gave a result, for nothing in
// any namespace viewed so far.
func (s *Survey) Unused() []RuleRef {
	return slices.DeleteFunc(s.set.Rules(), func(r RuleRef) bool { return s.used[r] })
}

func compareRules(a, b RuleRef) int {
	return cmp.Or(cmp.Compare(a.Policy, b.Policy), cmp.Compare(a.Index, b.Index))
}
