package prove

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodeinfo.dev/nodeinfo/engine/results"
)

const (
	showsZone   = "allow zone: attr.name == 'label/zone'"
	showsRegion = "value region: node.labels[?'region']\n"
	secret      = "node.labels[?'secret'].orValue('')"
)

func TestAChangeThatTestsWhatIsHiddenGivesItAway(t *testing.T) {
	// Each case is an edit for [sidesOf], and then the rules to blame with what they give away.
	for name, test := range map[string][]string{
		"a deny tries prefixes": {
			showsRegion + "deny d: «false|attr.name == 'value/region' && 'q' in ns.annotations && " +
				"node.spec[?'providerID'].orValue('').startsWith(ns.annotations['q'])»", "p0/d [spec/providerID]",
		},
		"a deny runs out of cost on cue": {
			showsZone + "\ndeny d: «false|" + secret + " == 'x' && lists.range(60000) == []»", "p0/d [label/secret]",
		},
		"a deny fails on some texts":   {showsZone + "\ndeny d: «false|int(node.labels[?'secret'].orValue('1')) < 0»", "p0/d [label/secret]"},
		"a deny runs out of cost":      {showsZone + "\ndeny d: «false|node.annotations[?'secret'].orValue('').matches('a{99}') && false»", "p0/d [annotation/secret]"},
		"an allow is narrowed":         {showsZone + "«| && " + secret + " == 'x'»", "p0/zone [label/secret]"},
		"a value gives none":           {"value v: «optional.of('a')|" + secret + " == 'x' ? optional.none() : optional.of('a')»", "p0/v [label/secret]"},
		"a value fails":                {"value v: «'a'|{'x': 'a'}[node.labels.secret]»", "p0/v [label/secret]"},
		"a value conflicts":            {"value v: 'a'\n--\nvalue «w: optional.none()|v: node.labels[?'secret']»", "p1/v [label/secret]"},
		"a value loses its fallback":   {"value v: node.labels[?'a']«.or(node.labels[?'b'])|»", "p0/v [label/a]"},
		"a deny reads a value's input": {"value v: 'secret' in node.labels\ndeny d: «false|attr.value.startsWith('x')»", "p0/d [label/secret]"},
		"a test is changed":            {showsZone + "\ndeny d: " + secret + "« == 'x'|.startsWith('x')»", "p0/d [label/secret]"},
		"a deny's match is widened":    {showsZone + "\n--\nmatch: «ns.name == 'a'|true»\ndeny d: " + secret + " == 'x'", "p1/d [label/secret]"},
		"a deny loops over a map":      {showsZone + "\ndeny d: «false|node.taints.exists(k, k == 'gpu')»", "p0/d [taint/gpu]"},
		"a loop hides the look-up":     {showsZone + "\ndeny d: «false|ns.labels.exists(k, k == 'a' && " + secret + " == 'x')»", "p0/d [label/secret]"},
		"a deny counts a map":          {showsZone + "\ndeny d: «false|size(node.taints) > 0»", "p0/d [taint/c]"},
		"the key is computed":          {showsZone + "\ndeny d: «false|ns.labels.k in node.annotations»", "p0/d [annotation/a]"},
		"the key is the attribute's":   {showsZone + "\ndeny d: «false|attr.key in node.annotations»", "p0/d [annotation/zone]"},
		"an allow stops covering up":   {showsZone + " && " + secret + " == 'x'\nallow all: «attr.name == 'label/zone'|false»", "p0/all [label/secret]"},
		"only part of it was shown":    {showsZone + "«| && " + secret + " == 'x'»\nvalue v: 'secret' in node.labels", "p0/zone [label/secret]"},
		"only others may see it":       {showsZone + "«| && " + secret + " == 'x'»\n--\nmatch: ns.name == 'a'\nallow: true", "p0/zone [label/secret]"},
		"each rule has its own blame": {
			showsZone + "\ndeny a: «false|'a' in node.labels»\ndeny b: «false|'b' in node.labels»\ndeny c: «false|attr.key == 'c'»",
			"p0/a [label/a]", "p0/b [label/b]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := sidesOf(test[0])
			if shown := New(after).showsNoMoreThan(before); shown.Verdict() != results.Proved {
				t.Fatalf("it does not only narrow: %q", summarize(shown))
			}
			claim := New(after).NoNewExposure(before)
			var got []string
			for _, c := range claim.Counterexamples {
				got = append(got, fmt.Sprint(c.Rule, " ", c.Hidden))
			}
			slices.Sort(got)
			if diff := cmp.Diff(test[1:], got); diff != "" || claim.Doubts != nil {
				t.Errorf("(-want +got):\n%s\n%s", diff, strings.Join(summarize(claim), "\n"))
			}
		})
	}
}

