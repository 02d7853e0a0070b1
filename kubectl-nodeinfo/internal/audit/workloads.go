package audit

import (
	"fmt"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

func (a *Audit) checkWorkloads() {
	workloads := a.Workloads(a.Inventory)
	switch {
	case len(a.Inventory.ForbiddenWorkloads) > 0:
		reason := "you may not list " + strings.Join(a.Inventory.ForbiddenWorkloads, ", ")
		if a.skip(reason, unmetRequest); slices.Contains(a.Inventory.ForbiddenWorkloads, "pods") {
			a.skip(reason, drift, unwired, staleEnv)
		}
	case a.Inventory.Cluster != nil:
	case len(workloads) == 0:
		a.skip("no workload that uses nodeinfo was given", unmetRequest, drift, unwired, staleEnv)
	case !slices.ContainsFunc(workloads, func(w *workload.Workload) bool { return w.Exists }):
		a.skip("no running pod that uses nodeinfo was given", drift, unwired, staleEnv)
	}

	var homeless []string
	heldOwners := map[workload.Ref]bool{}
	for _, w := range workloads {
		hold := a.Hold(w)
		if hold.Fits == 0 {
			homeless = append(homeless, w.Namespace+"/"+w.String())
		}
		switch {
		case w.Problems.HasErrors():
			firstError := w.Problems[slices.IndexFunc(w.Problems, func(d diagnostic.Diagnostic) bool { return !d.Warning })]
			a.addOn(w, unmetRequest, w.String()+" has its pods refused: "+firstError.Message, "see `kubectl nodeinfo preview "+w.String()+"`")
		case len(hold.Nodes) > 0 && !heldOwners[w.Owner]: // one pod speaks for its siblings
			heldOwners[w.Owner] = w.Owner != workload.Ref{}
			example := hold.Nodes[0]
			fate := fmt.Sprintf("is held on %d of %s that it fits", len(hold.Nodes), plural.Count(hold.Fits, "node"))
			if w.Runs() {
				fate = "runs, but a restart would be held"
			}
			a.addOn(w, unmetRequest,
				fmt.Sprintf("%s %s: on %s it lacks %s", w, fate,
					a.Nodes[example].Name(), plural.Some(a.Lacks(w, example), 3)),
				"allow the attribute, list it in nodeinfo.dev/optional, or keep the pod off those nodes; `kubectl nodeinfo preview --explain` says why it is missing")
		}
		if w.Exists {
			a.checkPod(w)
		}
	}
	a.checkUnserved()
	if len(homeless) > 0 {
		a.skip("no node that was given fits "+plural.Some(homeless, 3), unmetRequest)
	}

	for _, u := range a.Inventory.Unchecked {
		if a.Namespace == "" || u.Namespace == a.Namespace {
			warning := u.Warning()
			a.add(uncheckedWorkload, Finding{Namespace: u.Namespace, Object: u.String(), Position: u.Position, Message: warning.Message, Fix: warning.Hint})
		}
	}
	if a.Inventory.Cluster != nil {
		a.skip("the cluster's custom resources are not listed, though their pods are checked", uncheckedWorkload)
	}
}

func (a *Audit) addOn(w *workload.Workload, c Check, message, fix string) {
	a.add(c, Finding{Namespace: w.Namespace, Object: w.String(), Position: w.Position, Message: message, Fix: fix})
}

func (a *Audit) checkPod(w *workload.Workload) {
	const readmit = "delete the pod, so that it is admitted again; `kubectl nodeinfo wire` makes a manifest that needs no admission"
	switch {
	case w.Finished():
	case w.Unwired():
		a.addOn(w, unwired, w.String()+" has shorthand that was never wired, so it receives nothing by it", readmit)
	case w.RanUngated():
		a.addOn(w, unwired, w.String()+" has a reference that was never gated, so a container may have started without its value", readmit)
	}
	if node, bound := a.NodeIndex(w); bound {
		if keys := w.Drift(a.Deliver(w, node)); len(keys) > 0 {
			a.addOn(w, drift, fmt.Sprintf("%s differs from the policies' answer in %s", w, plural.Some(keys, 3)),
				"if these policies are the cluster's and this lasts, run `kubectl nodeinfo doctor`")
		}
	}

	if stale := w.StaleEnv(); len(stale) > 0 {
		message := fmt.Sprintf("%s: the env of %s dates from before its values changed", w, strings.Join(stale, ", "))
		if changed := w.Pod.Annotations[engine.KeyChangedAt]; changed != "" {
			message += ", at " + changed
		}
		a.addOn(w, staleEnv, message, "restart the pod; files follow changes, but env vars do not")
	}
}

// checkUnserved finds the workloads that ask for something in a namespace that the controller does not serve.
func (a *Audit) checkUnserved() {
	for _, w := range a.Inventory.Workloads() {
		speaksForItself := a.Covers(w) && !w.Finished() && (w.Kind != "Pod" || a.Inventory.Workload(w.Owner) == nil)
		if !w.Served && !w.Static && w.Asks() && speaksForItself {
			a.addOn(w, unmetRequest, w.String()+" receives nothing, since nodeinfo does not serve its namespace",
				"move it, or take the namespace out of the chart's excludeNamespaces")
		}
	}
}
