package policytest

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/spell"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/explain"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/preview"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Report is the result of running tests.
type Report struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Passed     int      `json:"passed"`
	Failed     int      `json:"failed"`
	Cases      []Result `json:"cases"`
	Coverage   Coverage `json:"coverage"`
}

// Result is one case's result.
type Result struct {
	Test        string              `json:"test"`
	Name        string              `json:"name"`
	Position    diagnostic.Position `json:"position"`
	Passed      bool                `json:"passed"`
	Differences []Difference        `json:"differences,omitempty"`

	test   *Test
	index  int
	actual Expectation
}

// Difference is one thing that is not as expected.
type Difference struct {
	// Subject is an attribute, or a container's name and what it reads.
	Subject  string `json:"subject"`
	Expected State  `json:"expected"`
	Actual   State  `json:"actual"`
	// Explanation is set for an attribute.
	Explanation *explain.Explanation `json:"explanation,omitempty"`
}

// State is a value, or the lack of one, which may have a reason.
type State struct {
	Value  *string       `json:"value"`
	Reason engine.Reason `json:"reason,omitempty"`
}

// Run runs the cases whose test/name matches filter. The report is of no use if
// the diagnostics hold an error.
func Run(tests []*Test, filter *regexp.Regexp) (*Report, diagnostic.List) {
	report := &Report{APIVersion: engine.APIVersion, Kind: "TestReport"}
	var found diagnostic.List
	seen := coverage{}
	for _, t := range tests {
		inv, problems := t.load()
		found = append(found, problems...)
		if problems.HasErrors() {
			continue
		}
		seen.expect(&inv.Policies)
		for i, c := range t.Spec.Cases {
			if !filter.MatchString(t.Name+"/"+c.Name) && !filter.MatchString(c.Name) {
				continue
			}
			run := caseRun{Case: c, inv: inv, result: Result{Test: t.Name, Name: c.Name, Position: t.document.Locate(casePath(i)), test: t, index: i}}
			if problems := run.run(); problems.HasErrors() {
				found = append(found, problems...)
				continue
			}
			seen.observe(&inv.Policies, run.decision, run.node, run.outcomes)
			if report.Cases = append(report.Cases, run.result); run.result.Passed {
				report.Passed++
			} else {
				report.Failed++
			}
		}
	}
	report.Coverage = seen.summary()
	return report, found
}

func (t *Test) load() (*input.Inventory, diagnostic.List) {
	own := t.document.File()
	inv := input.ReadFiles(input.Config{
		Files: append(t.resolve(t.Spec.Objects), own), Policies: append(t.resolve(t.Spec.Policies), own),
		Wanted: func(ref workload.Ref) bool {
			return slices.ContainsFunc(t.Spec.Cases, func(c Case) bool {
				named, _ := workload.ParseRef(c.Workload)
				return named.String() == ref.String()
			})
		},
	})
	found := inv.Diagnostics()
	if inv.Policies.Len() == 0 && !found.HasErrors() {
		found = append(found, t.document.Fail(engine.Path{"spec", "policies"}, "the test has no policies", "list their files, relative to this one"))
	}
	return inv, found
}

type caseRun struct {
	Case
	inv      *input.Inventory
	node     *workload.Node
	decision *engine.Decision
	// outcomes holds all that the case has looked at.
	outcomes map[engine.Attribute]engine.Outcome
	result   Result
}

func (r *caseRun) fail(message, hint string, steps ...string) diagnostic.List {
	return diagnostic.List{r.result.test.document.Fail(casePath(r.result.index, steps...), message, hint)}
}

func (r *caseRun) run() diagnostic.List {
	nodes, err := r.inv.Nodes(r.Node)
	if errors.Is(err, input.ErrNoNodes) {
		return r.fail(fmt.Sprintf("there is no node %q", r.Node), "add a Node to this file, or list its file under objects", "node")
	} else if err != nil {
		return r.fail(err.Error(), "", "node")
	}
	ns, err := r.inv.NamespaceFor(&r.inv.Policies, r.Namespace)
	if unknown := (diagnostic.List{}); errors.As(err, &unknown) {
		return r.fail(unknown[0].Message, "add its Namespace to this file, or list its file under objects", "namespace")
	}
	r.node, r.outcomes = nodes[0], map[engine.Attribute]engine.Outcome{}
	r.decision = r.inv.Policies.Set().Decide(ns, r.node.Node)

	if r.Workload == "" {
		for _, o := range r.decision.Outcomes() {
			r.outcomes[o.Attribute] = o
		}
	} else if problems := r.runWorkload(ns); problems.HasErrors() {
		return problems
	}
	r.compareAttributes()
	r.result.Passed = len(r.result.Differences) == 0
	return nil
}

