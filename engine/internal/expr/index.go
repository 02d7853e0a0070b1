package expr

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
)

// Index finds, among many things that each have a condition, those whose condition is not plainly false. It does not look at the rest.
type Index[T any] struct {
	things      []T
	conditionOf func(T) *Expression
	// These hold indexes into things.
	unfocused []int
	byOperand map[operand]*focusTable
}

// focusTable has the things whose most telling focus compares one operand.
type focusTable struct {
	all           []int
	byText        map[string][]int
	prefixLengths []int
}

// NewIndex returns the index of some things, which must not change afterwards.
func NewIndex[T any](things []T, conditionOf func(T) *Expression) *Index[T] {
	x := &Index[T]{things: things, conditionOf: conditionOf, byOperand: map[operand]*focusTable{}}
	for i, thing := range things {
		foci := conditionOf(thing).foci
		if len(foci) == 0 {
			x.unfocused = append(x.unfocused, i)
			continue
		}
		for _, c := range mostTelling(foci) {
			if x.byOperand[c.operand] == nil {
				x.byOperand[c.operand] = &focusTable{byText: map[string][]int{}}
			}
			x.byOperand[c.operand].add(i, c)
		}
	}
	return x
}

func (t *focusTable) add(index int, c comparison) {
	t.all, t.byText[c.text] = append(t.all, index), append(t.byText[c.text], index)
	if c.isPrefix && !slices.Contains(t.prefixLengths, len(c.text)) {
		t.prefixLengths = append(t.prefixLengths, len(c.text))
	}
}

// For returns, in their order, the things for which [Expression.IsPlainlyFalse] is false.
func (x *Index[T]) For(ns *attribute.Namespace, a attribute.Attribute) []T {
	indexes := slices.Clone(x.unfocused)
	for o, table := range x.byOperand {
		text, isKnown := o.textIn(ns, a)
		if !isKnown {
			indexes = append(indexes, table.all...)
			continue
		}
		indexes = append(indexes, table.byText[text]...)
		for _, length := range table.prefixLengths {
			indexes = append(indexes, table.byText[text[:min(length, len(text))]]...)
		}
	}
	slices.Sort(indexes)
	found := make([]T, 0, len(indexes))
	for _, i := range slices.Compact(indexes) {
		if !x.conditionOf(x.things[i]).IsPlainlyFalse(ns, a) {
			found = append(found, x.things[i])
		}
	}
	return found
}
