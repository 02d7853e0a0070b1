package policytest

import (
	"cmp"
	"regexp"
	"slices"

	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/load"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// Options says which cases to run, and what to count them against.
type Options struct {
	// Filter picks the cases for which it matches TEST/CASE, or the name of the case alone. It is nil for all.
	Filter *regexp.Regexp
	// Counted has sets of policies that count towards the coverage even if no test loads them.
	Counted []*inventory.Policies
	// Found has single policies that count unless a test loads one of their name, which a kustomization may have made of them.
	Found []*inventory.Policies
	Cache *load.Cache
}

// ParseAll parses each of some documents. If updating is true, their expectations may be missing.
func ParseAll(documents []*manifest.Document, updating bool) (tests []*Test, problems diagnostic.List) {
	for _, document := range documents {
		test, parseProblems := Parse(document, updating)
		problems = append(problems, parseProblems...)
		if test != nil {
			tests = append(tests, test)
		}
	}
	return tests, problems
}

// Run runs some tests. The report is of no use if the diagnostics hold an error.
func Run(tests []*Test, options Options) (*Report, diagnostic.List) {
	report := &Report{APIVersion: v1alpha1.APIVersion, Kind: "TestReport"}
	var problems diagnostic.List
	covered := newCoverageTracker()
	filter := cmp.Or(options.Filter, regexp.MustCompile(""))
	inputsOf := shareInputs(tests, options.Cache)
	for _, test := range tests {
		inv, loadProblems := inputsOf[test].take(test, options.Cache)
		problems = append(problems, loadProblems...)
		if loadProblems.HasErrors() {
			continue
		}
		covered.addGoals(&inv.Policies)
		for i, c := range test.Spec.Cases {
			if !filter.MatchString(test.Name+"/"+c.Name) && !filter.MatchString(c.Name) {
				continue
			}
			run := newCaseRun(test, i, inv)
			caseProblems := run.run()
			problems = append(problems, caseProblems...)
			if caseProblems.HasErrors() {
				continue
			}
			covered.record(run)
			report.add(run.result)
		}
	}
	report.Coverage = covered.summary()
	for _, policies := range slices.Concat(options.Counted, report.Untested(options.Found)) {
		covered.addGoals(policies)
	}
	report.Coverage = covered.summary()
	return report, problems
}

func (r *Report) add(result Result) {
	r.Cases = append(r.Cases, result)
	if result.Passed {
		r.Passed++
	} else {
		r.Failed++
	}
}
