package engine

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
)

const failingMatch = "match: ns.labels['team'] == 'a'"

// redelivered returns the outcome for a pod that has the text "old" for a, both
// by name and as a member of *. It fails the test unless the two agree.
func redelivered(t fataler, d *Decision, a Attribute, finished bool) Outcome {
	t.Helper()
	has := Holding{Finished: finished, Annotations: pairs{a.AnnotationKey(): "old", All.AnnotationKey(): fmt.Sprintf(`{%q: "old"}`, a)}}
	byName := Request{Asks: []Ask{{Attribute: a}}}.Redeliver(d, has).Outcomes[0]
	all := Request{Asks: []Ask{{Attribute: All}}}.Redeliver(d, has).Outcomes[0]
	wantKept := byName.Visible && byName.Value != d.Outcome(a).Value
	if byName.Kept != wantKept {
		t.Fatalf("%s is %s, and Kept is %t", a, brief(byName), byName.Kept)
	}
	var members pairs
	if all.Visible && json.Unmarshal([]byte(all.Value), &members) == nil {
		if text, isMember := members[string(a)]; isMember != byName.Visible || text != byName.Value {
			t.Fatalf("%s is %s by name, but * is %.200s", a, brief(byName), all.Value)
		}
	}
	return byName
}

func TestWhatAPodKeepsWhenThePoliciesGiveNoAnswer(t *testing.T) {
	const readsSecret, failingDeny = "value x: node.labels[?'secret']", "deny: " + fails
	for name, test := range map[string]struct {
		policies  [][]string
		attribute Attribute
		want      string
	}{
		"a value whose match fails is kept":               {[][]string{{failingMatch, readsSecret}}, "value/x", "=old"},
		"a deny of something else leaves it":              {[][]string{{failingMatch, readsSecret}, {"deny: attr.key == 'zone'"}}, "value/x", "=old"},
		"a deny of its input takes it":                    {[][]string{{failingMatch, readsSecret}, {denySecret}}, "value/x", "Denied"},
		"a deny of the text that the pod has takes it":    {[][]string{{failingMatch, readsSecret}, {"deny: attr.value == 'old'"}}, "value/x", "Denied"},
		"a deny of an input after the failure takes it":   {[][]string{{"value x: " + fails + " ? node.labels.secret : ''", denySecret}}, "value/x", "Denied"},
		"a deny of an input that the node lost takes it":  {[][]string{{"value x: " + fails + " ? node.labels.lost : ''", "deny: attr.key == 'lost'"}}, "value/x", "Denied"},
		"a deny of any key takes a computed look-up":      {[][]string{{"value x: node.labels[ns.labels['team']]", denySecret}}, "value/x", "Denied"},
		"a deny of another source leaves such a look-up":  {[][]string{{"value x: node.annotations[ns.labels['team']]", denySecret}}, "value/x", "=old"},
		"a conflict does not shelter a denied text":       {[][]string{{"value x: 1"}, {"value x: 2", "deny: attr.value == 'old'"}}, "value/x", "Denied"},
		"a value that would be none either way goes":      {[][]string{{failingMatch, "value x: node.labels[?'none']"}}, "value/x", "Error"},
		"a value that nothing defines goes":               {[][]string{{failingMatch, "deny: true"}}, "value/x", "Error"},
		"a failing deny keeps a value":                    {[][]string{{readsSecret, failingDeny}}, "value/x", "=old"},
		"a failing deny keeps no value that is none":      {[][]string{{"value x: node.labels[?'none']", failingDeny}}, "value/x", "Error"},
		"a failing deny keeps what is allowed":            {[][]string{{"allow: true", failingDeny}}, "label/zone", "=old"},
		"a failing allow keeps it":                        {[][]string{{"allow: " + fails}}, "label/zone", "=old"},
		"an allow whose match fails keeps it":             {[][]string{{failingMatch, "allow: true"}}, "label/zone", "=old"},
		"a failing deny keeps nothing that is not":        {[][]string{{"allow: false", failingDeny}}, "label/zone", "Error"},
		"a failing deny keeps nothing that the node lost": {[][]string{{"allow: true", failingDeny}}, "label/none", "Error"},
		"an allow of only the new text keeps no old text": {[][]string{{"allow: attr.value == 'a'", failingDeny}}, "label/zone", "Error"},
	} {
		var specs []PolicySpec
		for _, lines := range test.policies {
			specs = append(specs, spec(lines...))
		}
		d := setOf(t, specs...).Decide(namespace("ns", nil), sampleNode())
		if got := brief(redelivered(t, d, test.attribute, false)); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestADeniedInputIsDeniedThoughTheMatchFails(t *testing.T) {
	d := setOf(t, spec(failingMatch, "value x: node.labels.secret"), spec(denySecret)).Decide(namespace("ns", nil), sampleNode())
	if o := d.Outcome("value/x"); o.Reason != Denied || o.Causes[0].Input != "label/secret" {
		t.Errorf("got %+v", o)
	}
}

func TestAValueThatDoesNotCompileMayHaveReadAnything(t *testing.T) {
	for deny, want := range map[string]string{"deny: false": "=old", denySecret: "Denied"} {
		broken, _ := compileSpec("broken", spec("value x: node.", deny))
		d := NewPolicySet(broken).Decide(namespace("ns", nil), sampleNode())
		if got := brief(redelivered(t, d, "value/x", false)); got != want {
			t.Errorf("%s: got %s, want %s", deny, got, want)
		}
	}
}

func TestAFinishedPodLosesOldTextThatIsNoLongerAllowed(t *testing.T) {
	for rule, want := range map[string]string{"allow: true": "=old", "allow: attr.value == 'a'": "NotAllowed", "deny: attr.value == 'old'": "Denied"} {
		d := setOf(t, spec("allow: attr.value == 'a'", rule)).Decide(namespace("ns", nil), sampleNode())
		if got := brief(redelivered(t, d, "label/zone", true)); got != want {
			t.Errorf("%s: got %s, want %s", rule, got, want)
		}
	}
}

func TestWhatAPodKeepsOnceItsNodeIsGone(t *testing.T) {
	set := setOf(t, spec("allow: attr.key in ['zone', 'secret']", denySecret, "value x: node.labels[?'zone']", "value y: node.labels[?'secret']", "value z: 1"))
	d := set.Decide(namespace("ns", nil), nil)
	for a, want := range map[Attribute]string{
		"label/zone": "=old", "label/secret": "Denied", "label/type": "Error", "value/x": "=old", "value/y": "Denied", "value/z": "=old", "value/none": "Error",
	} {
		if got := brief(redelivered(t, d, a, false)); got != want {
			t.Errorf("%s: got %s, want %s", a, got, want)
		}
		if d.Outcome(a).Visible || d.Outcome(All).Visible {
			t.Errorf("%s or * is visible on no node", a)
		}
	}
}

// queryOn evaluates one expression with no policy in the way.
func queryOn(text string, ns *Namespace, node *Node, a Attribute, value string) (result string, present bool, err error) {
	query, _ := expr.CompileQuery(text)
	return query.Text(expr.Input{Namespace: &ns.inner, Node: &node.inner, Attribute: a, AttributeText: value})
}

// The test reads the policies' text by itself, one expression at a time, and so
// shares none of the code that combines rules.
func TestAPodKeepsOnlyWhatCouldBeAllowedAndIsNotDenied(t *testing.T) {
	kept := 0
	rapid.Check(t, func(t *rapid.T) {
		specs := drawSpecs(t)
		ns := drawNamespace(t)
		node := NewNode(drawNode(t))
		// The test is about rules that fail, so most cases get one.
		specs = append(specs, rapid.SampledFrom([]PolicySpec{
			spec("deny: " + fails), spec(failingMatch, "deny: true"), spec("allow: " + fails), spec("deny: attr.value == 'old'"),
			spec("value u: " + fails + " ? node.labels.x : ''"),
		}).Draw(t, "extra policy"))
		d := setOf(t, specs...).Decide(ns, node)
		finished := rapid.Bool().Draw(t, "finished")

		// evaluate gives "true", "false", or "" for a failure.
		evaluate := func(text string, a Attribute, value string) string {
			result, _, _ := queryOn(text, ns, node, a, value)
			return result
		}
		for _, name := range someAttributes[:len(someAttributes)-1] {
			a := Attribute(name)
			if redelivered(t, d, a, finished).Value != "old" {
				continue
			}
			kept++
			current, present := node.Get(a)
			covered := [][2]string{{name, "old"}, {name, current}}
			if a.Source() == attribute.SourceValue {
				covered = covered[:1]
			}
			couldBeAllowed := false
			for _, s := range specs {
				if evaluate(s.Match, "", "") == "false" {
					continue
				}
				for _, allow := range s.Allow {
					if present && evaluate(allow.Expression, a, "old") != "false" {
						couldBeAllowed = true
					}
				}
				for _, value := range s.Values {
					if "value/"+value.Name != name {
						continue
					}
					_, gives, err := queryOn(value.Expression, ns, node, "", "")
					if gives || err != nil {
						couldBeAllowed = true
					}
					covered = append(covered, inputsNamedIn(value.Expression, node)...)
				}
			}
			if !couldBeAllowed {
				t.Fatalf("%s is kept, though nothing could allow it", a)
			}
			for _, s := range specs {
				for _, deny := range s.Deny {
					isTrue := func(input [2]string) bool { return evaluate(deny.Expression, Attribute(input[0]), input[1]) == "true" }
					if evaluate(s.Match, "", "") == "true" && slices.ContainsFunc(covered, isTrue) {
						t.Fatalf("%s is kept, though %q covers it", a, deny.Expression)
					}
				}
			}
		}
	})
	if kept < 100 {
		t.Errorf("only %d texts were kept, which is too few to show anything", kept)
	}
}

// inputsNamedIn returns the attributes that one of someValues looks up by a constant key, with their text.
func inputsNamedIn(expression string, node *Node) (inputs [][2]string) {
	for _, source := range []string{attribute.SourceLabel, attribute.SourceAnnotation} {
		for _, key := range []string{"x", "y", "hidden"} {
			for _, form := range []string{"node.%ss['%s']", "node.%ss[?'%s']", "node.%ss.%s"} {
				if strings.Contains(expression, fmt.Sprintf(form, source, key)) {
					text, _ := node.Get(attribute.New(source, key))
					inputs = append(inputs, [2]string{source + "/" + key, text})
				}
			}
		}
	}
	return inputs
}
