package audit

import (
	"fmt"
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/baseline"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/explain"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

func (a *Audit) checkBaseline(reviewed *baseline.File) {
	if reviewed == nil {
		a.skip("no --baseline was given", newExposure)
		return
	}
	fix := fmt.Sprintf("if that is meant, approve it: run again with --update-baseline, and commit %s", reviewed.Path)
	for _, name := range a.Names {
		approvals := reviewed.For(name)
		for i := range a.Views[name].Exposures {
			e := &a.Views[name].Exposures[i]
			approved, newInputs := approvals.Check(e.Attribute, e.DerivedFrom)
			message := string(e.Attribute) + " is visible, and not approved"
			switch {
			case approved && len(newInputs) == 0:
				continue
			case approved:
				message = fmt.Sprintf("%s now reads %s, which is not approved", e.Attribute, explain.ListAttributes(newInputs))
			case len(newInputs) > 0:
				message += "; it reads " + explain.ListAttributes(newInputs)
			}
			f := a.about(e, message, fix)
			f.Namespace = name
			a.add(newExposure, f)
		}
	}
}

// UpdateBaseline approves what the audit sees.
func (a *Audit) UpdateBaseline(reviewed *baseline.File) (changed bool, err error) {
	seen := baseline.Seen{}
	for name, view := range a.Views {
		seen[name] = map[engine.Attribute][]engine.Attribute{}
		for _, e := range view.Exposures {
			seen[name][e.Attribute] = e.DerivedFrom
		}
	}
	return reviewed.Update(seen, a.dormant)
}

// dormant keeps a baseline still while nodes come and go: an approval is
// dropped only when the policies, and not the nodes, have ended it.
func (a *Audit) dormant(namespace string, attribute, read engine.Attribute) bool {
	set := a.Policies.Set()
	ns, audited := a.Namespaces[namespace]
	switch {
	case !audited:
		return a.Namespace != ""
	case read != "": // a fallback that no node needs today, or a key of a loop
		e := a.Views[namespace].Exposure(attribute)
		return e != nil && slices.ContainsFunc(e.Rules, func(rule engine.RuleRef) bool { return set.Reads(rule).Covers(read) })
	case slices.ContainsFunc(a.Nodes, func(node *workload.Node) bool { _, has := node.Get(attribute); return has }):
		return false
	}
	d := set.Decide(ns, a.Nodes[0].Node)
	if d.Outcome(attribute).Reason != engine.Absent {
		return false
	}
	// No node has it. It stays if an allow is true for it, or might be on another node.
	return attribute.Source() == "value" || slices.ContainsFunc(d.Trace(attribute), func(s engine.Step) bool {
		reads := set.Reads(s.Rule)
		varies := reads.NodeName || reads.AttrValue || len(reads.Attributes)+len(reads.Sources) > 0
		return s.Rule.Kind == engine.KindAllow && (s.Holds || s.Err != nil || varies)
	})
}
