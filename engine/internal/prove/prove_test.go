package prove

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/fixture"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// summarize gives one line for each counterexample and doubt, and none for a claim that is proved.
func summarize(claim results.Claim) []string {
	var lines []string
	for _, c := range claim.Counterexamples {
		lines = append(lines, fmt.Sprintf("%s: %s", c.Rule, c.Sentence))
	}
	for _, d := range claim.Doubts {
		lines = append(lines, fmt.Sprintf("%s: unknown at %d: %s", d.Rule, d.Offset, d.Excerpt))
	}
	return lines
}

// policies splits policies that are separated by a line of "--".
func policies(text string) []string { return strings.Split(text, "\n--\n") }

const (
	anyNamespace = "a namespace with no labels"
	bareNode     = "a node with no labels"
)

func TestNoNewExposure(t *testing.T) {
	const allowNote = "allow note: attr.name == 'annotation/n'\n"
	for _, test := range []struct {
		name, before, after string
		want                []string
	}{
		{
			name:   "a match opens to namespaces that do not exist yet",
			before: "match: ns.name == 'kafka'\nvalue rack: node.labels[?'r']",
			after:  "match: ns.name == 'kafka' || ns.name.startsWith('pr-')\nvalue rack: node.labels[?'r']",
			want:   []string{"p0/rack: a namespace named pr-a would now see value/rack on a node with the label r"},
		},
		{
			name:   "an allow opens from a team's pool to all nodes",
			before: "allow a: attr.name == 'capacity/cpu' && node.labels[?'pool'].orValue('') == ns.labels[?'team'].orValue('-')",
			after:  "allow a: attr.name == 'capacity/cpu'",
			want:   []string{"p0/a: " + anyNamespace + " would now see capacity/cpu on a node with the capacity cpu"},
		},
		{
			name:   "a value gives other text",
			before: "value size: node.labels[?'t'].optMap(t, t.endsWith('xlarge') ? 'big' : 'small')",
			after:  "value size: node.labels[?'t']",
			want:   []string{"p0/size: " + anyNamespace + ` would now see value/size as "a", and not "small", on a node with the label t=a`},
		},
		{
			name:   "each rule that widens has its own counterexample, and one that is only rewritten has none",
			before: "allow a: attr.name == 'label/a'\nallow b: attr.name == 'label/b'\ndeny d: attr.key == 'b'",
			after:  "allow a: attr.name in ['label/a', 'label/c']\nallow b: attr.source == 'label' && attr.key == 'b'",
			want: []string{
				"p0/a: " + anyNamespace + " would now see label/c on a node with the label c",
				"p0/d: " + anyNamespace + " would now see label/b on a node with the label b",
			},
		},
		{
			name:   "a deny that failed withheld",
			before: allowNote + "deny d: ns.labels['t'] == 'x'",
			after:  allowNote + "deny d: ns.labels[?'t'].orValue('') == 'x'",
			want:   []string{"p0/d: " + anyNamespace + " would now see annotation/n on a node with the annotation n"},
		},
		{
			name:   "a match that failed let its deny withhold",
			before: allowNote + "--\nmatch: ns.labels['t'] == 'x'\ndeny d: true",
			after:  allowNote + "--\nmatch: ns.labels[?'t'].orValue('') == 'x'\ndeny d: true",
			want:   []string{"p1/d: " + anyNamespace + " would now see annotation/n on a node with the annotation n"},
		},
		{
			name:   "swapped operands skip the look-up of a denied key",
			before: "deny d: attr.name == 'label/s'\nvalue v: 's' in node.labels || 'a' in node.labels",
			after:  "deny d: attr.name == 'label/s'\nvalue v: 'a' in node.labels || 's' in node.labels",
			want:   []string{"p0/v: " + anyNamespace + " would now see value/v on a node with the label a"},
		},
		{
			name:   "a variable that is never used looks nothing up",
			before: "deny d: attr.name == 'label/s'\nvalue v: node.labels[?'s'].hasValue() ? 'x' : 'x'",
			after:  "deny d: attr.name == 'label/s'\nvalue v: cel.bind(s, node.labels[?'s'], 'x')",
			want:   []string{"p0/v: " + anyNamespace + " would now see value/v on " + bareNode},
		},
		{
			name:   "deleting one of two conflicting values exposes the other",
			before: "value v: 'a'\n--\nvalue v: 'b'",
			after:  "value v: 'a'",
			want:   []string{"p1/v: " + anyNamespace + " would now see value/v on " + bareNode},
		},
		{
			name:   "a whole map changes when a deny goes",
			before: "value n: size(node.labels)\ndeny d: attr.name == 'label/s'",
			after:  "value n: size(node.labels)",
			want:   []string{"p0/d: " + anyNamespace + ` would now see value/n as "1", and not "0", on a node with the label s=a`},
		},
		{
			name:   "a whole map changes when a deny comes",
			before: "value n: size(node.labels)",
			after:  "value n: size(node.labels)\ndeny d: attr.name == 'label/s'",
			want:   []string{"p0/d: " + anyNamespace + ` would now see value/n as "0", and not "1", on a node with the label s=a`},
		},
		{
			name:   "to name a map reads none of its keys, so a deny that fails on another key withheld nothing",
			before: "value v: cel.bind(m, node.labels, m[?'a'])\ndeny d: attr.name == 'label/b' && int(attr.value) > 0",
			after:  "value v: cel.bind(m, node.labels, m[?'a'])",
		},
		{
			name:   "a dot does not match a line break",
			before: allowNote + "deny d: attr.value.contains('x')",
			after:  allowNote + "deny d: attr.value.matches('^.*x.*$')",
			want:   []string{"p0/d: " + anyNamespace + ` would now see annotation/n on a node with the annotation n="x\n"`},
		},
		{
			name:   "lowerAscii does not fold the Kelvin sign, which an annotation's key may hold",
			before: "allow a: attr.source == 'annotation'\ndeny d: attr.key.matches('(?i)token')",
			after:  "allow a: attr.source == 'annotation'\ndeny d: attr.key.lowerAscii().contains('token')",
			want:   []string{"p0/d: " + anyNamespace + ` would now see "annotation/to\u212aen" on a node with the annotation "to\u212aen"`},
		},
		{
			name:   "but a label's key may not",
			before: "allow a: attr.source == 'label'\ndeny d: attr.key.matches('(?i)token')",
			after:  "allow a: attr.source == 'label'\ndeny d: attr.key.lowerAscii().contains('token')",
		},
		{
			name:   "a deny is asked about a key that no node can have",
			before: "value v: node.labels[?'a b'].orValue('x')\ndeny d: attr.source == 'label' && attr.key.contains(' ')",
			after:  "value v: node.labels[?'a b'].orValue('x')\ndeny d: false",
			want:   []string{"p0/d: " + anyNamespace + " would now see value/v on " + bareNode},
		},
		{
			name:   "a deny is asked about a value's text",
			before: "value v: node.labels[?'a']\ndeny d: attr.value == 'x'",
			after:  "value v: node.labels[?'a']\ndeny d: attr.value == 'x' && attr.source != 'label'",
		},
		{
			name:   "attr.value is the node's own entry",
			before: "allow a: attr.name == 'label/a' && attr.value == 'x'",
			after:  "allow a: attr.name == 'label/a' && node.labels['a'] == 'x'",
		},
		{
			name:   "a namespace's name is also a label",
			before: "match: ns.name == 'a'\nallow a: true",
			after:  "match: ns.labels['kubernetes.io/metadata.name'] == 'a'\nallow a: true",
		},
		{
			name:   "a rule that is not followed is narrowed",
			before: "allow a: cidr('10.0.0.0/8').containsIP(attr.value)",
			after:  "match: ns.name != 'x'\nallow a: attr.source == 'address' && cidr('10.0.0.0/8').containsIP(attr.value)",
		},
		{
			name:   "a limit on a quantity is raised",
			before: "allow a: quantity(node.capacity.memory).isGreaterThan(quantity('8Gi'))",
			after:  "allow a: quantity(node.capacity.memory).compareTo(quantity('16Gi')) >= 0",
		},
		{
			name:   "a limit on a quantity is lowered",
			before: "value big: quantity(node.capacity.memory).isGreaterThan(quantity('8Gi')) ? optional.of('y') : optional.none()",
			after:  "value big: quantity(node.capacity.memory).isGreaterThan(quantity('7Gi')) ? optional.of('y') : optional.none()",
			want:   []string{"p0/big: " + anyNamespace + " would now see value/big on a node with the capacity memory=8Gi"},
		},
		{
			name:   "the body of a loop is narrowed",
			before: "allow a: node.addresses.ExternalIP.exists(a, a.startsWith('10.'))",
			after:  "allow a: node.addresses.ExternalIP.exists(b, b.startsWith('10.1.'))",
		},
		{
			name:   "a rule that does not compile gave nothing",
			before: "value v: nod.name",
			after:  "value v: node.name",
			want:   []string{"p0/v: " + anyNamespace + " would now see value/v on " + bareNode},
		},
		{
			name:   "an unknown names the part that was not followed",
			before: "value v: node.labels[?'a']",
			after:  "value v: node.labels[?'a'].optMap(a, ('' + a).substring(101))",
			want:   []string{"p0/v: unknown at 28: ('' + a).substring(101)"},
		},
		{
			name:   "a pattern with a million states is given up",
			before: allowNote + "deny d: attr.value.matches('a.{20}$')",
			after:  allowNote + "deny d: attr.value.matches('a.{10}.{10}$')",
			want:   []string{"p0/d: unknown at 0: attr.value.matches('a.{10}.{10}$')"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			claim := New(setOf(policies(test.after)...)).NoNewExposure(setOf(policies(test.before)...))
			got := summarize(claim)
			slices.Sort(got)
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("%s (-want +got):\n%s", claim.Verdict(), diff)
			}
		})
	}
}

