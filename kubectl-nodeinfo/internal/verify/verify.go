package verify

import (
	"fmt"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
)

// Run proves what it can of some policies. Old and guarantees may each be nil.
func Run(policies, old, guarantees *inventory.Policies) *Report {
	report := &Report{APIVersion: v1alpha1.APIVersion, Kind: "Verification"}
	prover := engine.NewProver(policies.Set())
	if old != nil {
		claim := prover.NoNewExposure(old.Set())
		report.Claims = append(report.Claims, sets{current: policies, other: old, isOtherOld: true}.place(claim))
	}
	if guarantees != nil {
		for _, claim := range prover.Guarantees(guarantees.Set()) {
			report.Claims = append(report.Claims, sets{current: policies, other: guarantees}.place(claim))
		}
	}
	for _, warning := range prover.Warnings() {
		report.addWarning(warning, policies)
	}
	return report
}

// NoNewExposure claims that the policies show, and give away, nothing that the old ones did not within their baseline.
// If onlyNamespace is not empty, the claim is about the namespace of that name, whatever its labels.
func NoNewExposure(old, policies *inventory.Policies, onlyNamespace string) Claim {
	if old.DiffersFromBaseline() {
		return noNewExposureWithin(old, policies, onlyNamespace)
	}
	return sets{current: policies, other: old, isOtherOld: true}.place(compare(old, policies, onlyNamespace))
}

// NoNewExposureWithout is [NoNewExposure] for what is left of each set once some of its rules are removed. It
// leaves out what a loss gives away, and the baselines of the sets.
func NoNewExposureWithout(old, policies *inventory.Policies, isRemoved func(engine.Rule) bool, onlyNamespace string) Claim {
	remainder := func(of *inventory.Policies, set *engine.PolicySet) *engine.PolicySet {
		return set.Keeping(func(rule engine.RuleRef) bool { return of.Spec(rule.Policy) == nil || !isRemoved(of.Rule(rule)) })
	}
	oldSet, newSet := limitTo(onlyNamespace, old, policies)
	claim := engine.NewProver(remainder(policies, newSet)).NoNewExposure(remainder(old, oldSet))
	claim.Counterexamples = slices.DeleteFunc(claim.Counterexamples, func(found engine.Counterexample) bool { return found.OtherNode != nil })
	claim.Doubts = slices.DeleteFunc(claim.Doubts, func(doubt engine.Doubt) bool { return doubt.Tested != nil })
	return sets{current: policies, other: old, isOtherOld: true}.place(claim)
}

// compare is about the rules of the two sets alone, whatever their baselines.
func compare(old, policies *inventory.Policies, onlyNamespace string) engine.Claim {
	oldSet, newSet := limitTo(onlyNamespace, old, policies)
	return engine.NewProver(newSet).NoNewExposure(oldSet)
}

// limitTo returns two sets, under which only one namespace sees anything, unless its name is empty.
func limitTo(namespace string, old, policies *inventory.Policies) (oldSet, newSet *engine.PolicySet) {
	if namespace == "" {
		return old.Set(), policies.Set()
	}
	blind := blindingAllBut(namespace)
	return old.SetWith(blind), policies.SetWith(blind)
}

// blindingAllBut returns a policy under which only one namespace sees anything.
func blindingAllBut(namespace string) *engine.Policy {
	source := &engine.NodeInfoPolicy{Spec: engine.PolicySpec{
		Match: fmt.Sprintf("ns.name != %q", namespace),
		Deny:  []engine.Rule{{Name: "all", Expression: "true"}},
	}}
	// It has no name, which Compile reports and then does without. So it cannot be taken for one of the user's.
	compiled, _ := engine.Compile(source)
	return compiled
}

// sets is the policies that a claim is about, and those that it compares them with.
type sets struct {
	current, other *inventory.Policies
	// isOtherOld is false if the others are guarantees.
	isOtherOld bool
	// isOtherBaseline is true if they are the baseline that the old policies are within.
	isOtherBaseline bool
}

func (s sets) policiesOf(inOther bool) *inventory.Policies {
	if inOther {
		return s.other
	}
	return s.current
}

