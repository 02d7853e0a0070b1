package prove

import (
	"strings"
	"testing"

	"nodeinfo.dev/nodeinfo/engine/results"
)

func TestAHardClaimLeavesTheNextAsItIsAlone(t *testing.T) {
	const hard = "attr.value.matches('^[ab]*a[ab]{24}$') && !attr.value.matches('^[ab]*a[ab]{23}[ab]$')"
	prover := New(setOf("allow: attr.source == 'annotation' && " + hard))
	claims := prover.Guarantees(setOf("deny hard: " + hard + "\ndeny easy: attr.name == 'annotation/e' && attr.value.matches('^a+$')"))
	if claims[0].Verdict() != results.Unknown || claims[1].Verdict() != results.Proved {
		t.Errorf("the hard claim is %s, and the easy one %s", claims[0].Verdict(), claims[1].Verdict())
	}
}

func TestAGuaranteeNamesOnlySoManyRules(t *testing.T) {
	set := setOf(strings.Repeat("allow: attr.source == 'spec'\n", 2*mostBreaches) + "allow: false")
	claim := New(set).Guarantees(setOf("deny: attr.source == 'spec'"))[0]
	if len(claim.Counterexamples) != mostBreaches || claim.Doubts != nil {
		t.Errorf("it has %q", summarize(claim))
	}
}

func TestADoubtNamesWhatChanged(t *testing.T) {
	const unchanged = "ns.name.split('-x-').size() % 7 == 6"
	for edit, want := range map[string]struct{ excerpt, advice string }{
		"value v: «ns.name|ns.name.split('').join()»":                                                    {"ns.name.split('').join()", "split on one constant character"},
		"allow: " + unchanged + " && «int(ns.labels.a) * 2 > 0|int(ns.labels.a) + int(ns.labels.a) > 0»": {"int(ns.labels.a) + int(ns.labels.a) > 0", "comparing the number itself with a constant"},
		"value v: «ns.name.substring(1) + ''|ns.name.charAt(1) + ns.name.substring(2)»":                  {"ns.name.substring(2)", ""},
	} {
		before, after := sidesOf(edit)
		doubts := New(after).showsNoMoreThan(before).Doubts
		if len(doubts) != 1 {
			t.Fatalf("%s has the doubts %+v", edit, doubts)
		}
		_, advice, _ := strings.Cut(strings.TrimSuffix(doubts[0].Reason, ")"), "it would follow ")
		if doubts[0].Excerpt != want.excerpt || advice != want.advice {
			t.Errorf("%s names %s, and advises %q", edit, doubts[0].Excerpt, advice)
		}
	}
}

func TestASentenceWithAValuesTextHasAllThatItIsMadeFrom(t *testing.T) {
	before, after := sidesOf("value v: node.annotations[?'x'].optMap(s, s + '«1|2»')")
	claim := New(after).NoNewExposure(before)
	if got := summarize(claim); len(got) != 1 || !strings.HasSuffix(got[0], `as "a2", and not "a1", on a node with the annotation x=a`) {
		t.Errorf("it says %q", got)
	}
}
