package suggest

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodeinfo.dev/nodeinfo/internal/setlimit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/sample"
)

var fleet = []string{
	sample.Namespace("shop", ""),
	sample.Node("one", "rack: r1, pool: web, serial: zq81x7724k, asset: tag-zq81x7724k", "spec: {providerID: 'metal://machine-1'}"),
	sample.Node("two", "rack: r2, serial: yp70w6613j, asset: tag-yp70w6613j", "spec: {providerID: 'metal://machine-2'}"),
}

func TestRun(t *testing.T) {
	rackOf := func(namespace, expression string, more ...string) string {
		return sample.Policy(namespace, "ns.name == '"+namespace+"'", append(more, sample.Rule("values", "rack", expression))...)
	}
	denies := func(attribute string) string {
		return sample.Policy("guard", "true", sample.Rule("deny", "it", "attr.name == '"+attribute+"'"))
	}
	const rack = "node.labels[?'rack']"
	for name, test := range map[string]struct {
		// asks is what a Deployment in the namespace shop requires, and more is its other annotations.
		asks, more string
		policies   []string
		// rule is the expression that is suggested, and finding is part of the only one. Each is empty for none.
		rule, finding string
		fails         bool
	}{
		"what is not allowed gets an allow": {asks: "label/rack", rule: "attr.name == 'label/rack'"},
		"what is allowed needs nothing": {
			asks: "label/rack", policies: []string{sample.Policy("all", "true", sample.Rule("allow", "all", "true"))},
		},
		"what is sensitive is flagged": {asks: "spec/providerID", rule: "attr.name == 'spec/providerID'", finding: "is sensitive"},
		"what is denied gets none":     {asks: "label/rack", policies: []string{denies("label/rack")}, finding: "by guard/it", fails: true},
		"nor does a copy of it": {
			asks: "label/asset", policies: []string{denies("label/serial")}, finding: "the content of label/serial", fails: true,
		},
		"an optional attribute that is denied only warns": {
			asks: "label/rack", more: "nodeinfo.dev/optional: label/rack", policies: []string{denies("label/rack")}, finding: "(optional)",
		},
		"a node that lacks the attribute is named": {asks: "label/pool", rule: "attr.name == 'label/pool'", finding: "absent on node two", fails: true},
		"unless the affinity keeps the pod off it": {asks: "label/pool", more: `nodeinfo.dev/node-affinity: "true"`, rule: "attr.name == 'label/pool'"},
		"a value is copied from another namespace": {asks: "value/rack", policies: []string{rackOf("a", rack)}, rule: rack, finding: "copied from a/rack"},
		"but not if it has two definitions": {
			asks: "value/rack", policies: []string{rackOf("a", rack), rackOf("b", "'r9'")}, finding: "different definitions", fails: true,
		},
		"nor out from under a deny": {
			asks: "value/rack", policies: []string{rackOf("a", rack, sample.Rule("deny", "web", "'pool' in node.labels"))},
			finding: "would escape the deny a/web", fails: true,
		},
		"and one that nobody defines is not guessed": {asks: "value/rack", finding: "no policy defines it", fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			app := sample.Workload("Deployment", "shop", "env.nodeinfo.dev/IT: "+test.asks+", "+test.more, "")
			report, err := Run(Options{Inventory: sample.Inventory(t, slices.Concat(fleet, test.policies, []string{app})...), SetLimit: setlimit.Default})
			if err != nil {
				t.Fatal(err)
			}

			var got, want []string
			for _, policy := range report.Policies {
				for _, rule := range slices.Concat(policy.Spec.Allow, policy.Spec.Values) {
					got = append(got, policy.Spec.Match+": "+rule.Expression)
				}
			}
			if test.rule != "" {
				want = []string{"ns.name == 'shop': " + test.rule}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("the rules differ (-want +got):\n%s", diff)
			}

			findings := report.Findings
			hasWanted := len(findings) == 1 && strings.Contains(findings[0].Message, test.finding)
			if (test.finding == "" && len(findings) > 0) || (test.finding != "" && !hasWanted) || findings.HasErrors() != test.fails {
				t.Errorf("got the findings %v, want %q, as an error: %t", findings, test.finding, test.fails)
			}
		})
	}
}

func TestAValueThatIsACopyInOnlyOneNamespaceIsRefusedThere(t *testing.T) {
	for copying, other := range map[string]string{"first": "last", "last": "first"} {
		// Neither half is long enough to count as a copy of the serial.
		expression := "ns.name == '" + copying + "' ? node.labels.left + node.labels.right : 'none'"
		objects := []string{
			sample.Node("one", "serial: zq81x7724k, left: zq81x, right: 7724k"),
			sample.Policy("guard", "true", sample.Rule("deny", "it", "attr.name == 'label/serial'")),
			sample.Policy("source", "ns.name == 'source'", sample.Rule("values", "joined", expression)),
		}
		for _, namespace := range []string{copying, other} {
			objects = append(objects, sample.Namespace(namespace, ""), sample.Workload("Deployment", namespace, "env.nodeinfo.dev/IT: value/joined", ""))
		}
		report, err := Run(Options{Inventory: sample.Inventory(t, objects...), SetLimit: setlimit.Default})
		if err != nil {
			t.Fatal(err)
		}
		var matches []string
		for _, policy := range report.Policies {
			matches = append(matches, policy.Spec.Match)
		}
		if diff := cmp.Diff([]string{"ns.name == '" + other + "'"}, matches); diff != "" {
			t.Errorf("with the copy in %s, the matches differ (-want +got):\n%s", copying, diff)
		}
	}
}
