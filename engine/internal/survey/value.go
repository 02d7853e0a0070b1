package survey

import (
	"cmp"
	"maps"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// valueTable is what one value comes to on every node. It serves all the namespaces that
// have the same definitions and denies, and agree on what those read.
type valueTable struct {
	// definition is the first of them.
	definition         results.RuleRef
	exposure           results.Exposure
	isVisibleSomewhere bool
	faults             []results.Fault
	// used holds the rules that were true, or gave a result, along the way.
	used map[results.RuleRef]bool
	// asked has each text about which the denies were asked, with one node on which they were.
	asked []*column
	// askedAs is the name by which the value itself stands there.
	askedAs attribute.Attribute
}

// nameOf takes an attribute among those that were asked about.
func (t *valueTable) nameOf(asked attribute.Attribute) attribute.Attribute {
	if asked == t.askedAs {
		return t.exposure.Attribute
	}
	return asked
}

// renamed returns the table of another value, whose one definition is written like this one's.
func (t *valueTable) renamed(definition results.RuleRef) *valueTable {
	if definition == t.definition {
		return t
	}
	rename := func(rule results.RuleRef) results.RuleRef {
		if rule == t.definition {
			return definition
		}
		return rule
	}
	other := *t
	other.definition, other.used, other.faults = definition, map[results.RuleRef]bool{}, nil
	other.exposure.Attribute, other.exposure.Rules = attribute.New(attribute.SourceValue, definition.Name), []results.RuleRef{definition}
	for rule := range t.used {
		other.used[rename(rule)] = true
	}
	for _, fault := range t.faults {
		// With one definition there is no conflict, so each fault has one cause.
		other.faults = append(other.faults, newFailure(rename(fault.Causes[0].Rule), fault.Causes[0].Err, other.nameOf(fault.Attribute), fault.Node))
	}
	return &other
}

// newValueTable decides a value once for each class of nodes, with the very code that decides
// for a pod. The selection has only its definitions, and of its denies only some are asked.
func newValueTable(f *fleet, selection *decision.Selection, denies *denyList) *valueTable {
	parts := slices.Concat(nodePartsOf(selection.Values), denies.nodeParts, nodePartsOf(rulesOfApproval(selection.Approved)))
	classes := f.partitionBy(expr.SortParts(parts))

	a := attribute.New(attribute.SourceValue, selection.Values[0].Ref.Name)
	table := &valueTable{definition: selection.Values[0].Ref, used: map[results.RuleRef]bool{}, askedAs: a}
	exposure := newExposureBuilder(a, classes)
	node := 0
	asked := map[attribute.Attribute]*column{}
	d := decision.New(selection, nil)
	d.RelevantDenies = func(about attribute.Attribute, text string) []decision.SelectedRule {
		if asked[about] == nil {
			asked[about] = &column{attribute: about, present: f.newSet()}
			table.asked = append(table.asked, asked[about])
		}
		asked[about].add(node, text)
		return denies.relevantTo(about)
	}
	d.Observe = func(about attribute.Attribute, step results.Step) { table.observe(about, step, node) }
	for class, first := range classes.firstOf {
		node = int(first)
		d.MoveTo(f.nodes[node])
		outcome := d.Outcome(a)
		if outcome.Reason == results.Conflict {
			table.faults = addFault(table.faults, results.Fault{Reason: results.Conflict, Causes: outcome.Causes, Attribute: a, Node: node})
		}
		if outcome.Visible {
			exposure.addClass(class, outcome)
		}
	}
	table.exposure = exposure.finish(f)
	table.isVisibleSomewhere = table.exposure.Nodes.Len() > 0
	return table
}

// observe notes what one rule gave for an attribute on a node.
func (t *valueTable) observe(about attribute.Attribute, step results.Step, node int) {
	switch {
	case step.IsTrue:
		t.used[step.Rule] = true
	case step.Err != nil:
		t.faults = addFault(t.faults, newFailure(step.Rule, step.Err, about, node))
	}
}

// exposureBuilder gathers the classes of nodes on which a value is visible.
type exposureBuilder struct {
	exposure     results.Exposure
	classes      *partition
	textOfClass  []string
	classVisible []bool
	inputs       map[attribute.Attribute]bool
}

func newExposureBuilder(a attribute.Attribute, classes *partition) *exposureBuilder {
	count := len(classes.firstOf)
	return &exposureBuilder{
		exposure:     results.Exposure{Attribute: a},
		classes:      classes,
		textOfClass:  make([]string, count),
		classVisible: make([]bool, count),
		inputs:       map[attribute.Attribute]bool{},
	}
}

func (b *exposureBuilder) addClass(class int, outcome results.Outcome) {
	b.classVisible[class] = true
	b.textOfClass[class] = outcome.Value
	b.exposure.MaxQuotedSize = max(b.exposure.MaxQuotedSize, quotedSize(outcome.Value))
	for _, cause := range outcome.Causes {
		if !slices.Contains(b.exposure.Rules, cause.Rule) {
			b.exposure.Rules = append(b.exposure.Rules, cause.Rule)
		}
	}
	for _, input := range outcome.DerivedFrom {
		b.inputs[input] = true
	}
}

func (b *exposureBuilder) finish(f *fleet) results.Exposure {
	exposure := b.exposure
	classOf, textOfClass := b.classes.classOf, b.textOfClass
	exposure.Value = func(node int) string { return textOfClass[classOf[node]] }
	var visible *bitset.BitSet
	for node, class := range classOf {
		if b.classVisible[class] {
			visible = f.withNode(visible, node)
		}
	}
	exposure.Nodes = results.NewNodeSet(visible)
	slices.SortFunc(exposure.Rules, func(a, b results.RuleRef) int {
		return cmp.Or(cmp.Compare(a.Policy, b.Policy), cmp.Compare(a.Index, b.Index))
	})
	exposure.DerivedFrom = slices.Sorted(maps.Keys(b.inputs))
	return exposure
}
