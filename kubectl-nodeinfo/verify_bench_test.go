//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// writePolicies writes the starters and some more policies into a new folder.
func writePolicies(b *testing.B, more string, edit *strings.Replacer) string {
	folder := b.TempDir()
	texts := []string{more}
	starters, _ := filepath.Glob("../policies/*.yaml")
	for _, path := range starters {
		texts = append(texts, readFile(b, path))
	}
	if err := os.WriteFile(filepath.Join(folder, "all.yaml"), []byte(edit.Replace(strings.Join(texts, "\n---\n"))), 0o600); err != nil {
		b.Fatal(err)
	}
	return folder
}

func readFile(b *testing.B, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		b.Fatal(err)
	}
	return string(text)
}

// teamPolicies returns 200 policies, each with a match, an allow and a value. In those, # is the team's name.
func teamPolicies(match, allow, value string) string {
	const document = "---\n{apiVersion: nodeinfo.dev/v1alpha1, kind: NodeInfoPolicy, metadata: {name: #}, spec: {match: %q, " +
		"allow: [{name: own, expression: %q}], values: [{name: #-rack, expression: %q}]}}\n"
	var text strings.Builder
	for i := range 200 {
		text.WriteString(strings.ReplaceAll(fmt.Sprintf(document, match, allow, value), "#", fmt.Sprint("team-", i)))
	}
	return text.String()
}

func BenchmarkVerify(b *testing.B) {
	var examples []string
	paths, _ := filepath.Glob("../examples/*/policy.yaml")
	for _, path := range paths {
		examples = append(examples, readFile(b, path))
	}
	shipped := strings.Join(examples, "\n---\n")
	teams := teamPolicies(
		"ns.labels[?'team'].orValue('') == '#'",
		"attr.source == 'label' && attr.key.startsWith('#.example.com/')",
		"node.labels[?'#.example.com/rack']")
	rewrittenTeams := teamPolicies(
		"'team' in ns.labels && ns.labels.team in ['#']",
		"attr.name.matches('^label/#[.]example[.]com/')",
		"'#.example.com/rack' in node.labels ? optional.of(node.labels['#.example.com/rack']) : optional.none()")
	const hardPattern = "{apiVersion: nodeinfo.dev/v1alpha1, kind: NodeInfoPolicy, metadata: {name: hard}, spec: {match: 'true', " +
		"allow: [{name: a, expression: \"attr.name == 'annotation/a' && attr.value.matches('a.{20}$')\"}]}}"

	for _, test := range []struct {
		name, before, after string
		// edit is made to the new policies, the starters included.
		edit    []string
		verdict string
	}{
		{"starters-and-examples", shipped, shipped, []string{"(token|secret|", "(secret|token|", "== 'search'", "!= ''"}, "violated"},
		{"200-policies-rewritten", teams, rewrittenTeams, nil, "proved"},
		{"out-of-steps", hardPattern, hardPattern, []string{".{20}", ".{10}.{10}"}, "unknown"},
	} {
		b.Run(test.name, func(b *testing.B) {
			args := []string{
				"verify", "--guarantee", "../policies/guardrails.yaml",
				"--from", writePolicies(b, test.before, strings.NewReplacer()),
				"-p", writePolicies(b, test.after, strings.NewReplacer(test.edit...)),
			}
			output, _ := exec.Command(plugin, args...).CombinedOutput()
			if !strings.Contains(string(output), test.verdict+": no-new-exposure") {
				b.Fatalf("the claim should be %s:\n%s", test.verdict, output)
			}
			b.ReportMetric(measure(b, args...), "MiB")
		})
	}
}
