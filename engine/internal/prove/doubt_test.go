package prove

import (
	"fmt"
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

func TestADoubtNamesBothTheChangeAndAnUnchangedObstacle(t *testing.T) {
	const loop = "node.labels.filter(k, k.startsWith('feature/'))"
	for _, test := range []struct{ before, added, excerpt, obstacle string }{
		{"value v: " + loop, "deny: attr.name == 'label/secret'", "attr.name == 'label/secret'", loop},
		{"value v: node.labels\ndeny: attr.value.contains('secret')", "except: attr.name == 'value/v'", "attr.name == 'value/v'", "node.labels"},
	} {
		doubts := New(setOf(test.before + "\n" + test.added)).showsNoMoreThan(setOf(test.before)).Doubts
		if len(doubts) != 1 || doubts[0].Excerpt != test.excerpt || doubts[0].Obstacle != test.obstacle {
			t.Errorf("adding %s has the doubts %+v", test.added, doubts)
		}
	}
}

func TestASentenceHasEachNameThatItDependsOn(t *testing.T) {
	for edit, want := range map[string]struct{ namespace, node bool }{
		"allow: «false|node.name == ns.name»":                  {namespace: true, node: true},
		"allow: «false|attr.value == ns.name»":                 {namespace: true},
		"allow: «false|attr.value.contains(node.name)»":        {node: true},
		"allow: «false|ns.name != '' && node.name != 'other'»": {},
	} {
		before, after := sidesOf(edit)
		sentence := New(after).NoNewExposure(before).Counterexamples[0].Sentence
		if strings.Contains(sentence, "namespace named") != want.namespace || strings.Contains(sentence, "node named") != want.node {
			t.Errorf("%s says %q", edit, sentence)
		}
	}
}

func TestHundredsOfTeamsThatChangeAtOnceEachGetACounterexample(t *testing.T) {
	const teams = 300
	for _, edit := range []string{
		"value rack: node.labels[?'rack'].optMap(r, 'TEAM«-|_»' + r)",
		"allow: attr.key.startsWith('TEAM/')\ndeny: attr.name == 'label/TEAM/«secret|token»'",
	} {
		var edits []string
		for i := range teams {
			edits = append(edits, strings.ReplaceAll("match: 'TEAM' in ns.labels\n"+edit, "TEAM", fmt.Sprint("team", i)))
		}
		before, after := sidesOf(strings.Join(edits, "\n--\n"))
		if claim := New(after).showsNoMoreThan(before); len(claim.Counterexamples) != teams || claim.Doubts != nil {
			t.Errorf("%s has %d counterexamples and %d doubts", edit, len(claim.Counterexamples), len(claim.Doubts))
		}
	}
}
