package scope

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Scope is some namespaces, decided on every node under one set of policies.
type Scope struct {
	Policies *input.Policies
	Nodes    []*workload.Node
	Survey   *engine.Survey
	// Names is sorted.
	Names      []string
	Namespaces map[string]*engine.Namespace
	Views      map[string]*engine.View
}

// Options says which namespaces to decide.
type Options struct {
	Inventory *input.Inventory
	// Namespace, if set, is the only one in scope.
	Namespace string
	// Progress hears of each namespace that is done. It may be nil.
	Progress func(done, total int)
}

// New surveys the inventory under policies, which need not be its own.
func New(o Options, policies *input.Policies) (*Scope, error) {
	s := &Scope{Policies: policies, Names: []string{o.Namespace}, Namespaces: map[string]*engine.Namespace{}, Views: map[string]*engine.View{}}
	var err error
	if s.Nodes, err = o.Inventory.Nodes(); err != nil {
		return nil, err
	}
	if o.Namespace == "" {
		if s.Names = o.Inventory.NamespaceNames(); len(s.Names) == 0 {
			return nil, input.ErrNoNamespaces
		}
	}
	var unknown diagnostic.List
	for _, name := range s.Names {
		var found diagnostic.List
		if s.Namespaces[name], err = o.Inventory.NamespaceFor(policies, name); errors.As(err, &found) {
			unknown = append(unknown, found...)
		}
	}
	if len(unknown) > 0 {
		return nil, unknown
	}
	s.Survey = policies.Set().Survey(workload.EngineNodes(s.Nodes))
	for i, name := range s.Names {
		if s.Views[name] = s.Survey.View(s.Namespaces[name]); o.Progress != nil {
			o.Progress(i+1, len(s.Names))
		}
	}
	return s, nil
}

// Hold is where a workload's pods would wait at the gate.
type Hold struct {
	// Fits counts the nodes that it could land on.
	Fits int
	// Nodes holds those of them where it is held, as indexes.
	Nodes []int
}

// Hold works out where w, whose namespace must be in scope, is held.
func (s *Scope) Hold(w *workload.Workload) Hold {
	var hold Hold
	if w.Pod.Spec.NodeName != "" {
		if i, found := s.NodeIndex(w); found {
			if hold.Fits = 1; !w.Finished() && !s.Deliver(w, i).Ready && w.Gated() {
				hold.Nodes = []int{i}
			}
		}
		return hold
	}
	var unready engine.NodeSet
	if w.Gated() {
		unready = s.Survey.Unready(s.Namespaces[w.Namespace], w.Request)
	}
	placement, ready := w.Placement(), unready.Len() == 0
	for i, node := range s.Nodes {
		if placement.Obstacle(node) != "" {
			continue
		}
		if hold.Fits++; ready {
			break // it is enough to know that it fits somewhere
		} else if unready.Has(i) {
			hold.Nodes = append(hold.Nodes, i)
		}
	}
	return hold
}

// NodeIndex returns the index in Nodes of the node that w is bound to, and whether it is there.
func (s *Scope) NodeIndex(w *workload.Workload) (int, bool) {
	return slices.BinarySearchFunc(s.Nodes, w.Pod.Spec.NodeName, func(n *workload.Node, name string) int { return cmp.Compare(n.Name(), name) })
}

// Deliver answers as the controller would for w on the node of that index.
func (s *Scope) Deliver(w *workload.Workload, node int) engine.Delivery {
	return w.Deliver(s.Policies.Set().Decide(s.Namespaces[w.Namespace], s.Nodes[node].Node), s.Nodes[node])
}

// Lacks names the required attributes that w lacks on a node, with their reasons.
func (s *Scope) Lacks(w *workload.Workload, node int) []string {
	var lacks []string
	for i, o := range s.Deliver(w, node).Outcomes {
		if !o.Visible && w.Request.Asks[i].Required {
			lacks = append(lacks, fmt.Sprintf("%s (%s)", o.Attribute, o.Reason))
		}
	}
	return lacks
}

// Workloads returns those in scope that the controller answers.
func (s *Scope) Workloads(inv *input.Inventory) []*workload.Workload {
	return slices.DeleteFunc(inv.Workloads(), func(w *workload.Workload) bool { return !w.Served || !s.Covers(w) })
}

// Covers reports whether w is in scope. It leaves an old ReplicaSet or a Job to the Deployment or CronJob that made it.
func (s *Scope) Covers(w *workload.Workload) bool {
	isMade := w.Kind == "ReplicaSet" && w.Owner.Kind == "Deployment" || w.Kind == "Job" && w.Owner.Kind == "CronJob"
	return s.Namespaces[w.Namespace] != nil && !isMade
}
