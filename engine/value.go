package engine

import (
	"errors"
	"slices"
)

// screen keeps a value from laundering a deny. It records what the value's
// expression reads, and what the denies said of it.
type screen struct {
	decision *Decision
	read     []Attribute
	// objections withhold the value, even if its expression gets by without them.
	objections votes
	listed     map[string][]string
}

// admits answers a look-up.
func (s *screen) admits(a Attribute) bool {
	s.read = append(s.read, a)
	denial := s.decision.denial(a)
	if len(denial.held) > 0 {
		s.objections.held = addObjections(s.objections.held, denial.held, a)
	} else {
		s.objections.failed = addObjections(s.objections.failed, denial.failed, a)
	}
	return len(denial.held)+len(denial.failed) == 0
}

// lists reports whether a loop over its map meets a. A denied key is left out.
// So is one whose deny failed, but the result would then be wrong, so the value
// is withheld.
func (s *screen) lists(a Attribute) bool {
	if _, present := s.decision.node.Get(a); !present {
		return false
	}
	denial := s.decision.denial(a)
	if len(denial.held) > 0 {
		return false
	}
	s.objections.failed = addObjections(s.objections.failed, denial.failed, a)
	return len(denial.failed) == 0
}

// addObjections notes each rule once, with the first input that it objected to.
func addObjections(known, causes []Cause, input Attribute) []Cause {
	for _, cause := range causes {
		if !slices.ContainsFunc(known, func(old Cause) bool { return old.Rule == cause.Rule }) {
			cause.Input = input
			known = append(known, cause)
		}
	}
	return known
}

// keys returns, in order, the keys of a source that a loop meets.
func (s *screen) keys(source string) []string {
	keys, known := s.listed[source]
	if known {
		return keys
	}
	for _, e := range s.decision.node.entriesOf(source) {
		if a := e.name.Value(); s.lists(a) {
			keys, s.read = append(keys, a.Key()), append(s.read, a)
		}
	}
	if s.listed == nil {
		s.listed = map[string][]string{}
	}
	s.listed[source] = keys
	return keys
}

// computed is what one definition of a value gave.
type computed struct {
	text    string
	present bool
	// tooLarge marks a result that was not written out. It is present, with no text.
	tooLarge bool
	err      error
	screen   screen
}

func (d *Decision) compute(r *rule) *computed {
	c := &computed{err: r.err, screen: screen{decision: d}}
	if c.err != nil {
		return c
	}
	s := &scope{ns: d.selected.ns, node: d.node, screen: &c.screen}
	c.text, c.present, c.err = r.text(s)
	if errors.Is(c.err, errTooLarge) {
		c.present, c.tooLarge, c.err = true, true, nil
	}
	return c
}

// text evaluates r and writes its result.
func (r *rule) text(s *scope) (text string, present bool, err error) {
	result, err := r.eval(s)
	if err != nil {
		return "", false, err
	}
	s.finished = true
	return textOf(result)
}

func (d *Decision) valueOutcome(a Attribute) Outcome {
	if d.node.unknown {
		return withheld(a, Error, nil)
	}
	var (
		objections                votes
		defined, givers, doubtful []Cause
		results                   []*computed
		read                      []Attribute
	)
	definitions := d.selected.definitionsOf(a)
	for _, v := range definitions {
		if v.doubt != nil {
			doubtful = append(doubtful, *v.doubt)
			continue
		}
		c := d.compute(v.rule)
		defined, read = append(defined, Cause{Rule: v.ref}), append(read, c.screen.read...)
		objections.add(c.screen.objections)
		screened := len(c.screen.objections.held)+len(c.screen.objections.failed) > 0
		if screened {
			c.present, c.err = true, nil // its failure is the screen's doing
		}
		if d.observe != nil {
			d.observe(v.rule, a, truth{c.present, c.err})
		}
		switch {
		case screened:
		case c.err != nil:
			objections.failed = append(objections.failed, Cause{Rule: v.ref, Err: c.err})
		case c.present:
			givers = append(givers, Cause{Rule: v.ref})
			if !slices.ContainsFunc(results, func(r *computed) bool { return r.text == c.text && r.tooLarge == c.tooLarge }) {
				results = append(results, c)
			}
		}
	}
	for _, result := range results {
		objections.add(d.ask(d.selected.deny, a, result.text))
	}
	if len(results) == 0 {
		objections.add(d.ask(d.selected.deny, a, ""))
		objections.held = union(objections.held, d.deniedInputsOfFailedMatches(definitions))
	}

	var o Outcome
	switch {
	case len(objections.held) > 0:
		o = withheld(a, Denied, objections.held)
	case len(objections.failed) > 0:
		o = withheld(a, Error, objections.failed)
	case len(results) > 1:
		o = withheld(a, Conflict, givers)
	case len(results) == 1 && results[0].tooLarge:
		o = withheld(a, TooLarge, givers)
	case len(results) == 1:
		o = shown(a, results[0].text, givers)
	case len(doubtful) > 0:
		o = withheld(a, Error, doubtful)
	case len(defined) > 0:
		o = withheld(a, Absent, defined)
	default:
		o = withheld(a, NotAllowed, nil)
	}
	slices.Sort(read)
	o.DerivedFrom = slices.Compact(read)
	return o
}

// deniedInputsOfFailedMatches returns the denies that are true for what a
// definition looks up, where its policy's match failed. Such a value is withheld
// however the match should have come out, so it is Denied and not an Error.
func (d *Decision) deniedInputsOfFailedMatches(definitions []applied) []Cause {
	var denies []Cause
	for _, definition := range definitions {
		if definition.doubt != nil {
			denies = union(denies, d.compute(definition.rule).screen.objections.held)
		}
	}
	return denies
}