func TestGuaranteeLeavesOutWhatAConditionGivesAway(t *testing.T) {
	set := setOf("allow: attr.name == 'label/a' && node.labels[?'secret'].orValue('') == 'x'")
	if got := New(set).Guarantees(setOf("deny: attr.name == 'label/secret'"))[0].Verdict(); got != results.Proved {
		t.Errorf("the secret is never shown, but the guarantee is %s", got)
	}
}

func TestGuarantees(t *testing.T) {
	set := setOf("match: ns.name == 'ops'\nallow all: attr.source == 'spec'\nvalue id: node.spec[?'providerID']\nvalue count: size(node.taints)")
	guarantees := setOf(
		"deny id: attr.name == 'spec/providerID'\ndeny boot: attr.name == 'info/bootID'\ndeny taint: attr.name == 'taint/t'",
		"match: ns.name != 'ops'\ndeny others: true")
	got := map[string][]string{}
	for _, claim := range New(set).Guarantees(guarantees) {
		got[claim.Name] = summarize(claim)
	}
	want := map[string][]string{
		"p0/id": {
			"p0/all: a namespace named ops sees spec/providerID on a node with the field providerID",
			"p0/id: a namespace named ops sees value/id on a node with the field providerID",
		},
		"p0/boot":   nil,
		"p0/taint":  {`p0/count: a namespace named ops sees value/count as "1" on a node with the taint t, and with the deny would see "0"`},
		"p1/others": nil,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWarnings(t *testing.T) {
	for text, want := range map[string][]string{
		"match: 't' in ns.labels && ns.labels.t == 'a'\nvalue v: node.addresses[?'ExternalIP'].orValue([]).filter(a, isIP(a) && ip(a).family() == 4)[?0]": nil,
		"match: ns.labels.t == 'a'\nallow a: true":             {"can-fail: p0/match fails for " + anyNamespace + " (no such key: t)"},
		"match: 't' in ns.labels\nallow a: ns.labels.t == 'a'": nil,
		"value v: node.labels[?'n'].optMap(n, int(n))": {
			"can-fail: p0/v fails for " + anyNamespace + " on a node with the label n=a (type conversion error from 'string' to 'int')",
		},
		"value v: 'x'\ndeny d: attr.source == 'value' && int(attr.value) > 1": {
			"can-fail: p0/d fails for " + anyNamespace + " on " + bareNode + ", when asked about value/v (type conversion error from 'string' to 'int')",
			"dead-rule: p0/v can never show anything: a deny or another definition withholds all that it gives",
		},
		"match: ns.name == 'a'\nvalue v: 'x'\n--\nmatch: ns.name == 'b'\nvalue v: 'y'": nil,
		"match: ns.name == 'a'\nvalue v: 'x'\n--\nvalue v: node.labels[?'v']": {
			"can-conflict: p0/v and p1/v disagree for a namespace named a on a node with the label v, which withholds value/v",
		},
		"match: ns.name == 'Kafka'\nvalue v: 'x'": {"dead-rule: p0/v can never show anything: no namespace meets its policy's match"},
		"allow a: attr.name == 'label/a/b/c'":     {"dead-rule: p0/a can never show anything: it is true for no attribute that a node can have"},
		"value v: node.labels[?'a b']":            {"dead-rule: p0/v can never show anything: it never gives a result"},
		"allow a: attr.name == 'label/a'\ndeny d: attr.source == 'label'": {
			"dead-rule: p0/a can never show anything: a deny withholds all that it allows",
		},
		"value v: node.name.substring(size(node.name) / 2)": {"can-fail: unknown at node.name.substring(size(node.name) / 2)"},
	} {
		var got []string
		for _, warning := range New(setOf(policies(text)...)).Warnings() {
			if warning.Doubt != nil {
				warning.Sentence = "unknown at " + warning.Doubt.Excerpt
			}
			got = append(got, fmt.Sprintf("%s: %s", warning.Kind, warning.Sentence))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s\n(-want +got):\n%s", text, diff)
		}
	}
}

func TestShownEverywhere(t *testing.T) {
	set := setOf(
		"allow: attr.source == 'label'\nvalue ip: node.addresses.InternalIP.filter(a, ip(a).family() == 4)[0]\nvalue team: ns.labels[?'t']",
		"match: ns.labels[?'tier'] == optional.of('low')\ndeny: attr.name == 'label/type'",
		"match: ns.name == 'example'\nallow: true")
	asked := []attribute.Attribute{"label/zone", "label/type", "label/absent", "capacity/cpu", "value/ip", "value/team", "*"}
	got := ShownEverywhere(set, new(attribute.NewNode(fixture.SampleNode())), asked)
	if diff := cmp.Diff([]attribute.Attribute{"label/zone", "value/ip"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
