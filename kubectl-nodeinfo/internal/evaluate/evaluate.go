package evaluate

import (
	"cmp"
	"maps"
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Report is what an expression gave.
type Report struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Results    []Result `json:"results"`
}

// Result is one answer, and the nodes that gave it.
type Result struct {
	// Attribute is set if the expression reads attr.
	Attribute engine.Attribute `json:"attribute,omitempty"`
	Nodes     []string         `json:"nodes"`
	// Value is nil for none, and on an error.
	Value *string `json:"value"`
	Error string  `json:"error,omitempty"`
}

// Failed reports whether the expression failed anywhere.
func (r *Report) Failed() bool {
	return slices.ContainsFunc(r.Results, func(r Result) bool { return r.Error != "" })
}

// Run evaluates query on each node. A query that reads attr is asked about each
// attribute, as a rule is. If it is a condition, the answers that are false are left out.
func Run(query *engine.Query, ns *engine.Namespace, nodes []*workload.Node) *Report {
	type answer struct {
		attribute engine.Attribute
		text, err string
		present   bool
	}
	report, index := &Report{APIVersion: engine.APIVersion, Kind: "Evaluation"}, map[answer]int{}
	try := func(node *workload.Node, attribute engine.Attribute) {
		text, present, err := query.Eval(ns, node.Node, attribute)
		a := answer{attribute: attribute, text: text, present: present}
		if err != nil {
			a.err = err.Error()
		}
		if attribute != "" && query.IsCondition() && text == "false" {
			return
		}
		i, seen := index[a]
		if !seen {
			i, index[a] = len(report.Results), len(report.Results)
			report.Results = append(report.Results, Result{Attribute: attribute, Error: a.err})
			if present {
				report.Results[i].Value = &text
			}
		}
		report.Results[i].Nodes = append(report.Results[i].Nodes, node.Name())
	}
	eachAttribute := query.Reads().Attr
	for _, node := range nodes {
		if !eachAttribute {
			try(node, "")
			continue
		}
		for attribute := range node.Attributes() {
			try(node, attribute)
		}
	}
	slices.SortStableFunc(report.Results, func(a, b Result) int { return cmp.Compare(a.Attribute, b.Attribute) })
	return report
}

// Listing is all the attributes of some nodes.
type Listing struct {
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Nodes      []Attributes `json:"nodes"`
}

// Attributes is one node's part of a listing.
type Attributes struct {
	Name       string                      `json:"name"`
	Attributes map[engine.Attribute]string `json:"attributes"`
}

// List lists the nodes' attributes by name.
func List(nodes []*workload.Node) *Listing {
	listing := &Listing{APIVersion: engine.APIVersion, Kind: "NodeAttributes"}
	for _, node := range nodes {
		listing.Nodes = append(listing.Nodes, Attributes{node.Name(), maps.Collect(node.Attributes())})
	}
	return listing
}
