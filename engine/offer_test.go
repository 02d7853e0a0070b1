package engine

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodeinfo.dev/nodeinfo/engine/internal/policy"
)

func TestOffers(t *testing.T) {
	const longKey = 240
	set := setOf(t,
		PolicySpec{Match: "ns.name == 'other'", Values: []Rule{{Name: "zone", Expression: "node.labels.zone", Help: "for another team"}}},
		PolicySpec{Match: "true",
			Allow: []Rule{
				{Name: "never", Expression: "node.name == 'nowhere'", Help: "shows nothing"},
				{Name: "labels", Expression: "attr.source == 'label'", Description: "for reviewers"},
				{Name: "rack", Expression: "attr.key == 'rack'", Help: "first"},
				{Name: "again", Expression: "attr.key == 'rack'", Help: "second"},
			},
			Deny: []Rule{{Name: "secret", Expression: "attr.key == 'secret'"}},
			Values: []Rule{
				{Name: "zone", Expression: "node.labels[?'zone']", Help: "the zone"},
				{Name: "absent", Expression: "node.labels[?'absent']", Help: "on no node"},
				{Name: "derived", Expression: "node.labels[?'secret']", Help: "denied"},
			},
		},
	)
	nodes := []*Node{
		nodeWith(pairs{"zone": "a", "secret": "s", strings.Repeat("x", longKey) + ".com/too-long-to-ask-for": ""}, nil),
		nodeWith(pairs{"zone": "b", "rack": "r"}, nil),
	}
	want := []Offer{
		{Attribute: "label/rack", FirstNode: 1, Help: "first"},
		{Attribute: "label/zone", OnAllNodes: true},
		{Attribute: "value/zone", OnAllNodes: true, Help: "the zone"},
	}
	if diff := cmp.Diff(want, set.Survey(nodes).Offers(namespace("team", nil))); diff != "" {
		t.Error(diff)
	}
}

func TestAMistakeInHelpCostsOnlyTheHelp(t *testing.T) {
	longest := strings.Repeat("é", policy.MaxHelp)
	compiled, problems := compileSpec("p", PolicySpec{
		Match: "true",
		Deny:  []Rule{{Name: "d", Expression: "attr.key == 'c'", Help: "h"}},
		Values: []Rule{
			{Name: "a", Expression: "'x'", Help: longest},
			{Name: "b", Expression: "'x'", Help: longest + "."},
			{Name: "c", Expression: "'x'"},
		},
	})
	var errorsAt []string
	for _, problem := range problems {
		if !problem.Warning {
			errorsAt = append(errorsAt, problem.Path.String())
		}
	}
	if diff := cmp.Diff([]string{"spec.deny[0].help", "spec.values[1].help"}, errorsAt); diff != "" {
		t.Error(diff)
	}
	want := []Offer{{Attribute: "value/a", OnAllNodes: true, Help: longest}, {Attribute: "value/b", OnAllNodes: true}}
	if diff := cmp.Diff(want, NewPolicySet(compiled).Survey([]*Node{sampleNode()}).Offers(namespace("team", nil))); diff != "" {
		t.Error(diff)
	}
}

func TestHelpCountsTowardTheSize(t *testing.T) {
	sizeWith := func(help string) int64 {
		return mustCompile(t, "p", PolicySpec{Match: "true", Values: []Rule{{Name: "a", Expression: "'x'", Help: help}}}).Size()
	}
	if added := sizeWith("four") - sizeWith(""); added != 4 {
		t.Errorf("four bytes of help add %d", added)
	}
}

func TestTheCRDAndTheSchemaLimitHelpAsTheEngineDoes(t *testing.T) {
	for path, limit := range map[string]string{
		"../controller/chart/files/nodeinfo.dev_nodeinfopolicies.yaml": fmt.Sprintf("maxLength: %d\n", policy.MaxHelp),
		"../docs/schemas/nodeinfopolicy.json":                          fmt.Sprintf(`"maxLength": %d,`, policy.MaxHelp),
	} {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(string(text), limit) {
			t.Errorf("%s lacks %q", path, limit)
		}
	}
}
