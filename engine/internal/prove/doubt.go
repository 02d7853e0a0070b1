package prove

import (
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine/internal/counterexample"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// doubt says why a question has no answer. It names the most telling of some origins, and with none the
// whole rule that the question is about.
func (p *Prover) doubt(q question, reason string, origins []symbolic.Origin) *results.Doubt {
	doubt := &results.Doubt{Place: q.about, Reason: reason}
	if q.target.Subject != nil {
		doubt.Subject = q.target.String()
	}
	worldOf := func(place results.Place) *world {
		if place.InOther {
			return q.other
		}
		return p.current
	}
	if r := worldOf(q.about).ruleAt(q.about.Rule); r != nil {
		doubt.Excerpt = r.Source()
	}

	var bestRank []int
	for _, origin := range origins {
		inCurrent, inOther := p.current.rulesWrittenAs(origin.Source()), q.other.rulesWrittenAs(origin.Source())
		isChanged := len(inCurrent) == 0 || len(inOther) == 0
		for i, r := range slices.Concat(inCurrent, inOther) {
			place := results.Place{Rule: r.Ref, InOther: i >= len(inCurrent)}
			rank := []int{count(isChanged), count(isChanged && isNewPart(origin, p.current, q.other)), count(r.Ref.Policy == q.about.Rule.Policy), count(place == q.about)}
			if slices.Compare(rank, bestRank) > 0 {
				bestRank = rank
				excerpt := origin.Excerpt()
				doubt.Place, doubt.Excerpt, doubt.Offset = place, excerpt.Text, excerpt.Offset
			}
		}
	}
	if reason == reasonInexact {
		doubt.Reason += adviceFor(doubt.Excerpt)
	}
	if q.twin != nil {
		doubt.Tested = testedBy(worldOf(doubt.Place).ruleAt(doubt.Rule))
	}
	return doubt
}

// isNewPart reports whether one of some worlds, which may be nil, has the text of a part nowhere.
func isNewPart(origin symbolic.Origin, worlds ...*world) bool {
	text := origin.Excerpt().Text
	return slices.ContainsFunc(worlds, func(w *world) bool {
		return w != nil && !slices.ContainsFunc(w.set, func(owner *policy.Policy) bool {
			return slices.ContainsFunc(owner.Rules(), func(r *policy.Rule) bool { return strings.Contains(r.Source(), text) })
		})
	})
}

// followedForms has, for some functions, a way to write much the same that the prover follows.
var followedForms = []struct{ function, form string }{
	{"split(", "split on one character, with a constant index, in or exists"},
	{"substring(", "substring with constant offsets, startsWith and endsWith"},
	{"find", "matches"},
	{"replace(", "matches on the text as it was"},
	{"exists_one(", "exists"},
	{"filter(", "exists and all"},
	{"containsCIDR(", "containsIP on a constant range"},
	{"matches(", "matches with a constant pattern"},
}

// adviceFor is empty if there is none.
func adviceFor(excerpt string) string {
	for _, followed := range followedForms {
		if strings.Contains(excerpt, "."+followed.function) {
			return " (it follows " + followed.form + ")"
		}
	}
	return ""
}

// testedBy names the first few things that a rule reads of the node. The rule may be nil.
func testedBy(r *policy.Rule) []string {
	const mostNamed = 3
	var names []string
	if r != nil {
		reads := r.Dependencies().Reads()
		for _, a := range reads.Attributes {
			names = append(names, counterexample.Quoted(string(a)))
		}
		for _, source := range reads.Sources {
			names = append(names, source+"/*")
		}
	}
	if len(names) == 0 || len(names) > mostNamed {
		return append(names[:min(len(names), mostNamed)], "the rest of the node")
	}
	return names
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// rulesWrittenAs returns the matches and rules that have some text. The world may be nil.
func (w *world) rulesWrittenAs(source string) []*policy.Rule {
	if w == nil {
		return nil
	}
	if w.rulesBySource == nil {
		w.rulesBySource = map[string][]*policy.Rule{}
		for _, owner := range w.set {
			for _, r := range owner.Rules() {
				w.rulesBySource[r.Source()] = append(w.rulesBySource[r.Source()], r)
			}
		}
	}
	return w.rulesBySource[source]
}

// ruleAt returns nil if the world has no such rule.
func (w *world) ruleAt(ref results.RuleRef) *policy.Rule {
	for _, owner := range w.set {
		if owner.Name != ref.Policy {
			continue
		}
		for _, r := range owner.Rules() {
			if r.Ref == ref {
				return r
			}
		}
	}
	return nil
}
