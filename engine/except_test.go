package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"nodeinfo.dev/nodeinfo/engine/internal/fixture"
)

const (
	denyLabels  = "deny: attr.source == 'label'"
	exceptForML = "except: ns.name == 'ml' && attr.name == 'label/secret'"
)

func TestAnExceptionLiftsTheDeniesOfItsOwnPolicy(t *testing.T) {
	const allowAll, copied = "allow: true", "value copy: node.labels[?'secret']"
	for name, test := range map[string]struct {
		policies             [][]string
		namespace, attribute string
		want                 string
	}{
		"where it is true":                   {one(allowAll, denyLabels, exceptForML), "ml", "label/secret", "=s"},
		"all of them":                        {one(allowAll, denyLabels, denySecret, exceptForML), "ml", "label/secret", "=s"},
		"even one that fails":                {one(allowAll, "deny: "+fails, exceptForML), "ml", "label/secret", "=s"},
		"not in another namespace":           {one(allowAll, denyLabels, exceptForML), "web", "label/secret", "Denied"},
		"not for another attribute":          {one(allowAll, denyLabels, exceptForML), "ml", "label/rack", "Denied"},
		"not those of another policy":        {[][]string{{allowAll, denyLabels, exceptForML}, {denySecret}}, "ml", "label/secret", "Denied"},
		"it allows nothing":                  {one(denyLabels, exceptForML), "ml", "label/secret", "NotAllowed"},
		"one that fails lifts nothing":       {one(allowAll, denyLabels, "except: "+fails), "ml", "label/secret", "Denied"},
		"and does not stop the next":         {one(allowAll, denyLabels, "except: "+fails, exceptForML), "ml", "label/secret", "=s"},
		"nor does it withhold anything":      {one(allowAll, denySecret, "except: "+fails), "ml", "label/rack", "=r"},
		"for a key that a value looks up":    {one(copied, denyLabels, exceptForML), "ml", "value/copy", "=s"},
		"which naming the value does not do": {one(copied, denyLabels, "except: attr.name == 'value/copy'"), "ml", "value/copy", "Denied"},
		"for a key that a value loops over":  {one("value copy: node.labels", denyLabels, exceptForML), "ml", "value/copy", `={"secret":"s"}`},
	} {
		t.Run(name, func(t *testing.T) {
			decision := setOfLines(t, test.policies).Decide(namespace(test.namespace, nil), NewNode(fixture.Node(pairs{"secret": "s", "rack": "r"}, nil)))
			if got := brief(decision.Outcome(Attribute(test.attribute))); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func setOfLines(t *testing.T, policies [][]string) *PolicySet {
	var specs []PolicySpec
	for _, lines := range policies {
		specs = append(specs, spec(lines...))
	}
	return setOf(t, specs...)
}

// This holds every kind of outcome to a definition that has no exceptions in it.
func TestAnExceptionDecidesAsIfItWereWrittenIntoTheDeny(t *testing.T) {
	neverFails := []string{"ns.name == 'a'", "attr.key == 'x' && ns.name == 'b'", "attr.value == '1'", "'y' in node.labels", "attr.source == 'value'"}
	rapid.Check(t, func(t *rapid.T) {
		others, ns, node := drawSpecs(t), drawNamespace(t), NewNode(drawNode(t))
		match := "match: " + rapid.SampledFrom(someMatches).Draw(t, "match")
		deny, exception := rapid.SampledFrom(someConditions).Draw(t, "deny"), rapid.SampledFrom(neverFails).Draw(t, "exception")
		excepted := setOf(t, append(slices.Clone(others), spec(match, "deny: "+deny, "except: "+exception))...)
		inlined := setOf(t, append(others, spec(match, fmt.Sprintf("deny: !(%s) && (%s)", exception, deny)))...)
		if diff := cmp.Diff(shownBy(inlined.Decide(ns, node)), shownBy(excepted.Decide(ns, node))); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestABaselineMustApproveAnException(t *testing.T) {
	plain, excepted := setOfLines(t, one("allow: true", denyLabels)), setOfLines(t, one("allow: true", denyLabels, exceptForML))
	for want, set := range map[string]*PolicySet{
		"NotApproved": excepted.Within(plain), "Denied": plain.Within(excepted), "=s": excepted.Within(excepted),
	} {
		if got := brief(set.Decide(namespace("ml", nil), NewNode(fixture.Node(pairs{"secret": "s"}, nil))).Outcome("label/secret")); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if excesses := excepted.Within(plain).BeyondBaseline(); len(excesses) != 1 || !strings.Contains(excesses[0].Example, "label/secret") {
		t.Errorf("the excesses are %v", excesses)
	}
}

func TestANewExceptionChangesTheDeniesOfItsPolicy(t *testing.T) {
	before := mustCompile(t, "p", spec(denyLabels))
	after := mustCompile(t, "p", spec(denyLabels, exceptForML))
	retired := before.DeniesNotIn(after)
	if retired == nil || before.IsSameAs(after) {
		t.Fatal("the denies count as unchanged")
	}
	settling := NewPolicySet(after, retired, mustCompile(t, "q", spec("allow: true")))
	if got := brief(settling.Decide(namespace("ml", nil), NewNode(fixture.Node(pairs{"secret": "s"}, nil))).Outcome("label/secret")); got != "Denied" {
		t.Errorf("while the old denies apply, got %s", got)
	}
	if after.DeniesNotIn(mustCompile(t, "p", spec(denyLabels, exceptForML, "allow: true"))) != nil {
		t.Error("the same exception counts as a change")
	}
}

func TestTheProverBlamesANewException(t *testing.T) {
	old := setOfLines(t, one("allow: true", denyLabels, denySecret))
	claim := NewProver(setOfLines(t, one("allow: true", denyLabels, denySecret, exceptForML))).NoNewExposure(old)
	if len(claim.Counterexamples) != 1 {
		t.Fatalf("got %+v", claim)
	}
	if found := claim.Counterexamples[0]; found.Rule.Kind != KindExcept || found.Namespace.Name != "ml" || found.Attribute != "label/secret" {
		t.Errorf("got %v: %s", found.Rule, found.Sentence)
	}
}

func TestAnExceptionForOneNamespaceLeavesTheOthersOneView(t *testing.T) {
	set := setOfLines(t, one("allow: true", denyLabels, "except: attr.name == 'label/secret' && ns.name == 'ml'"))
	survey := set.Survey([]*Node{NewNode(fixture.Node(pairs{"secret": "s"}, nil))})
	if survey.View(namespace("a", nil)) != survey.View(namespace("b", nil)) {
		t.Error("two namespaces that it cannot concern have different views")
	}
	isException := func(rule RuleRef) bool { return rule.Kind == KindExcept }
	if !slices.ContainsFunc(survey.Unused(), isException) {
		t.Error("it counts as used before its namespace is viewed")
	}
	if survey.View(namespace("ml", nil)).Exposure("label/secret") == nil || slices.ContainsFunc(survey.Unused(), isException) {
		t.Error("it lifts nothing in its own namespace")
	}
}

// The two namespaces have the same texts under the labels that their exceptions read.
func TestNamespacesWithDifferentExceptionsHaveDifferentViews(t *testing.T) {
	set := setOfLines(t, one("allow: true", denyLabels,
		"except: ns.labels[?'ml'].hasValue() && attr.name == 'label/secret'",
		"except: ns.labels[?'web'].hasValue() && attr.name == 'label/rack'"))
	survey := set.Survey([]*Node{nodeWith(pairs{"secret": "s", "rack": "r"}, nil)})
	for _, team := range []string{"ml", "web"} {
		view := survey.View(namespace(team, pairs{team: "true"}))
		seesSecret, seesRack := view.Exposure("label/secret") != nil, view.Exposure("label/rack") != nil
		if seesSecret != (team == "ml") || seesRack != (team == "web") {
			t.Errorf("%s sees the secret: %t, and the rack: %t", team, seesSecret, seesRack)
		}
	}
}

func TestADateChangesTheDigestAndNoDecision(t *testing.T) {
	dated := func(expires string, lines ...string) (*Policy, []Problem) {
		source := &NodeInfoPolicy{Spec: spec(lines...)}
		source.Name = "p"
		for _, rules := range [][]Rule{source.Spec.Allow, source.Spec.Deny} {
			for i := range rules {
				rules[i].Expires = expires
			}
		}
		return Compile(source)
	}
	digests := map[string]bool{}
	for expires, isValid := range map[string]bool{"": true, "2001-03-31": true, "2001-03-31T00:00:00Z": true, "2001-04-01": true, "2001-02-30": false} {
		compiled, problems := dated(expires, "allow: true")
		if HasErrors(problems) == isValid {
			t.Errorf("%q has the problems %v", expires, problems)
		}
		set := NewPolicySet(compiled)
		digests[set.Digest()] = true
		if !set.Decide(namespace("a", nil), NewNode(fixture.Node(pairs{"rack": "r"}, nil))).Outcome("label/rack").Visible {
			t.Errorf("%q withholds", expires)
		}
	}
	if len(digests) != 3 {
		t.Errorf("there are %d digests, for two days and none", len(digests))
	}
	if _, problems := dated("2001-03-31", denyLabels); !HasErrors(problems) {
		t.Error("a deny can expire")
	}
}

func TestRedundantRulesCanAllBeRemoved(t *testing.T) {
	const allowLabels = "allow wide: attr.source == 'label'"
	for name, test := range map[string]struct {
		lines []string
		want  string
	}{
		"an allow within another":                     {[]string{allowLabels, "allow narrow: attr.name == 'label/rack'"}, "narrow"},
		"one of two that do the same":                 {[]string{allowLabels, "allow twin: attr.name.startsWith('label/')"}, "wide"},
		"a deny of what nothing allows":               {[]string{allowLabels, "deny idle: attr.source == 'taint'", "deny busy: attr.key == 'secret'"}, "idle"},
		"an exception that lifts nothing":             {[]string{allowLabels, denySecret, "except idle: attr.key == 'rack'", "except busy: ns.name == 'ml'"}, "idle"},
		"no deny that takes a key out of a whole map": {[]string{"value v: size(node.labels)", "deny busy: attr.name == 'label/secret'", "deny idle: attr.name == 'taint/t'"}, "idle"},
		"no allow that another only overlaps":         {[]string{"allow a: attr.key.startsWith('a')", "allow b: attr.key.startsWith('a') && attr.key != 'abc'", "deny d: attr.key == 'x'"}, "b d"},
		"no deny that fails where another is false":   {[]string{allowLabels, "deny a: attr.key == 'a' || attr.key == 'b' && int(attr.value) != int(attr.value)", "deny b: attr.key == 'a'"}, "b"},
		"no deny that a value meets":                  {[]string{"value v: node.labels[?'secret']", "deny busy: attr.key == 'secret' && ns.name == 'a'"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			set := setOfLines(t, one(test.lines...))
			redundant, unknown := NewProver(set).Redundant(set.Rules()[1:])
			var names []string
			for _, rule := range redundant {
				names = append(names, rule.Name)
			}
			if got := strings.Join(names, " "); got != test.want || len(unknown) > 0 {
				t.Errorf("got %q and the unknown %v, want %q", got, unknown, test.want)
			}
		})
	}
}
