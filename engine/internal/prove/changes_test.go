// The race detector makes this test take minutes, and the prover has only one goroutine. "make test" runs this file.
//go:build !race

package prove

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodeinfo.dev/nodeinfo/engine/results"
)

// isBeyondLabel reports whether a counterexample is of a kind that the labels leave out: a loss that gives something away, or a rule that runs out of cost.
func isBeyondLabel(x results.Counterexample) bool {
	return x.Hidden != nil || strings.Contains(x.Sentence, "out of cost")
}

// Each file has changes that a model wrote and labelled, from the reference on policies alone. A line such as "=== proved: NAME"
// starts one, and a line of "=>" stands between its old policies and its new.
func TestChangesThatAdministratorsWriteAreSeldomUnknownAndNeverWrong(t *testing.T) {
	paths, _ := filepath.Glob("testdata/changes/*.txt")
	if len(paths) == 0 {
		t.Fatal("there are no changes")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			changes := strings.Split(string(text), "=== ")[1:]
			verdicts := map[results.Verdict]int{}
			for _, change := range changes {
				verdicts[checkChange(t, strings.TrimSpace(change))]++
			}
			t.Log(verdicts)
			if 20*verdicts[results.Unknown] > len(changes) {
				t.Errorf("more than 1 in 20 of %d changes are unknown: %v", len(changes), verdicts)
			}
		})
	}
}

func checkChange(t *testing.T, change string) results.Verdict {
	t.Helper()
	title, sides, _ := strings.Cut(change, "\n")
	label, _, _ := strings.Cut(title, ":")
	before, after, _ := strings.Cut(sides, "\n=>\n")
	claim := New(setOf(policies(after)...)).NoNewExposure(setOf(policies(before)...))
	showsMore := slices.ContainsFunc(claim.Counterexamples, func(x results.Counterexample) bool { return !isBeyondLabel(x) })
	switch verdict := claim.Verdict(); {
	case verdict == results.Unknown:
		t.Logf("%s is unknown: %q", title, summarize(claim))
	case label == string(results.Proved) && showsMore, label == string(results.Violated) && verdict == results.Proved:
		t.Errorf("%s is %s: %q", title, verdict, summarize(claim))
	}
	return claim.Verdict()
}
