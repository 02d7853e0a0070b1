package engine

import (
	"slices"
	"strings"
	"testing"

	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
)

func TestProblems(t *testing.T) {
	for _, test := range []struct {
		line, marked, says string
		warning            bool
	}{
		{line: "allow: node.lables['a'] == 'b'", marked: "lables", says: `did you mean "labels"?`},
		{line: "allow: 'é😀' == ns.nam", marked: "nam", says: `did you mean "name"?`},
		{line: "allow: 'é😀' == '' ||\n attr.source == 'lable'", marked: "'lable'", says: `did you mean "label"?`},
		{line: "value: node.info.kubletVersion", marked: "kubletVersion", says: `did you mean "kubeletVersion"?`},
		{line: "value: node.spec[?'providerId']", marked: "'providerId'", says: `did you mean "providerID"?`},
		{line: "deny: attr.source in ['label', 'annotations']", marked: "'annotations'", says: `did you mean "annotation"?`},
		{line: "deny: attr.name in ['info/machineId']", marked: "'info/machineId'", says: `did you mean "machineID"?`},
		{line: "deny: attr.name.startsWith('labels/x')", marked: "'labels/x'", says: `did you mean "label"?`},
		{line: "deny: attr.name.startsWith('example.com/')", marked: "'example.com/'", says: "SOURCE/KEY"},
		{line: "deny: attr.name == 'label/example.com/*'", marked: "'label/example.com/*'", says: "startsWith"},
		{line: "deny: attr.key == 'label/example.com/x'", marked: "'label/example.com/x'", says: "attr.name"},
		{line: "allow: attr.name.startswith('label/')", marked: "startswith", says: `did you mean "startsWith"?`},
		{line: "match: node.name == 'a'", marked: "node", says: "a match sees only ns"},
		{line: "value: attr.value", marked: "attr", says: "a value sees only ns and node"},
		{line: "allow: pod.name == 'a'", marked: "pod", says: "cannot see the pod"},
		{line: "allow: ns.name = 'a'", marked: "=", says: "compare with =="},
		{line: "allow: true and false", marked: "and", says: "&&"},
		{line: "allow: attr.name", says: "must give bool, but gives string"},
		{line: "value: quantity('1')", says: "but gives kubernetes.Quantity"},
		{line: "value: [node.labels[?'a']]", says: "[?x]"},
		{line: "value: [1, 'a']", marked: "'a'", says: "dyn("},
		{line: "value: true ? node.labels[?'a'] : 'x'", marked: "?", says: "optional.of"},
		{line: "value: timestamp(0).getHours('Local')", marked: "'Local'", says: "time zone"},
		{line: "value: node.name.find('(')", marked: "'('", says: "missing closing )"},
		{line: "allow: ", says: "an expression is required"},
		{line: "match: ", says: `match: "true"`},
		{line: "allow a/b: true", says: "not a valid name"},
		{line: "allow: true" + strings.Repeat(" ", expr.MaxLength), says: "limit of 8192"},

		{line: "match: ns.labels['team'] == 'x'", marked: "'team'", says: "[?'team'].orValue('')", warning: true},
		{line: "deny: node.labels.pool == 'x'", marked: "pool", says: "a deny that fails withholds", warning: true},
		{line: "allow: node.labels[?'pool'] == ns.labels[?'team']", marked: "==", says: "both sides are missing", warning: true},
		{line: "value: semver(node.info.kubeletVersion).minor()", marked: "semver", says: "kubeletVersion, true)", warning: true},
		{line: "deny: attr.name == 'address/ExternalIp'", marked: "'address/ExternalIp'", says: `"ExternalIP"`, warning: true},
	} {
		s := spec(test.line, "allow ok: true")
		_, problems := compileSpec("p", s)
		if len(problems) != 1 {
			t.Errorf("%.60s: got %v, want one problem", test.line, problems)
			continue
		}
		p := problems[0]
		_, text, _ := strings.Cut(test.line, ": ")
		marked := string([]rune(text)[p.Offset : p.Offset+p.Length])
		if marked != test.marked || !strings.Contains(p.String(), test.says) || p.Warning != test.warning {
			t.Errorf("%.60s: marks %q, warning %t, and says: %s", test.line, marked, p.Warning, p)
		}
	}
}

func TestSoundPoliciesHaveNoProblems(t *testing.T) {
	_, problems := compileSpec("p", spec(
		"match: 'team' in ns.labels",
		"allow: node.labels[?'pool'].orValue('') == ns.labels['team']",
		"allow: has(node.labels.gpu) && node.labels.gpu == 'a'",
		"allow: node.labels[?'a'] == optional.of('b')",
		"allow: attr.name.startsWith('info/kube') || attr.name.startsWith('lab')",
		"allow: [{'source': 'x'}].exists(attr, attr.source == 'x')",
		"value: semver(node.info.kubeletVersion, true).minor()",
	))
	if len(problems) > 0 {
		t.Error(problems)
	}
}

func TestEveryProblemIsReportedAtOnce(t *testing.T) {
	_, problems := compileSpec("Bad", spec("match: 1", "allow a: x", "allow a: true", "value v: y"))
	var paths []string
	for _, p := range problems {
		paths = append(paths, p.Path.String())
	}
	if got, want := strings.Join(paths, " "), "metadata.name spec.match spec.allow[0].expression spec.allow[1].name spec.values[0].expression"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAPolicyThatWouldOutlastItsWebhookIsRefused(t *testing.T) {
	chain := func(comparisons int) string { return "allow: " + strings.Repeat("1==1||", comparisons) + "true" }
	for name, test := range map[string]struct {
		lines []string
		want  string
	}{
		"many long lists":  {slices.Repeat([]string{"allow: attr.key in [" + strings.Repeat("'"+strings.Repeat("k", 60)+"', ", 120) + "'zone']"}, policy.MaxRules), "=a"},
		"many short rules": {slices.Repeat([]string{chain(10)}, policy.MaxRules), "=a"},
		"one long chain":   {[]string{chain(1300)}, "=a"},
		"many long chains": {slices.Repeat([]string{chain(1300)}, policy.MaxRules), "Error"},
	} {
		compiled, problems := compileSpec("p", spec(test.lines...))
		got := brief(NewPolicySet(compiled).Decide(namespace("ns", nil), sampleNode()).Outcome("label/zone"))
		refused := len(problems) == 1 && strings.HasPrefix(problems[0].String(), "spec.allow[1].expression: "+expr.ErrTooComplex.Error())
		if got != test.want || refused != (got == "Error") {
			t.Errorf("%s: got %s and %v, want %s", name, got, problems, test.want)
		}
	}
}
