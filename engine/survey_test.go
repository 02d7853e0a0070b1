package engine

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
)

// sighting is all that is seen of one attribute across some nodes.
type sighting struct {
	TextOnNode  map[int]string
	Rules       map[RuleRef]bool
	DerivedFrom map[Attribute]bool
}

type sightings map[Attribute]*sighting

func (s sightings) add(a Attribute, node int, text string, rules []RuleRef, inputs []Attribute) {
	if s[a] == nil {
		s[a] = &sighting{TextOnNode: map[int]string{}, Rules: map[RuleRef]bool{}, DerivedFrom: map[Attribute]bool{}}
	}
	s[a].TextOnNode[node] = text
	for _, rule := range rules {
		s[a].Rules[rule] = true
	}
	for _, input := range inputs {
		s[a].DerivedFrom[input] = true
	}
}

func sightingsOf(view *View) sightings {
	seen := sightings{}
	for _, exposure := range view.Exposures {
		for node := range exposure.Nodes.All() {
			seen.add(exposure.Attribute, node, exposure.Value(node), exposure.Rules, exposure.DerivedFrom)
		}
	}
	return seen
}

func rulesOf(outcome Outcome) []RuleRef {
	var rules []RuleRef
	for _, cause := range outcome.Causes {
		rules = append(rules, cause.Rule)
	}
	return rules
}

// checkViewHasOutcome fails unless the view reports the outcome's faults, and agrees on whether it is denied.
func checkViewHasOutcome(t *rapid.T, view *View, node int, outcome Outcome) {
	isOfNode := outcome.Attribute.Source() != attribute.SourceValue
	if isOfNode && view.Denied[outcome.Attribute].Has(node) != (outcome.Reason == Denied) {
		t.Fatalf("the survey and %s disagree on whether %s is denied", outcome.Reason, outcome.Attribute)
	}
	if outcome.Reason != Error && outcome.Reason != Conflict {
		return
	}
	for _, cause := range outcome.Causes {
		// A node's own text that cannot be delivered is no fault of a rule.
		if isOfNode && errors.Is(cause.Err, attribute.ErrNotText) {
			continue
		}
		isReported := slices.ContainsFunc(view.Faults, func(fault Fault) bool {
			return fault.Reason == outcome.Reason && slices.ContainsFunc(fault.Causes, func(c Cause) bool { return c.Rule == cause.Rule })
		})
		if !isReported {
			t.Fatalf("no fault for %s: %+v", outcome.Attribute, cause)
		}
	}
}

// drawPolicies draws the policies' names too, so that some sets have two of one name.
func drawPolicies(t *rapid.T) []*Policy {
	var policies []*Policy
	for _, s := range drawSpecs(t) {
		policies = append(policies, mustCompile(t, rapid.SampledFrom([]string{"p0", "p1", "p2"}).Draw(t, "name"), s))
	}
	return policies
}

// drawSet returns some policies, which may be within a baseline that shares a few of them.
func drawSet(t *rapid.T) *PolicySet {
	stored := drawPolicies(t)
	if rapid.Bool().Draw(t, "has a baseline") {
		shared := stored[:rapid.IntRange(0, len(stored)).Draw(t, "shared")]
		return NewPolicySet(stored...).Within(NewPolicySet(append(drawPolicies(t), shared...)...))
	}
	return NewPolicySet(stored...)
}

func drawNodes(t *rapid.T) []*Node {
	var nodes []*Node
	for i, node := range rapid.SliceOfN(rapid.Custom(drawNode), 1, 8).Draw(t, "nodes") {
		node.Name = fmt.Sprint("n", i)
		nodes = append(nodes, NewNode(node))
	}
	return nodes
}

var byMessage = cmp.Comparer(func(a, b error) bool { return fmt.Sprint(a) == fmt.Sprint(b) })

func TestSurveyAgreesWithPlainEvaluation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set := drawSet(t)
		nodes := drawNodes(t)
		request := ReadRequest(Wire(drawPod(t)).Pod)
		survey := set.Survey(nodes)

		var decisive []RuleRef
		for _, ns := range rapid.SliceOfN(rapid.Custom(drawNamespace), 1, 5).Draw(t, "namespaces") {
			decisive = append(decisive, checkView(t, survey.View(ns), set, ns, nodes)...)
			unready := survey.Unready(ns, request)
			deliverTo := survey.Deliveries(ns, request)
			for i, node := range nodes {
				delivery := request.Deliver(set.Decide(ns, node))
				if !cmp.Equal(delivery, *deliverTo(i), byMessage) {
					t.Fatalf("node %d: %s", i, cmp.Diff(delivery, *deliverTo(i), byMessage))
				}
				if request.Active && delivery.Ready == unready.Has(i) {
					t.Fatalf("node %d: unready is %t", i, unready.Has(i))
				}
			}
		}
		for _, rule := range survey.Unused() {
			if slices.Contains(decisive, rule) {
				t.Fatalf("%s decided something, yet is called unused", rule)
			}
		}
	})
}

