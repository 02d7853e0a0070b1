package symbolic

import (
	"cmp"
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// This file compares two bills. Each charge of the lower one is backed by the charges of the higher that are for no less of the same work.

// waiver says where a charge of a bill is not counted.
type waiver func(*bill, charge) logic.Formula

// compareBills says, for each two flags, that if one bill runs out of cost, so does the other where it is no lower.
func (e *Evaluator) compareBills(flags []logic.Formula, isWaived waiver) []logic.Formula {
	var comparisons []logic.Formula
	for _, low := range flags {
		for _, high := range flags {
			if e.graph.Steps.IsSpent() {
				return comparisons
			}
			if low != high {
				followsOut := e.passesLimitToo(e.costs.bills[low], e.costs.bills[high], expr.CostLimit, isWaived)
				comparisons = append(comparisons, e.graph.Implies(e.graph.And(low, followsOut), high))
			}
		}
	}
	return comparisons
}

// backing is a charge, with what another bill pays for each unit of its amount.
type backing struct {
	charge
	backed int
	// holds says where that is so.
	holds logic.Formula
}

// passesLimitToo says where one bill is sure to be over a limit if a lower one is.
func (e *Evaluator) passesLimitToo(low, high *bill, limit int, isWaived waiver) logic.Formula {
	e.graph.Steps.Spend(1 + len(low.charges)*(len(low.charges)+len(high.charges)))
	backings := e.backingsOf(low.charges, high.charges)
	if !slices.ContainsFunc(backings, func(b backing) bool { return b.backed > 0 }) {
		return logic.False
	}
	var isNoHigher []logic.Formula
	for _, b := range backings {
		if b.backed < b.factor {
			b.holds = b.isReached.Not()
		}
		if b.holds != logic.True {
			isNoHigher = append(isNoHigher, e.graph.Or(b.holds, isWaived(low, b.charge)))
		}
	}

	// Little work is better left with no backing than with one that holds only in some cases.
	withoutDoubt := slices.Clone(backings)
	for i, b := range backings {
		if b.holds != logic.True && b.bound() < limit {
			withoutDoubt[i].backed, withoutDoubt[i].holds = 0, logic.True
		}
	}
	return e.graph.Or(e.graph.And(isNoHigher...), e.isMadeUpFor(backings, limit), e.isMadeUpFor(withoutDoubt, limit))
}

// isMadeUpFor says where work that lacks backing is made up for by other work, which has more than enough. The largest such work must not be reached.
func (e *Evaluator) isMadeUpFor(backings []backing, limit int) logic.Formula {
	var conditions []logic.Formula
	slices.SortStableFunc(backings, func(a, b backing) int { return cmp.Compare(a.shortfall(), b.shortfall()) })
	for ; !passesLimit(backings, limit); backings = backings[:len(backings)-1] {
		conditions = append(conditions, backings[len(backings)-1].isReached.Not())
	}
	for _, b := range backings {
		conditions = append(conditions, b.holds)
	}
	return e.graph.And(conditions...)
}

func (b backing) shortfall() int { return max(b.factor-b.backed, 0) * b.most }

// passesLimit reports whether the backing of some charges is over a limit wherever their sum is. It is least if the sum is
// made up of those that have the least backing.
func passesLimit(backings []backing, limit int) bool {
	unpaid, backed := limit+1, 0
	for _, b := range slices.SortedStableFunc(slices.Values(backings), func(a, b backing) int { return cmp.Compare(a.backed*b.factor, b.backed*a.factor) }) {
		paid := min(unpaid, b.bound())
		unpaid, backed = unpaid-paid, backed+paid*b.backed/b.factor
	}
	return unpaid > 0 || backed > limit
}

// backingsOf shares out the high charges among the low. Those that are reached alike go together first.
func (e *Evaluator) backingsOf(low, high []charge) []backing {
	backings := make([]backing, len(low))
	for i, c := range low {
		backings[i] = backing{charge: c, holds: logic.True}
	}
	high = slices.Clone(high)
	// takerOf has, for each high charge, the last to take some of it. That gets what is left over.
	takerOf := make([]*backing, len(high))
	for _, isAlike := range []func(a, b charge) bool{
		func(a, b charge) bool { return a.amount == b.amount && a.isReached == b.isReached },
		func(a, b charge) bool {
			return a.amount == b.amount && e.isImpossible(e.graph.And(a.isReached, b.isReached.Not()))
		},
		func(a, b charge) bool {
			return a.measure == b.measure && !e.isImpossible(e.graph.And(a.isReached, b.isReached))
		},
	} {
		for i := range backings {
			for j, b := 0, &backings[i]; j < len(high) && b.backed < b.factor; j++ {
				if high[j].factor == 0 || !isAlike(b.charge, high[j]) {
					continue
				}
				if isNoLess := e.isNoLess(high[j].amount, b.amount); isNoLess != logic.False {
					share := min(high[j].factor, b.factor-b.backed)
					b.backed, high[j].factor, takerOf[j] = b.backed+share, high[j].factor-share, b
					b.holds = e.graph.And(b.holds, e.implies(b.isReached, e.graph.And(high[j].isReached, isNoLess)))
				}
			}
		}
	}
	for j, taker := range takerOf {
		if taker != nil {
			taker.backed += high[j].factor
		}
	}
	return backings
}

// isNoLess says where one amount is sure to be no less than another of the same measure. A loop that stops early visits no fewer
// items than another if the item at which it stops, which is taken as its witness, stops both.
func (e *Evaluator) isNoLess(high, low amount) logic.Formula {
	switch {
	case high.rate < low.rate || !e.isImpossible(e.graph.And(low.forItems, high.forItems.Not())):
		return logic.False
	case high.search == nil || high.search == low.search:
		return logic.True
	case low.search == nil || low.search.collection != high.search.collection:
		return high.search.outcome.IsTrue.Not()
	default:
		return e.graph.Implies(high.search.outcome.IsTrue, low.search.test(high.search.witness).IsTrue)
	}
}
