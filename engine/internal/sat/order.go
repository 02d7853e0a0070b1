package sat

import "slices"

// decisionOrder is a list of the variables, in which those of the latest conflicts come first.
type decisionOrder struct {
	entries []entry
	front   int32
	// cursor is a variable before which all are assigned.
	cursor int32
	clock  int
}

type entry struct {
	before, after int32
	// movedAt is greater the nearer the variable is to the front.
	movedAt int
}

// noVariable ends the list.
const noVariable = -1

// add puts a new variable at the front.
func (o *decisionOrder) add() {
	if len(o.entries) == 0 {
		o.front = noVariable
	}
	o.entries = append(o.entries, entry{})
	o.linkAtFront(int32(len(o.entries) - 1))
}

func (o *decisionOrder) linkAtFront(v int32) {
	o.clock++
	o.entries[v] = entry{before: noVariable, after: o.front, movedAt: o.clock}
	if o.front != noVariable {
		o.entries[o.front].before = v
	}
	o.front = v
	o.cursor = v
}

// moveToFront keeps the order that the variables have among themselves.
func (o *decisionOrder) moveToFront(variables []int32) {
	slices.SortFunc(variables, func(a, b int32) int { return o.entries[a].movedAt - o.entries[b].movedAt })
	for _, v := range variables {
		e := o.entries[v]
		if e.before == noVariable {
			o.front = e.after
		} else {
			o.entries[e.before].after = e.after
		}
		if e.after != noVariable {
			o.entries[e.after].before = e.before
		}
		o.linkAtFront(v)
	}
}

// release notes that a variable has lost its value.
func (o *decisionOrder) release(v int32) {
	if o.entries[v].movedAt > o.entries[o.cursor].movedAt {
		o.cursor = v
	}
}

// next returns the first variable that has no value.
func (o *decisionOrder) next(isUnassigned func(int32) bool) (int32, bool) {
	if len(o.entries) == 0 {
		return 0, false
	}
	for v := o.cursor; v != noVariable; v = o.entries[v].after {
		o.cursor = v
		if isUnassigned(v) {
			return v, true
		}
	}
	return 0, false
}
