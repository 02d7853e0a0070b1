package symbolic

import (
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// margin is the most work that is not taken to tell two nodes apart, if it is the same on both. Any condition that
// is added to a rule costs a little, so a node on which the rule was just within the limit would now be past it.
// That is no new test of the node, and without a margin no rule that loops over one could ever be narrowed.
const margin = expr.CostLimit / 20

// WithinMargin says that an evaluation in a formula runs out of cost only if each other one does that is cheaper by no
// more than the margin. It is an assumption and no axiom: it leaves out the nodes that come that close to the limit.
// It also leaves out running out of cost where that would take a node that no kubelet reports.
func (t *Twin) WithinMargin(f logic.Formula) logic.Formula {
	flags := t.billedAmong(t.graph.Atoms(f))
	assumptions := t.compareBills(flags, t.isNegligible)
	for _, flag := range flags {
		if t.needsOddNode(t.costs.bills[flag]) {
			assumptions = append(assumptions, t.Both(flag.Not()))
		}
	}
	return t.graph.And(assumptions...)
}

// A real node has far fewer entries of one kind, and characters in one field of its spec or status. The API server has no limit on either.
const mostEntries, longestField = 500, 512

// needsOddNode reports whether a bill is within the limit on every node that is within those. Each address is a field.
func (t *Twin) needsOddNode(b *bill) bool {
	attr := t.lengthsOf(b.subject)
	estimate := t.estimateWithin(b.program, expr.Lengths{AttrKey: attr.key, AttrText: attr.text, Text: t.longestText, NodeEntries: mostEntries, NodeField: longestField})
	return estimate.Total(b.program.tree.Expr()) <= expr.CostLimit
}

// isNegligible says where a charge of a bill is among its smallest, which fit into the margin, and is the same on both nodes.
func (t *Twin) isNegligible(b *bill, c charge) logic.Formula {
	sum := 0
	for _, other := range b.charges {
		if other.bound() <= c.bound() {
			sum = min(sum+other.bound(), expr.Unbounded)
		}
	}
	if sum > margin || c.operands == nil || b.view != noView && sourcesIn(c.operands) != 0 {
		return logic.False
	}
	return t.graph.And(t.Agree(c.isReached), t.areSame(c.operands, false))
}