// A survey evaluates such a rule on only one of the texts of each length that hold nothing it looks for.
func TestSurveyAgreesOnRulesThatSearchTheText(t *testing.T) {
	texts := []string{"a", "b", "c", "1", "-", "ab", "ba", "cc", "dd", "c1", "", "22", "-c"}
	var nodes []*Node
	for i, text := range texts {
		meta := metav1.ObjectMeta{Name: fmt.Sprint("n", i), Annotations: pairs{"x": text}}
		nodes = append(nodes, NewNode(&corev1.Node{ObjectMeta: meta}))
	}
	for _, condition := range []string{
		"attr.value.contains(ns.name)", "!attr.value.startsWith(ns.labels.team)", "attr.value.endsWith(ns.labels['team']) || attr.value == 'dd'",
		"ns.labels[?'team'].orValue('-') != attr.value", "attr.value.contains(ns.labels[?'team'].orValue(''))",
		// These also use the text in some other way.
		"ns.name.contains(attr.value)", "'ab'.endsWith(attr.value)", "attr.value == 'a' || attr.value > 'cd'", "attr.value == ns.name + 'b'",
		"attr.value == 'a' || cel.bind(v, attr, v.value > 'cd')", "attr.value == 'a' || dyn(attr).value == 'dd'",
		"attr.value.matches('[cd]d')", "attr.value == ns.labels[?'team'].orValue(ns.name)", "['dd'].exists(v, attr.value == v)",
	} {
		set := NewPolicySet(mustCompile(t, "p", spec("allow: "+condition)))
		survey := set.Survey(nodes)
		for _, ns := range []*Namespace{namespace("a", pairs{"team": "1"}), namespace("b", nil)} {
			exposure := survey.View(ns).Exposure("annotation/x")
			for i, node := range nodes {
				got := exposure != nil && exposure.Nodes.Has(i)
				if want := set.Decide(ns, node).Outcome("annotation/x").Visible; got != want {
					t.Errorf("%s, for %q: visible is %t, want %t", condition, texts[i], got, want)
				}
			}
		}
	}
}

// A survey decides once for the values that are written alike, and asks some denies only afterwards.
func TestSurveyTellsApartValuesThatAreWrittenAlike(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		definition := rapid.SampledFrom([]string{"node.labels[?'x']", "node.labels.x", "size(node.labels)", "ns.name + node.labels[?'y'].orValue('')"})
		deny := rapid.SampledFrom([]string{
			"attr.name == 'value/b'", "attr.key == 'c' && 'y' in node.labels", "attr.value == ns.labels.team", "attr.value.contains(ns.name)",
			"attr.key == 'b' && attr.value == '1'", "'hidden' in node.labels", "node.labels.hidden == '1'", "attr.name == 'label/x' && attr.value == '2'",
		})
		var lines []string
		for _, name := range []string{"a", "b", "c"} {
			lines = append(lines, fmt.Sprintf("value %s: %s", name, definition.Draw(t, "definition")))
		}
		for _, condition := range rapid.SliceOfN(deny, 0, 2).Draw(t, "denies") {
			lines = append(lines, "deny: "+condition)
		}
		set, nodes := setOf(t, spec(lines...)), drawNodes(t)
		survey := set.Survey(nodes)
		for _, ns := range rapid.SliceOfN(rapid.Custom(drawNamespace), 1, 3).Draw(t, "namespaces") {
			checkView(t, survey.View(ns), set, ns, nodes)
		}
	})
}

// checkView holds a view to the decision on each node, and returns the rules that decided something.
func checkView(t *rapid.T, view *View, set *PolicySet, ns *Namespace, nodes []*Node) (decisive []RuleRef) {
	want := sightings{}
	for i, node := range nodes {
		for _, outcome := range set.Decide(ns, node).Outcomes() {
			checkViewHasOutcome(t, view, i, outcome)
			if outcome.Visible {
				want.add(outcome.Attribute, i, outcome.Value, rulesOf(outcome), outcome.DerivedFrom)
			}
			if outcome.Visible || outcome.Reason == Denied {
				decisive = append(decisive, rulesOf(outcome)...)
			}
		}
	}
	if diff := cmp.Diff(want, sightingsOf(view)); diff != "" {
		t.Fatal(diff)
	}
	return decisive
}

func TestTwoPoliciesOfOneNameBothCount(t *testing.T) {
	set := NewPolicySet(
		mustCompile(t, "p", spec("allow a: attr.key == 'zone'", "value x: 1", "deny d: attr.key == 'none'")),
		mustCompile(t, "p", spec("allow a: attr.key in ['type', 'secret']", "value y: 2", "deny d: attr.value == node.labels.secret")),
	)
	got := pairs{}
	for _, exposure := range set.Survey([]*Node{sampleNode()}).View(namespace("ns", nil)).Exposures {
		got[string(exposure.Attribute)] = exposure.Value(0)
	}
	if diff := cmp.Diff(pairs{"label/type": "m7.large", "label/zone": "a", "value/x": "1", "value/y": "2"}, got); diff != "" {
		t.Error(diff)
	}
	if reads := set.Reads(RuleRef{Policy: "p", Kind: KindDeny, Name: "d"}); !reads.Covers("label/secret") {
		t.Errorf("the second policy's deny reads label/secret, but p/d reads %+v", reads)
	}
}