// place gives each part of a claim its position and its message.
func (s sets) place(claim engine.Claim) Claim {
	placed := Claim{Name: claim.Name, Verdict: claim.Verdict()}
	for _, found := range claim.Counterexamples {
		placed.Counterexamples = append(placed.Counterexamples, Counterexample{
			Attribute: found.Attribute,
			Rules:     []string{found.Rule.String()},
			Message:   found.Sentence + ", " + s.cause(found),
			Position:  s.policiesOf(found.InOther).Locate(found.Rule),
			Namespace: namespaceObject(found.Namespace),
			Node:      nodeObject(found.Node),
			OtherNode: nodeObject(found.OtherNode),
			Hidden:    found.Hidden,
		})
	}
	slices.SortStableFunc(placed.Counterexamples, func(a, b Counterexample) int { return a.Position.Compare(b.Position) })

	for _, doubt := range claim.Doubts {
		placed.Unknowns = append(placed.Unknowns, unknownOf(doubt, s.policiesOf(doubt.InOther), s.question(claim.Name, doubt)))
	}
	return placed
}

// question says what a doubt about a claim leaves open.
func (s sets) question(claim string, doubt engine.Doubt) string {
	switch {
	case !s.isOtherOld:
		return doubt.Subject + " shows what " + claim + " denies"
	case doubt.Tested != nil:
		return "losing " + doubt.Subject + " gives away something about " + strings.Join(doubt.Tested, " or ")
	default:
		return doubt.Subject + " is exposed any more than before"
	}
}

// cause ends the sentence of a counterexample, by naming the rule to blame and what became of it.
func (s sets) cause(found engine.Counterexample) string {
	rule := found.Rule
	if !s.isOtherOld {
		return "through " + rule.String()
	}
	if s.isOtherBaseline && !found.InOther {
		return fmt.Sprintf("once the %s %s is approved", rule.Kind.Noun(), rule)
	}
	if found.InOther {
		return fmt.Sprintf("since the %s %s was removed", rule.Kind.Noun(), rule)
	}
	oldRules := s.other.Set().Rules()
	i := slices.IndexFunc(oldRules, func(old engine.RuleRef) bool {
		return old.Policy == rule.Policy && old.Kind == rule.Kind && old.Name == rule.Name
	})
	switch {
	case i < 0:
		return fmt.Sprintf("since the %s %s was added", rule.Kind.Noun(), rule)
	case s.other.Rule(oldRules[i]).Expression != s.current.Rule(rule).Expression:
		return fmt.Sprintf("since the %s %s was changed", rule.Kind.Noun(), rule)
	case s.other.Spec(rule.Policy).Match != s.current.Spec(rule.Policy).Match:
		return fmt.Sprintf("since the match of %s was changed", rule)
	default:
		return "through " + rule.String()
	}
}

// unknownOf describes a doubt about whether something is so.
func unknownOf(doubt engine.Doubt, policies *inventory.Policies, question string) Unknown {
	cause := fmt.Sprintf("`%s` in %s", shortened(doubt.Excerpt), doubt.Rule)
	if doubt.Obstacle != "" {
		cause += fmt.Sprintf(", which bears on `%s`", shortened(doubt.Obstacle))
	}
	return Unknown{
		Rules:      []string{doubt.Rule.String()},
		Expression: doubt.Excerpt,
		Message:    fmt.Sprintf("it is unknown whether %s, because of %s: %s", question, cause, doubt.Reason),
		Position:   policies.LocateWithin(doubt.Rule, doubt.Offset),
	}
}

// shortened puts the start of an expression on one line.
func shortened(expression string) string {
	const longest = 100
	runes := []rune(strings.Join(strings.Fields(expression), " "))
	if len(runes) > longest {
		return string(runes[:longest]) + "..."
	}
	return string(runes)
}

// wordsOfWarning gives, for each kind of warning, what it asks of a rule and how to fix it.
var wordsOfWarning = map[string]struct{ question, fix string }{
	"can-fail": {
		question: "a rule can fail",
		fix:      "what a failing rule decides is withheld, so test the input first, or look it up with [?'KEY']",
	},
	"can-conflict": {
		question: "values can conflict",
		fix:      "make the policies' matches exclude each other, or give the values different names",
	},
	"dead-rule": {
		question: "a rule is dead",
		fix:      "correct the rule, or remove it",
	},
}

func (r *Report) addWarning(warning engine.Warning, policies *inventory.Policies) {
	check := string(warning.Kind)
	if warning.Doubt != nil {
		r.Skipped = append(r.Skipped, Skip{Check: check, Unknown: unknownOf(*warning.Doubt, policies, wordsOfWarning[check].question)})
		return
	}
	r.Findings = append(r.Findings, Finding{
		Check:     check,
		Severity:  "warning",
		Attribute: warning.Attribute,
		Rules:     inventory.RuleNames(warning.Rules),
		Message:   warning.Sentence,
		Fix:       wordsOfWarning[check].fix,
		Position:  policies.Locate(warning.Rules[0]),
		Namespace: namespaceObject(warning.Namespace),
		Node:      nodeObject(warning.Node),
	})
}
