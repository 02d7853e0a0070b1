package diff

import "nodeinfo.dev/nodeinfo/engine"

// Report is what a change of policies would do.
type Report struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Changes    []Change `json:"changes"`
	// Held lists the workloads that would be held on nodes where they start today.
	Held []Held `json:"held"`
}

// Differs reports whether the new policies change anything.
func (r *Report) Differs() bool { return len(r.Changes) > 0 || len(r.Held) > 0 }

// Direction is how an exposure changes.
type Direction string

// An attribute can be gained on some nodes and lost on others, which makes two changes.
const (
	Gained Direction = "gained"
	Lost   Direction = "lost"
	// Changed is a value that stays visible, with another result or other inputs.
	Changed Direction = "changed"
)

// Change is one attribute's change for one namespace.
type Change struct {
	Namespace string           `json:"namespace"`
	Attribute engine.Attribute `json:"attribute"`
	Change    Direction        `json:"change"`
	// Nodes counts the nodes on which it changes.
	Nodes int `json:"nodes"`
	// Rules and DerivedFrom are the new policies', or for a loss the old ones'.
	Rules       []string           `json:"rules"`
	DerivedFrom []engine.Attribute `json:"derivedFrom"`
}

// Held is a workload that the gate would keep from starting, on some number of nodes.
type Held struct {
	Namespace string `json:"namespace"`
	Workload  string `json:"workload"`
	Nodes     int    `json:"nodes"`
	// Missing is what it would lack on the first of those nodes, with the reasons.
	Missing []string `json:"missing"`
}
