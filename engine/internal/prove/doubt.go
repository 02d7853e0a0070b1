package prove

import (
	"regexp"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine/internal/counterexample"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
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
	isChanged := func(source string) bool {
		return q.other != nil && (p.current.rulesWrittenAs(source) == nil || q.other.rulesWrittenAs(source) == nil)
	}
	if parts := worldOf(q.about).partsOf(q.about.Rule); parts != nil {
		named := parts[max(0, slices.IndexFunc(parts, func(r *policy.Rule) bool { return isChanged(r.Source()) }))]
		doubt.Rule, doubt.Excerpt = named.Ref, named.Source()
	}

	// A part of a rule that has not changed is named only if the question's own rule has not either.
	bestRank := []int{count(isChanged(doubt.Excerpt))}
	inTheWay := ""
	if len(origins) > 0 {
		inTheWay = origins[0].Excerpt().Text
	}
	for _, origin := range origins {
		inCurrent := p.current.rulesWrittenAs(origin.Source())
		isNew := isChanged(origin.Source()) && isNewPart(origin, p.current, q.other)
		hasAdvice := isNew && adviceFor(reason, origin.Excerpt().Text) != ""
		for i, r := range slices.Concat(inCurrent, q.other.rulesWrittenAs(origin.Source())) {
			place := results.Place{Rule: r.Ref, InOther: i >= len(inCurrent)}
			rank := []int{count(isChanged(origin.Source())), count(isNew), count(hasAdvice), count(!place.InOther), count(r.Ref.Policy == q.about.Rule.Policy), count(place == q.about)}
			if slices.Compare(rank, bestRank) <= 0 {
				continue
			}
			excerpt := origin.Excerpt()
			bestRank, inTheWay = rank, excerpt.Text
			if isChanged(origin.Source()) && !isNew {
				excerpt = expr.Excerpt{Text: origin.Source()} // The change is elsewhere in the rule.
			}
			doubt.Place, doubt.Excerpt, doubt.Offset = place, excerpt.Text, excerpt.Offset
		}
	}
	if reason == reasonInexact && inTheWay != doubt.Excerpt {
		doubt.Obstacle = inTheWay
	}
	doubt.Reason += adviceFor(reason, inTheWay)
	if q.twin != nil {
		tester := doubt.Place
		if tester.Rule.Kind == results.KindMatch {
			tester = q.about // A match reads nothing of the node.
		}
		doubt.Tested = testedBy(worldOf(tester).ruleAt(tester.Rule))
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

// notOneCharacter matches the start of any argument but a constant of one.
const notOneCharacter = `\s*(''|""|'[^']{2,}'|"[^"]{2,}"|[^'"\s])`

// followedForms has, for some calls, a way to write much the same that the prover follows. The first that a part has counts.
var followedForms = []struct {
	call *regexp.Regexp
	form string
}{
	{regexp.MustCompile(`\.exists_one\(`), "exists in place of exists_one"},
	{regexp.MustCompile(`\.find(All)?\(`), "matches in place of find"},
	{regexp.MustCompile(`\burl\(`), "matches on the URL's text"},
	{regexp.MustCompile(`\.replace\(` + notOneCharacter), "replace of one character, or matches on the text as it was"},
	{regexp.MustCompile(`\.split\(` + notOneCharacter), "split on one constant character"},
	{regexp.MustCompile(`\.lastIndexOf\(.*\)\s*[=<>]=?\s*[1-9]`), "matches in place of lastIndexOf"},
	{regexp.MustCompile(`\.(substring|charAt)\(\s*(int|ns|node|attr)\b`), "offsets that are constant, or startsWith and endsWith"},
	{regexp.MustCompile(`\.(join|format)\(.*[=!]=`), "comparing the parts one by one"},
	{regexp.MustCompile(`\bcidr\(\s*[^'"\s].*\.contains(IP|CIDR)\(`), "a constant range"},
	{regexp.MustCompile(`\.matches\(\s*[^r'"\s]`), "matches with a constant pattern"},
	{regexp.MustCompile(`\b(int|double|asInteger)\(.*\)\s*[-+*/].*[=<>]`), "comparing the number itself with a constant"},
}

// adviceFor returns the end of a reason, given the part that is in the way. It is empty if there is no advice.
func adviceFor(reason, part string) string {
	if reason == reasonCostly {
		return " (it would follow the old part, kept as it was, with a condition added)"
	}
	for _, followed := range followedForms {
		if reason == reasonInexact && followed.call.MatchString(part) {
			return " (it would follow " + followed.form + ")"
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

// partsOf returns a rule, and then the exceptions and the match that bear on it. It returns nil if the world has no such rule.
func (w *world) partsOf(ref results.RuleRef) []*policy.Rule {
	for _, owner := range w.set {
		if owner.Name != ref.Policy {
			continue
		}
		for _, r := range owner.Rules() {
			if r.Ref == ref {
				return slices.Concat([]*policy.Rule{r}, owner.WithExceptions(r).Except, []*policy.Rule{owner.Match})
			}
		}
	}
	return nil
}

// ruleAt returns nil if the world has no such rule.
func (w *world) ruleAt(ref results.RuleRef) *policy.Rule {
	if parts := w.partsOf(ref); parts != nil {
		return parts[0]
	}
	return nil
}
