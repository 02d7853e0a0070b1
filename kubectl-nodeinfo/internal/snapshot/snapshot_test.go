package snapshot

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/sample"
)

func TestWhichLabelsAreMasked(t *testing.T) {
	denies := sample.Rule("deny", "it", "attr.name == 'label/it'")
	looksUp := sample.Rule("values", "it", "node.labels[?'it']")
	for name, test := range map[string]struct {
		// texts has the text of the label "it" on each node. In want, nodes of one shape count once.
		texts, want []string
		rule        string
		keep        []engine.Attribute
	}{
		"a text that nothing reads is masked":      {texts: []string{"web", "web"}, want: []string{"masked"}},
		"one that a rule looks up is kept":         {texts: []string{"r1", "r2"}, rule: looksUp, want: []string{"r1", "r2"}},
		"an ID is masked even then":                {texts: []string{"ab12cd34ef", "ab12cd34ef"}, rule: looksUp, want: []string{"masked"}},
		"so is a text with the node's name in it":  {texts: []string{"of-machine-0", "of-machine-0"}, rule: looksUp, want: []string{"masked", "of-machine-0"}},
		"so is what is denied":                     {texts: []string{"web", "web"}, rule: denies, want: []string{"masked"}},
		"unless it is to be kept":                  {texts: []string{"web", "web"}, rule: denies, keep: []engine.Attribute{"label/it"}, want: []string{"web"}},
		"a switch is kept":                         {texts: []string{"true", "false"}, want: []string{"false", "true"}},
		"but a denied one reads the same anywhere": {texts: []string{"true", "false"}, rule: denies, want: []string{"true"}},
	} {
		t.Run(name, func(t *testing.T) {
			objects := []string{sample.Namespace("shop", ""), sample.Policy("policy", "true", test.rule)}
			for i, text := range test.texts {
				objects = append(objects, sample.Node(fmt.Sprint("machine-", i), fmt.Sprintf("it: %q", text)))
			}
			taken, err := Take(sample.Inventory(t, objects...), "", test.keep)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, shape := range taken.List.Items[taken.Namespaces:] {
				got = append(got, shape.Metadata.Labels["it"])
			}
			slices.Sort(got)
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("the shapes' texts differ (-want +got):\n%s", diff)
			}
		})
	}
}

func TestADenyMasksALabelWhoeverItIsFor(t *testing.T) {
	const denies, fails = "attr.name == 'label/it'", "attr.name == 'label/it' && node.labels['missing'] == ''"
	for name, test := range map[string]struct{ match, deny, want string }{
		"it is for a namespace that does not exist yet": {match: "ns.name == 'future'", deny: denies, want: "masked"},
		"it fails in the first namespace":               {match: "ns.name == 'a'", deny: fails, want: "masked"},
		"it fails in the last":                          {match: "ns.name == 'z'", deny: fails, want: "masked"},
		"it is about another label":                     {match: "true", deny: "attr.name == 'label/other'", want: "web"},
	} {
		t.Run(name, func(t *testing.T) {
			inv := sample.Inventory(t, sample.Namespace("a", ""), sample.Namespace("z", ""), sample.Node("machine-0", "it: web"),
				sample.Policy("reads", "true", sample.Rule("values", "it", "node.labels[?'it']")),
				sample.Policy("guard", test.match, sample.Rule("deny", "it", test.deny)))
			taken, err := Take(inv, "", nil)
			if err != nil {
				t.Fatal(err)
			}
			if got := taken.List.Items[taken.Namespaces].Metadata.Labels["it"]; got != test.want {
				t.Errorf("the label is %q, want %q", got, test.want)
			}
		})
	}
}

func TestAStandInKeepsTheForm(t *testing.T) {
	for _, test := range []struct {
		attribute  engine.Attribute
		text, want string
	}{
		{"address/InternalIP", "172.16.4.9,fd12::9", "10.0.0.1,fd00::1"},
		{"address/ExternalIP", "203.0.113.7", "192.0.2.1"},
		{"address/Hostname", "machine-0", "masked"},
		{"spec/podCIDRs", "10.244.3.0/24", "10.0.0.0/24"},
		{"spec/providerID", "aws:///us-east-2a/i-0123456789", "aws://masked"},
		{"info/kubeletVersion", "v1.34.3-eks-1", "v1.34.0"},
		{"taint/owner", "acme:NoSchedule,acme:NoExecute", "masked:NoSchedule,masked:NoExecute"},
		{"label/account", "123456789012", "0"},
		{"label/address", "10.1.2.3", "masked"},
		{"allocatable/cpu", "3920m", "0"},
	} {
		if got := standIn(test.attribute, test.text); got != test.want {
			t.Errorf("%s=%s becomes %q, want %q", test.attribute, test.text, got, test.want)
		}
	}
}

func TestVerifySaysWhenMaskingChangesWhoSeesWhat(t *testing.T) {
	inv := sample.Inventory(t,
		sample.Namespace("shop", ""),
		sample.Node("machine-0", "rack: r1, serial: ab12cd34ef"),
		sample.Policy("policy", "true", sample.Rule("allow", "rack", "attr.name == 'label/rack' && node.labels['serial'].startsWith('ab')")))
	for name, test := range map[string]struct {
		keep []engine.Attribute
		want []string
	}{
		"the rule reads a stand-in": {want: []string{"namespace shop sees label/rack only on the real nodes"}},
		"it reads the real text":    {keep: []engine.Attribute{"label/serial"}},
	} {
		t.Run(name, func(t *testing.T) {
			taken, err := Take(inv, "", test.keep)
			if err != nil {
				t.Fatal(err)
			}
			got, err := Verify(inv, taken.List)
			if diff := cmp.Diff(test.want, got); err != nil || diff != "" {
				t.Errorf("got the error %v, and the differences (-want +got):\n%s", err, diff)
			}
		})
	}
}
