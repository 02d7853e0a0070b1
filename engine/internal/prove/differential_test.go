// The race detector makes this test take minutes, and the prover has only one goroutine. "make test" runs this file.
//go:build !race

package prove

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/fixture"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/results"
)

var (
	pairCount = flag.Int("pairs", 350, "how many random pairs of policy sets to set against the real engine")
	firstSeed = flag.Int("first-seed", 0, "the seed of the first pair")
)

// sample is a namespace and a node to try a claim on.
type sample struct {
	namespace *attribute.Namespace
	node      *attribute.Node
}

// newExposure returns an attribute that after shows and before does not, or "".
func (s sample) newExposure(before, after policy.Set) attribute.Attribute {
	old := decide(before, s.namespace, s.node)
	for _, outcome := range decide(after, s.namespace, s.node).Outcomes() {
		if outcome.Visible && !looksTheSame(outcome, old.Outcome(outcome.Attribute)) {
			return outcome.Attribute
		}
	}
	return ""
}

func sampleOf(c results.Case) sample {
	return sample{namespace: attribute.NewNamespace(c.Namespace), node: new(attribute.NewNode(c.Node))}
}

func TestNoProofIsContradictedByTheRealEngine(t *testing.T) {
	objects := rand.New(rand.NewPCG(2, 2))
	pool := make([]sample, 500)
	for i := range pool {
		pool[i] = sampleOf(results.Case{Namespace: fixture.RandomNamespace(objects), Node: fixture.RandomNode(objects)})
	}

	verdicts := map[results.Verdict]int{}
	for seed := *firstSeed; seed < *firstSeed+*pairCount && !t.Failed(); seed++ {
		random := rand.New(rand.NewPCG(1, uint64(seed)))
		newPair := randomPair
		if seed%7 == 0 {
			newPair = subtlePair
		}
		before, after := newPair(random)
		const samplesPerPair = 25
		start := random.IntN(len(pool) - samplesPerPair)
		c := pairCheck{
			samples: pool[start : start+samplesPerPair],
			set:     setOf(after...),
			fail: func(format string, args ...any) {
				t.Errorf("seed %d: %s\nbefore:\n%s\nafter:\n%s", seed, fmt.Sprintf(format, args...),
					strings.Join(before, "\n"), strings.Join(after, "\n"))
			},
		}
		prover := New(c.set)
		prover.longestSearch = 5000 // A longer one only turns some unknowns into counterexamples, and would take most of the time.
		old := setOf(before...)
		verdicts[c.checkNoNewExposure(prover, old)]++
		if seed%4 == 0 {
			c.checkGuarantees(prover, old)
			c.checkWarnings(prover)
		}
		if seed%4 == 1 {
			// Together, the two sets have rules that repeat others, and rules that nearly do.
			c.checkRedundant(setOf(slices.Concat(before, after)...))
		}
	}
	t.Log(verdicts)
	if min(verdicts[results.Proved], verdicts[results.Violated]) < *pairCount/5 || verdicts[results.Unknown] > *pairCount/5 {
		t.Errorf("the verdicts are lopsided: %v", verdicts)
	}
}

// pairCheck holds what a prover says of one set to what the real engine does on some samples.
type pairCheck struct {
	samples []sample
	set     policy.Set
	fail    func(format string, args ...any)
}

func (c pairCheck) checkNoNewExposure(prover *Prover, old policy.Set) results.Verdict {
	claim := prover.NoNewExposure(old)
	for _, counterexample := range claim.Counterexamples {
		if counterexample.OtherNode != nil {
			continue // What a loss gives away is checked in twins_test.go.
		}
		s := sampleOf(counterexample.Case)
		now := decide(c.set, s.namespace, s.node).Outcome(counterexample.Attribute)
		if !now.Visible || looksTheSame(now, decide(old, s.namespace, s.node).Outcome(counterexample.Attribute)) {
			c.fail("this is no counterexample: %s", counterexample.Sentence)
		}
	}
	if claim.Verdict() == results.Proved {
		c.checkNothingIsExposed("no-new-exposure", old, c.set)
	}
	return claim.Verdict()
}

func (c pairCheck) checkNothingIsExposed(claim string, before, after policy.Set) {
	for _, s := range c.samples {
		if a := s.newExposure(before, after); a != "" {
			c.fail("%s is proved, but %s is exposed", claim, a)
			return
		}
	}
}

func (c pairCheck) checkRedundant(set policy.Set) {
	prover := New(set)
	prover.longestSearch = 5000
	isMatch := func(ref results.RuleRef) bool { return ref.Kind == results.KindMatch }
	redundant, _ := prover.Redundant(slices.DeleteFunc(set.Rules(), isMatch))
	lean := set.Keeping(func(ref results.RuleRef) bool { return !slices.Contains(redundant, ref) })
	claim := fmt.Sprintf("that the two together can do without %v", redundant)
	c.checkNothingIsExposed(claim, set, lean)
	c.checkNothingIsExposed(claim, lean, set)
}

// checkGuarantees takes the old denies as guarantees.
func (c pairCheck) checkGuarantees(prover *Prover, old policy.Set) {
	for _, owner := range old {
		for _, claim := range prover.Guarantees(policy.Set{owner}) {
			if claim.Verdict() == results.Proved {
				guarded := policy.NewSet(append(slices.Clone(c.set), owner))
				c.checkNothingIsExposed(claim.Name, guarded, c.set)
				c.checkNothingIsExposed(claim.Name, c.set, guarded)
			}
		}
	}
}

// checkWarnings holds the silence of the warnings to the samples: what happens must have been reported or doubted.
func (c pairCheck) checkWarnings(prover *Prover) {
	warnings := prover.Warnings()
	find := func(kind results.WarningKind, ref results.RuleRef) int {
		return slices.IndexFunc(warnings, func(w results.Warning) bool {
			return w.Kind == kind && (kind == results.CanConflict || w.Rules[0] == ref)
		})
	}
	for _, s := range c.samples {
		for _, outcome := range decide(c.set, s.namespace, s.node).Outcomes() {
			for _, cause := range outcome.Causes {
				dead := find(results.DeadRule, cause.Rule)
				switch {
				case cause.Err != nil && isLeftOutOfCanFail(cause.Err):
				case outcome.Visible && dead >= 0 && warnings[dead].Doubt == nil:
					c.fail("%s is said to be dead, but shows %s", cause.Rule, outcome.Attribute)
				case outcome.Reason == results.Conflict && find(results.CanConflict, cause.Rule) < 0:
					c.fail("there is no warning that %s can conflict", outcome.Attribute)
				case cause.Err != nil && cause.Input == "" && find(results.CanFail, cause.Rule) < 0:
					c.fail("there is no warning that %s can fail on %s: %v", cause.Rule, outcome.Attribute, cause.Err)
				}
			}
		}
	}
}

// isLeftOutOfCanFail reports whether a rule failed for a reason that the warning can-fail does not look for.
func isLeftOutOfCanFail(err error) bool {
	return strings.Contains(err.Error(), attribute.ErrNotText.Error()) || expr.IsOutOfCost(err)
}
