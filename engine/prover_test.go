package engine_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"nodeinfo.dev/nodeinfo/engine"
)

// shippedPolicies returns the text of each starter, example and the cookbook, by the name of its file or folder.
func shippedPolicies(t *testing.T) map[string]string {
	t.Helper()
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	texts := map[string]string{}
	starters, _ := filepath.Glob("../policies/*.yaml")
	for _, path := range starters {
		texts[strings.TrimSuffix(filepath.Base(path), ".yaml")] = read(path)
	}
	examples, _ := filepath.Glob("../examples/*/policy.yaml")
	for _, path := range examples {
		texts[filepath.Base(filepath.Dir(path))] = read(path)
	}
	_, cookbook, _ := strings.Cut(read("../docs/reference/policies.md"), "## Cookbook")
	_, cookbook, _ = strings.Cut(cookbook, "```yaml\n")
	texts["cookbook"], _, _ = strings.Cut(cookbook, "```")
	return texts
}

func compileText(t *testing.T, text string) *engine.Policy {
	t.Helper()
	source := &engine.NodeInfoPolicy{}
	if err := yaml.UnmarshalStrict([]byte(text), source); err != nil {
		t.Fatal(err)
	}
	compiled, problems := engine.Compile(source)
	if engine.HasErrors(problems) {
		t.Fatal(problems)
	}
	return compiled
}

// everydayChange replaces some text in one shipped policy, or with no text deletes the policy.
type everydayChange struct {
	Policy string `json:"policy"`
	From   string `json:"from"`
	To     string `json:"to"`
	// Widens is the true answer, whether or not the prover finds it.
	Widens bool `json:"widens"`
	// GivesAway is true if the change shows nothing new, but what it withholds tells of something hidden.
	GivesAway bool `json:"givesAway"`
}

// kindsOf reports whether a claim has a counterexample that shows more, and one that gives something away.
func kindsOf(claim engine.Claim) (shows, tells bool) {
	for _, counterexample := range claim.Counterexamples {
		shows = shows || counterexample.Hidden == nil
		tells = tells || counterexample.Hidden != nil
	}
	return shows, tells
}

func TestEverydayChangesAreSeldomUnknownAndNeverWrong(t *testing.T) {
	text, err := os.ReadFile("testdata/everyday-changes.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var changes []everydayChange
	if err := yaml.UnmarshalStrict(text, &changes); err != nil {
		t.Fatal(err)
	}
	texts := shippedPolicies(t)
	compiled := map[string]*engine.Policy{}
	// What a change gives away depends on the other policies, so the set is those that the table names.
	for _, change := range changes {
		if compiled[change.Policy] == nil {
			compiled[change.Policy] = compileText(t, texts[change.Policy])
		}
	}
	setWithout := func(leftOut string, more ...*engine.Policy) *engine.PolicySet {
		for name, policy := range compiled {
			if name != leftOut {
				more = append(more, policy)
			}
		}
		return engine.NewPolicySet(more...)
	}

	verdicts := map[engine.Verdict]int{}
	for _, change := range changes {
		if !strings.Contains(texts[change.Policy], change.From) {
			t.Fatalf("%+v: there is no such text", change)
		}
		after := setWithout(change.Policy)
		if change.From != "" {
			after = setWithout(change.Policy, compileText(t, strings.Replace(texts[change.Policy], change.From, change.To, 1)))
		}
		claim := engine.NewProver(after).NoNewExposure(setWithout(""))
		verdicts[claim.Verdict()]++
		if claim.Verdict() == engine.Unknown {
			t.Logf("%+v is unknown: %+v", change, claim.Doubts)
		} else if shows, tells := kindsOf(claim); shows != change.Widens || !shows && tells != change.GivesAway {
			t.Errorf("%+v is %s", change, claim.Verdict())
			for _, counterexample := range claim.Counterexamples {
				t.Log(counterexample.Sentence)
			}
		}
	}
	t.Log(verdicts)
	if verdicts[engine.Unknown]*25 > len(changes) {
		t.Errorf("more than 1 in 25 of %d changes are unknown: %v", len(changes), verdicts)
	}
}
