package preview

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/explain"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/projected"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Report is the result of a preview.
type Report struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Results    []Result `json:"results"`
}

// NewReport wraps results, which must be sorted, so that those of one workload or namespace stand together.
func NewReport(results []Result) *Report {
	return &Report{APIVersion: v1alpha1.APIVersion, Kind: "Preview", Results: results}
}

// Unmet reports whether a required attribute is missing anywhere.
func (r *Report) Unmet() bool { return slices.ContainsFunc(r.Results, Result.Unmet) }

// Result is what a workload, or a namespace, gets on each of some nodes. Workload is
// empty if the result is for all that a namespace may see.
type Result struct {
	Namespace      string `json:"namespace"`
	workload.Label `json:",inline"`
	Nodes          []string                    `json:"nodes"`
	Attributes     map[engine.Attribute]string `json:"attributes"`
	Missing        []Missing                   `json:"missing"`
	Containers     []workload.Container        `json:"containers,omitempty"`
	// Labels has those that the workload asks for, and the projected ones. Annotations has only projected ones.
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	// Projections names those that cover the workload, and Missed what it does not get of them.
	Projections []string           `json:"projections,omitempty"`
	Missed      []projected.Missed `json:"missed,omitempty"`
	// Partial is true if only part of the pod template is known. There are then no Containers, and
	// Held is true if the gate would hold those that get the request.
	Partial bool `json:"partial,omitzero"`
	Held    bool `json:"held,omitzero"`
	// NodeAffinity is what nodeinfo adds to the workload's pods, or has added: a node must have one label from each list.
	NodeAffinity []engine.LabelChoice `json:"nodeAffinity,omitempty"`
	// Awaited holds the attributes for which the pods wait at the scheduling gate, since no node could give them.
	Awaited []engine.Attribute `json:"awaited,omitempty"`
	// Pending is true if either keeps the pods off every node. The result is then for nodes on which they will not land.
	Pending bool `json:"pending,omitzero"`
	// Terminating is true for a pod whose deletion has begun. None of its containers will start again.
	Terminating bool `json:"terminating,omitzero"`
	// Observed is true if the result was read off a pod: the user may not read nodes or policies, or its Node is gone.
	Observed bool     `json:"observed,omitzero"`
	Notes    []string `json:"notes,omitempty"`
	// Fix tells how to replace a pod whose containers have not followed a change, or whose node affinity is outdated.
	Fix string `json:"fix,omitempty"`
	// SharedNotes counts those at the start of Notes that every result of the workload has.
	SharedNotes  int                   `json:"-"`
	Explanations []explain.Explanation `json:"explanations,omitempty"`

	// projectedTexts has each projected key and its text, env vars included, to tell results apart by.
	projectedTexts []string
}

// Missing is an attribute that is asked for and not delivered.
type Missing struct {
	Attribute engine.Attribute `json:"attribute"`
	Required  bool             `json:"required"`
	// Reason is empty if a tenant cannot know it.
	Reason engine.Reason `json:"reason,omitempty"`
}

// Unmet reports whether a required attribute is missing, or the pod gets no node for the sake of one.
func (r Result) Unmet() bool {
	return r.Pending || r.HeldAtNextStart() || slices.ContainsFunc(r.Missing, func(m Missing) bool { return m.Required })
}

// HeldAtNextStart reports whether the gate would keep some container from starting, even one that runs now.
func (r Result) HeldAtNextStart() bool {
	return r.Held || slices.ContainsFunc(r.Containers, func(c workload.Container) bool { return !c.Starts })
}

// HeldNow reports whether the gate keeps from starting some container that neither runs nor has ended.
func (r Result) HeldNow() bool {
	waits := func(c workload.Container) bool { return !c.Starts && c.Running == nil && !c.Ended }
	return r.Held || (!r.Terminating && slices.ContainsFunc(r.Containers, waits))
}

// Started reports whether some container runs or has ended.
func (r Result) Started() bool {
	return slices.ContainsFunc(r.Containers, func(c workload.Container) bool { return c.Running != nil || c.Ended })
}

// Runs reports whether some container runs.
func (r Result) Runs() bool {
	return slices.ContainsFunc(r.Containers, func(c workload.Container) bool { return c.Running != nil })
}

// Ended reports whether every container has ended.
func (r Result) Ended() bool {
	return !r.Partial && !slices.ContainsFunc(r.Containers, func(c workload.Container) bool { return !c.Ended })
}
