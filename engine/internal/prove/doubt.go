package prove

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
)

// doubt says why a question has no answer. It names the most telling of some origins, and with none the
// whole rule that the question is about.
func (p *Prover) doubt(q question, reason string, origins []symbolic.Origin) *Doubt {
	doubt := &Doubt{Place: q.about, Reason: reason}
	if q.target.Subject != nil {
		doubt.Subject = q.target.String()
	}
	holder := p.current
	if q.about.InOther {
		holder = q.other
	}
	doubt.Excerpt = holder.sourceOf(q.about.Rule)

	var bestRank []int
	for _, origin := range origins {
		inCurrent, inOther := p.current.rulesWrittenAs(origin.Source()), q.other.rulesWrittenAs(origin.Source())
		isChanged := len(inCurrent) == 0 || len(inOther) == 0
		for i, r := range slices.Concat(inCurrent, inOther) {
			place := Place{Rule: r.Ref, InOther: i >= len(inCurrent)}
			rank := []int{count(isChanged), count(r.Ref.Policy == q.about.Rule.Policy), count(place == q.about)}
			if slices.Compare(rank, bestRank) > 0 {
				bestRank = rank
				excerpt := origin.Excerpt()
				doubt.Place, doubt.Excerpt, doubt.Offset = place, excerpt.Text, excerpt.Offset
			}
		}
	}
	return doubt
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

func (w *world) sourceOf(ref policy.RuleRef) string {
	for _, owner := range w.set {
		if owner.Name != ref.Policy {
			continue
		}
		for _, r := range owner.Rules() {
			if r.Ref == ref {
				return r.Source()
			}
		}
	}
	return ""
}