func (r *caseRun) runWorkload(ns *engine.Namespace) diagnostic.List {
	ref, _ := workload.ParseRef(r.Workload) // Parse has checked it
	w := r.inv.Workload(workload.Ref{Kind: ref.Kind, Namespace: r.Namespace, Name: ref.Name})
	if w == nil { // a manifest with no namespace serves every case
		w = r.inv.Workload(ref)
	}
	if w == nil {
		var names []string
		for _, other := range r.inv.Workloads() {
			if other.Namespace == "" || other.Namespace == r.Namespace {
				names = append(names, other.String())
			}
		}
		return r.fail(fmt.Sprintf("there is no %s in namespace %s", ref, r.Namespace), spell.Hint(ref.String(), names), "workload")
	}
	if w.Problems.HasErrors() {
		return w.Problems
	}

	delivery, containers := preview.Previewer{Inventory: r.inv}.On(w, ns, r.node)
	for _, o := range delivery.Outcomes {
		r.outcomes[o.Attribute] = o
	}
	if r.Expect.Labels != nil {
		r.result.actual.Labels = r.compareMaps("label ", r.Expect.Labels, delivery.Labels)
	}
	expected := r.Expect.Containers
	if expected != nil && len(expected) == 0 { // --update is to fill them in
		for _, c := range containers {
			expected = append(expected, Container{Name: c.Name})
		}
	}
	for i, want := range expected {
		j := slices.IndexFunc(containers, func(c workload.Container) bool { return c.Name == want.Name })
		if j < 0 {
			return r.fail(fmt.Sprintf("%s has no container %q", ref, want.Name), "", "expect", "containers", strconv.Itoa(i), "name")
		}
		r.compareContainer(want, containers[j])
	}
	return nil
}

func (r *caseRun) compareContainer(want Container, got workload.Container) {
	actual, all := Container{Name: want.Name}, want.empty()
	if want.Starts != nil || all {
		actual.Starts = &got.Starts
		if want.Starts == nil || *want.Starts != got.Starts {
			r.differ(want.Name+": starts", State{Value: new(strconv.FormatBool(!got.Starts))}, State{Value: new(strconv.FormatBool(got.Starts))})
		}
	}
	compare := func(expected, supplied map[string]string) map[string]string {
		if expected == nil && !all {
			return nil
		}
		return r.compareMaps(want.Name+": ", expected, supplied)
	}
	actual.Env, actual.Files = compare(want.Env, got.Env), compare(want.Files, got.Files)
	r.result.actual.Containers = append(r.result.actual.Containers, actual)
}

// compareMaps returns supplied, for --update to write.
func (r *caseRun) compareMaps(prefix string, expected, supplied map[string]string) map[string]string {
	for _, name := range keysOf(expected, supplied) {
		if want, got := stateIn(expected, name), stateIn(supplied, name); !want.sameValue(got) {
			r.differ(prefix+name, want, got)
		}
	}
	return supplied
}

func (r *caseRun) compareAttributes() {
	actual := &r.result.actual
	actual.Attributes, actual.Withheld = map[engine.Attribute]string{}, map[engine.Attribute]engine.Reason{}
	for a, o := range r.outcomes {
		if o.Visible {
			actual.Attributes[a] = o.Value
		}
	}
	for _, a := range keysOf(r.Expect.Attributes, actual.Attributes) {
		if want, got := stateIn(r.Expect.Attributes, a), stateIn(actual.Attributes, a); !want.sameValue(got) {
			want.Reason, got.Reason = r.Expect.Withheld[a], r.outcome(a).Reason
			r.differOn(a, want, got)
		}
	}
	for _, a := range slices.Sorted(maps.Keys(r.Expect.Withheld)) {
		o := r.outcome(a)
		got := State{Reason: o.Reason}
		if o.Visible {
			got.Value = &o.Value
		} else {
			actual.Withheld[a] = o.Reason
		}
		told := slices.ContainsFunc(r.result.Differences, func(d Difference) bool { return d.Subject == string(a) })
		if (o.Visible || o.Reason != r.Expect.Withheld[a]) && !told {
			r.differOn(a, State{Reason: r.Expect.Withheld[a]}, got)
		}
	}
}

func (r *caseRun) outcome(a engine.Attribute) engine.Outcome {
	if _, known := r.outcomes[a]; !known {
		r.outcomes[a] = r.decision.Outcome(a)
	}
	return r.outcomes[a]
}

func (r *caseRun) differ(subject string, want, got State) {
	r.result.Differences = append(r.result.Differences, Difference{Subject: subject, Expected: want, Actual: got})
}

func (r *caseRun) differOn(a engine.Attribute, want, got State) {
	o := r.outcome(a)
	explanation := explain.Outcome(&r.inv.Policies, r.decision, r.node, o)
	if o.Visible && got.Value == nil {
		explanation.Hints = append(explanation.Hints, "the workload does not ask for it")
	}
	r.result.Differences = append(r.result.Differences, Difference{string(a), want, got, &explanation})
}

func keysOf[K ~string](a, b map[K]string) []K {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

func stateIn[K ~string](m map[K]string, key K) State {
	if value, ok := m[key]; ok {
		return State{Value: &value}
	}
	return State{}
}

func (s State) sameValue(other State) bool {
	return s.Value == other.Value || s.Value != nil && other.Value != nil && *s.Value == *other.Value
}
