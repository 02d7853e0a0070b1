package preview

import (
	"fmt"
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/explain"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Report is the result of a preview.
type Report struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Results    []Result `json:"results"`
}

// NewReport takes results that are sorted.
func NewReport(results []Result) *Report { return &Report{engine.APIVersion, "Preview", results} }

// Unmet reports whether a required attribute is missing anywhere.
func (r *Report) Unmet() bool { return slices.ContainsFunc(r.Results, Result.Unmet) }

// Result is what a workload, or a namespace, gets on some nodes.
type Result struct {
	Namespace  string                      `json:"namespace"`
	Workload   string                      `json:"workload,omitempty"`
	Nodes      []string                    `json:"nodes"`
	Attributes map[engine.Attribute]string `json:"attributes"`
	Missing    []Missing                   `json:"missing"`
	Containers []workload.Container        `json:"containers,omitempty"`
	Labels     map[string]string           `json:"labels,omitempty"`
	// Observed marks what was read off a pod, by someone who may not read what decides it.
	Observed     bool                  `json:"observed,omitzero"`
	Notes        []string              `json:"notes,omitempty"`
	Explanations []explain.Explanation `json:"explanations,omitempty"`
}

// Missing is an attribute that is asked for and not delivered.
type Missing struct {
	Attribute engine.Attribute `json:"attribute"`
	Required  bool             `json:"required"`
	// Reason is empty in a result that is only observed.
	Reason engine.Reason `json:"reason,omitempty"`
}

// Unmet reports whether a required attribute is missing.
func (r Result) Unmet() bool {
	return r.Held() || slices.ContainsFunc(r.Missing, func(m Missing) bool { return m.Required })
}

// Held reports whether some container would not start.
func (r Result) Held() bool {
	return slices.ContainsFunc(r.Containers, func(c workload.Container) bool { return !c.Starts })
}

// Started reports whether some container runs or has ended.
func (r Result) Started() bool {
	return slices.ContainsFunc(r.Containers, func(c workload.Container) bool { return c.Running != nil || c.Ended })
}

// Runs reports whether some container runs.
func (r Result) Runs() bool {
	return slices.ContainsFunc(r.Containers, func(c workload.Container) bool { return c.Running != nil })
}

// Waits reports whether the gate holds some container now, as opposed to at its next start.
func (r Result) Waits() bool {
	return slices.ContainsFunc(r.Containers, func(c workload.Container) bool { return !c.Starts && c.Running == nil && !c.Ended })
}

// grouping merges equal results. Given nodes in order, it keeps them in order.
type grouping struct {
	results []Result
	index   map[string]int
}

// add returns the result's place if it is the first of its group.
func (g *grouping) add(node string, r Result) *Result {
	key := fmt.Sprintf("%q %q %q %#v %#v", r.Attributes, r.Labels, r.Notes, r.Missing, r.Explanations)
	if i, seen := g.index[key]; seen {
		g.results[i].Nodes = append(g.results[i].Nodes, node)
		return nil
	}
	if g.index == nil {
		g.index = map[string]int{}
	}
	r.Nodes = []string{node}
	g.index[key], g.results = len(g.results), append(g.results, r)
	return &g.results[len(g.results)-1]
}
