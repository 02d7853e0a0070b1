package audit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
)

// Scope is some namespaces, decided on every node under one set of policies.
type Scope struct {
	Policies *input.Policies
	Nodes    []*input.Node
	Survey   *engine.Survey
	// Names is sorted.
	Names      []string
	Namespaces map[string]*engine.Namespace
	Views      map[string]*engine.View
}

// NewScope surveys the inventory under policies.
func NewScope(o Options, policies *input.Policies) (*Scope, error) {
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
	s.Survey = policies.Set().Survey(input.EngineNodes(s.Nodes))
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
func (s *Scope) Hold(w *input.Workload) Hold {
	var hold Hold
	if w.Pod.Spec.NodeName != "" {
		if i, found := s.nodeIndex(w); found {
			if hold.Fits = 1; !w.Finished() && !s.deliver(w, i).Ready && w.Gated() {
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

func (s *Scope) nodeIndex(w *input.Workload) (int, bool) {
	return slices.BinarySearchFunc(s.Nodes, w.Pod.Spec.NodeName, func(n *input.Node, name string) int { return cmp.Compare(n.Name(), name) })
}

func (s *Scope) deliver(w *input.Workload, node int) engine.Delivery {
	return w.Deliver(s.Policies.Set().Decide(s.Namespaces[w.Namespace], s.Nodes[node].Node), s.Nodes[node])
}

// Lacks names the required attributes that w lacks on a node, with their reasons.
func (s *Scope) Lacks(w *input.Workload, node int) []string {
	var lacks []string
	for i, o := range s.deliver(w, node).Outcomes {
		if !o.Visible && w.Request.Asks[i].Required {
			lacks = append(lacks, fmt.Sprintf("%s (%s)", o.Attribute, o.Reason))
		}
	}
	return lacks
}

// Workloads returns those in scope that the controller answers.
func (s *Scope) Workloads(inv *input.Inventory) []*input.Workload {
	return slices.DeleteFunc(inv.Workloads(), func(w *input.Workload) bool { return !w.Served || !s.covers(w) })
}

// covers leaves an old ReplicaSet or a Job to the Deployment or CronJob that made it.
func (s *Scope) covers(w *input.Workload) bool {
	isMade := w.Kind == "ReplicaSet" && w.Owner.Kind == "Deployment" || w.Kind == "Job" && w.Owner.Kind == "CronJob"
	return s.Namespaces[w.Namespace] != nil && !isMade
}