func TestAChangeThatTestsWhatIsKnownGivesNothingAway(t *testing.T) {
	const showsLabels = "allow labels: attr.source == 'label'"
	for name, edit := range map[string]string{
		"the node's name":            showsZone + "\ndeny: «false|node.name.startsWith(ns.annotations.q)»",
		"a label that is seen":       showsLabels + "\ndeny: «false|" + secret + ".startsWith(ns.annotations.q)»",
		"a label that a value gives": showsRegion + showsZone + "«| && node.labels[?'region'].orValue('') == 'x'»",
		"a label within a value":     "value v: node.labels[?'r'].optMap(r, 'rack-' + r)\n" + showsZone + "«| && int(node.labels.r) > 3»",
		"what a value answers":       "value gpu: 'gpu' in node.labels\n" + showsZone + "«| && 'gpu' in node.labels»",
		"a label that it alone sees": showsZone + "«| && (ns.name != 'a' ¦¦ " + secret + " == 'x')»\n--\nmatch: ns.name == 'a'\nallow: true",
		"the attribute's own text":   "allow: attr.source == 'capacity'\ndeny: «false|quantity(attr.value).isGreaterThan(quantity('1Gi'))»",
		"a value's own text": "value v: node.labels[?'a'].optMap(a, a + node.labels.b).or(node.labels[?'c'])\n" +
			"deny: «false|attr.source == 'value' && attr.value.substring(1) == 'x'»",
		"an input that is the text":              "value v: node.labels[?'a'].or(node.labels[?'b'])\ndeny: «false|attr.value.contains('x')»",
		"a list that is seen":                    "allow: attr.source == 'address'«| && node.addresses.InternalIP.all(a, isIP(a))»",
		"a map that is seen":                     showsLabels + "\ndeny: «false|size(node.labels) > 3»",
		"the seen keys of a map":                 "allow: attr.name.startsWith('label/a')\ndeny: node.labels.exists(k, k.startsWith('«abc|ab»'))",
		"a loop gains a condition":               showsZone + " && node.labels.exists(k, k.endsWith('/gpu'))«| && ns.labels.t == attr.value»",
		"a limit gains a condition":              showsZone + " && «|node.labels[?'zone'] == optional.of(ns.name) && »quantity(node.capacity.memory).isLessThan(quantity('1Gi'))",
		"a computed key that is seen":            showsLabels + "\ndeny: «false|ns.labels.k in node.labels»",
		"nothing was visible":                    showsZone + "\ndeny: «false|attr.source == 'spec' && " + secret + " == 'x'»",
		"a test is rewritten":                    showsZone + "\ndeny: " + secret + "« == 'x'| in ['x']»",
		"a test moves":                           showsZone + "\ndeny a: «" + secret + " == 'x'|false»\n--\nmatch: ns.name != ''\ndeny b: «false|" + secret + " == 'x'»",
		"a test outlives its allow":              showsZone + " && " + secret + " == 'x'\nallow s: «attr.name == 'label/secret'|false»",
		"a name is denied beside tests":          showsRegion + showsLabels + " && 'pool' in node.annotations\ndeny: «false|attr.key == 'region'»",
		"a name is denied beside a computed key": "value v: ns.annotations.k in node.labels\ndeny: «false|attr.key.matches('password¦secret')»",
		"a match is narrowed":                    "match: «true|ns.name == 'a'»\n" + showsRegion + showsZone + " && " + secret + " == 'x'",
	} {
		before, after := sidesOf(edit)
		if claim := New(after).NoNewExposure(before); claim.Verdict() != results.Proved {
			t.Errorf("%s: %q", name, summarize(claim))
		}
	}
}

// A namespace can bring this rule to the edge of the cost limit by itself, and then read the secret from a few units.
func TestALittleWorkThatDependsOnWhatIsHiddenIsNotProvedHarmless(t *testing.T) {
	const padded = showsZone + " && !ns.annotations.pad.matches('a{99}')"
	for _, more := range []string{
		"(" + secret + " == 'x' && ns.name.matches('a') ¦¦ true)",
		"(" + secret + ".matches('a') ¦¦ true)",
	} {
		before, after := sidesOf(padded + "«| && " + more + "»")
		if New(after).NoNewExposure(before).Verdict() == results.Proved {
			t.Errorf("it is proved that %s gives nothing away", more)
		}
	}
}
