package regular

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"nodeinfo.dev/nodeinfo/engine/internal/budget"
)

// machine is a deterministic automaton that accepts the strings in which a regular expression
// finds a match. It runs the very program that Go's regexp package would, so anchors, line
// breaks and case folding mean the same. Its states are made as they are reached.
type machine struct {
	program *syntax.Prog
	// isAnchored is true if a match can start only at the start of the text.
	isAnchored bool
	// readsContext is true if the program asks about word or line boundaries.
	readsContext bool
	// distances gives, for each instruction, the fewest runes that lead from it to a match.
	distances []int
	alphabet

	start *state
	// matched is reached once a match has been found, and dead once none can be.
	matched, dead *state
	states        map[string]*state
}

// state is where a machine can be after some text.
type state struct {
	id int
	// threads holds the instructions that wait after the last rune, in order.
	threads []uint32
	// previous stands for the last rune, as far as the program can tell runes apart.
	previous rune
	// distance estimates how many more runes a match takes.
	distance int
	// next is indexed by the class of a rune. It is filled in as needed.
	next []*state
}

// noRune is what comes before the text and after it.
const noRune = -1

func newMachine(pattern string) (*machine, error) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	m := &machine{
		program:      program,
		isAnchored:   program.StartCond()&syntax.EmptyBeginText != 0,
		readsContext: slices.ContainsFunc(program.Inst, readsContext),
		distances:    distancesToMatch(program),
		matched:      &state{id: 0},
		dead:         &state{id: 1},
		states:       map[string]*state{},
		alphabet:     alphabet{classOfOther: map[rune]int{}, classOfSignature: map[string]int{}},
	}
	m.start = m.stateOf(nil, noRune)
	return m, nil
}

func readsContext(instruction syntax.Inst) bool {
	const ends = syntax.EmptyBeginText | syntax.EmptyEndText
	return instruction.Op == syntax.InstEmptyWidth && syntax.EmptyOp(instruction.Arg)&^ends != 0
}

// distancesToMatch searches the program backwards from its match, and takes every anchor to hold.
func distancesToMatch(program *syntax.Prog) []int {
	unreachable := len(program.Inst)
	distances := make([]int, len(program.Inst))
	predecessors := make([][]uint32, len(program.Inst))
	var queue []uint32
	for i, instruction := range program.Inst {
		pc := uint32(i)
		distances[pc] = unreachable
		switch instruction.Op {
		case syntax.InstFail:
			continue
		case syntax.InstMatch:
			distances[pc] = 0
			queue = append(queue, pc)
			continue
		case syntax.InstAlt, syntax.InstAltMatch:
			predecessors[instruction.Arg] = append(predecessors[instruction.Arg], pc)
		}
		predecessors[instruction.Out] = append(predecessors[instruction.Out], pc)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, pc := range predecessors[queue[0]] {
			distance := distances[queue[0]]
			if readsRune(&program.Inst[pc]) {
				distance++
			}
			if distance < distances[pc] {
				distances[pc] = distance
				queue = append(queue, pc)
			}
		}
	}
	return distances
}

// stateOf returns the one state that has the given threads and last rune.
func (m *machine) stateOf(threads []uint32, previous rune) *state {
	canStart := previous == noRune || !m.isAnchored
	if len(threads) == 0 && !canStart {
		return m.dead
	}
	key := binary.AppendVarint(nil, int64(previous))
	for _, pc := range threads {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	if known, ok := m.states[string(key)]; ok {
		return known
	}

	const fixedStates = 2
	s := &state{id: fixedStates + len(m.states), threads: threads, previous: previous, distance: len(m.distances)}
	if canStart {
		s.distance = m.distances[m.program.Start]
	}
	for _, pc := range threads {
		s.distance = min(s.distance, m.distances[pc])
	}
	m.states[string(key)] = s
	return s
}

func (m *machine) isFinal(s *state) bool { return s == m.matched || s == m.dead }

// step returns the state after one more rune.
func (m *machine) step(from *state, r rune, steps *budget.Steps) *state {
	if m.isFinal(from) {
		return from
	}
	class := m.classOf(r)
	for len(from.next) <= class {
		from.next = append(from.next, nil)
	}
	if from.next[class] == nil {
		from.next[class] = m.follow(from, r, steps)
	}
	return from.next[class]
}

func (m *machine) follow(from *state, r rune, steps *budget.Steps) *state {
	waiting, hasMatched := m.closure(from, r)
	const stepsPerState = 10
	steps.Spend(stepsPerState + len(waiting))
	if hasMatched {
		return m.matched
	}
	var threads []uint32
	for _, instruction := range waiting {
		if consumes(instruction, r) {
			threads = append(threads, instruction.Out)
		}
	}
	slices.Sort(threads)
	return m.stateOf(slices.Compact(threads), m.contextOf(r))
}

// run returns the state after more text.
func (m *machine) run(from *state, text string, steps *budget.Steps) *state {
	steps.Spend(1 + utf8.RuneCountInString(text)/4)
	for _, r := range text {
		from = m.step(from, r, steps)
	}
	return from
}

// accepts reports whether the text has a match if it ends in state s.
func (m *machine) accepts(s *state) bool {
	if m.isFinal(s) {
		return s == m.matched
	}
	if s.distance > 0 {
		return false
	}
	_, hasMatched := m.closure(s, noRune)
	return hasMatched
}

// closure follows every instruction that reads no rune, given the rune that comes next. It
// starts a new thread too, since a match may begin anywhere.
func (m *machine) closure(s *state, next rune) (waiting []*syntax.Inst, hasMatched bool) {
	context := syntax.EmptyOpContext(s.previous, next)
	isSeen := make([]bool, len(m.program.Inst))
	stack := append(slices.Clone(s.threads), uint32(m.program.Start))
	for len(stack) > 0 {
		pc := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if isSeen[pc] {
			continue
		}
		isSeen[pc] = true

		instruction := &m.program.Inst[pc]
		switch instruction.Op {
		case syntax.InstMatch:
			return nil, true
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, instruction.Out, instruction.Arg)
		case syntax.InstCapture, syntax.InstNop:
			stack = append(stack, instruction.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(instruction.Arg)&^context == 0 {
				stack = append(stack, instruction.Out)
			}
		default:
			waiting = append(waiting, instruction)
		}
	}
	return waiting, false
}
