package audit

import (
	"fmt"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/scope"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// checkWorkloads runs the checks that look at workloads and their pods.
func (a *Audit) checkWorkloads() {
	workloads := a.scope.Workloads(a.inv)
	a.skipUnseenWorkloads(workloads)
	a.checkRequests(workloads)
	for _, w := range workloads {
		if w.Exists {
			a.checkWired(w)
			a.checkDrift(w)
			a.checkStaleEnv(w)
		}
	}
	a.checkUnserved()
	a.checkUnknownKinds()
}

// skipUnseenWorkloads says which checks lack the workloads or pods that they look at.
func (a *Audit) skipUnseenWorkloads(workloads []*workload.Workload) {
	if forbidden := a.inv.ForbiddenWorkloads; len(forbidden) > 0 {
		reason := "you may not list " + strings.Join(forbidden, ", ")
		a.skip(reason, unmetRequest)
		if slices.Contains(forbidden, "pods") {
			a.skip(reason, drift, unwired, staleEnv)
		}
		return
	}
	// A cluster that lists no workloads has none. Files may simply leave them out.
	if a.inv.Cluster != nil {
		return
	}
	if len(workloads) == 0 {
		a.skip("no workload that uses nodeinfo was given", unmetRequest, drift, unwired, staleEnv)
	} else if !slices.ContainsFunc(workloads, func(w *workload.Workload) bool { return w.Exists }) {
		a.skip("no running pod that uses nodeinfo was given", drift, unwired, staleEnv)
	}
}

// checkRequests finds the workloads whose pods would be refused, or held on some node that they fit.
func (a *Audit) checkRequests(workloads []*workload.Workload) {
	var fitNowhere []string
	// Of the held pods that share an owner, only the first is reported.
	reportedOwners := map[workload.Ref]bool{}
	for _, w := range workloads {
		held := a.scope.WhereHeld(w)
		if held.Fits == 0 {
			fitNowhere = append(fitNowhere, w.Namespace+"/"+w.String())
		}
		if w.Problems.HasErrors() {
			a.addRefused(w)
			continue
		}
		if len(held.Nodes) == 0 || reportedOwners[w.Owner] {
			continue
		}
		a.addHeld(w, held)
		if w.Owner != (workload.Ref{}) {
			reportedOwners[w.Owner] = true
		}
	}
	if len(fitNowhere) > 0 {
		a.skip("no node that was given fits "+plural.Some(fitNowhere, 3), unmetRequest)
	}
}

// addRefused reports the first error among the workload's problems.
func (a *Audit) addRefused(w *workload.Workload) {
	first := slices.IndexFunc(w.Problems, func(d diagnostic.Diagnostic) bool { return !d.Warning })
	message := fmt.Sprintf("%s has its pods refused: %s", w, w.Problems[first].Message)
	a.addOnWorkload(unmetRequest, w, message, "see `kubectl nodeinfo preview "+w.String()+"`")
}

func (a *Audit) addHeld(w *workload.Workload, held scope.Held) {
	const fix = "allow the attribute, list it in nodeinfo.dev/optional, or keep the pod off those nodes; " +
		"`kubectl nodeinfo preview --explain` says why it is missing"
	state := fmt.Sprintf("is held on %d of %s that it fits", len(held.Nodes), plural.Count(held.Fits, "node"))
	if w.Runs() {
		state = "runs, but a restart would be held"
	}
	example := held.Nodes[0]
	missing := plural.Some(a.scope.Missing(w, example), 3)
	message := fmt.Sprintf("%s %s: on %s it lacks %s", w, state, a.scope.Nodes[example].Name(), missing)
	a.addOnWorkload(unmetRequest, w, message, fix)
}

// checkWired reports a pod that got past admission without being wired, or without the gate.
func (a *Audit) checkWired(pod *workload.Workload) {
	const fix = "delete the pod, so that it is admitted again; `kubectl nodeinfo wire` makes a manifest that needs no admission"
	if pod.Finished() {
		return
	}
	if pod.Unwired() {
		message := pod.String() + " has shorthand that was never wired, so it receives nothing by it"
		a.addOnWorkload(unwired, pod, message, fix)
	} else if pod.RanUngated() {
		message := pod.String() + " has a reference that was never gated, so a container may have started without its value"
		a.addOnWorkload(unwired, pod, message, fix)
	}
}

// checkDrift reports a bound pod that does not have what the policies give it.
func (a *Audit) checkDrift(pod *workload.Workload) {
	node, found := a.scope.NodeIndex(pod)
	if !found {
		return
	}
	if keys := pod.Drift(a.scope.Deliver(pod, node)); len(keys) > 0 {
		message := fmt.Sprintf("%s differs from the policies' answer in %s", pod, plural.Some(keys, 3))
		a.addOnWorkload(drift, pod, message, "if these policies are the cluster's and this lasts, run `kubectl nodeinfo doctor`")
	}
}

// checkStaleEnv reports a pod whose values changed after some of its containers started.
func (a *Audit) checkStaleEnv(pod *workload.Workload) {
	containers := pod.StaleEnv()
	if len(containers) == 0 {
		return
	}
	message := fmt.Sprintf("%s: the env of %s dates from before its values changed", pod, strings.Join(containers, ", "))
	if changedAt := pod.Pod.Annotations[engine.KeyChangedAt]; changedAt != "" {
		message += ", at " + changedAt
	}
	a.addOnWorkload(staleEnv, pod, message, "restart the pod; files follow changes, but env vars do not")
}

// checkUnserved finds the workloads that ask for something in a namespace that the controller does not serve.
func (a *Audit) checkUnserved() {
	for _, w := range a.inv.Workloads() {
		if w.Served || w.Static || w.Finished() || !w.Asks() || !a.scope.Covers(w) {
			continue
		}
		// The finding on a pod's owner stands for the pod too.
		if w.Kind == "Pod" && a.inv.Workload(w.Owner) != nil {
			continue
		}
		message := w.String() + " receives nothing, since nodeinfo does not serve its namespace"
		a.addOnWorkload(unmetRequest, w, message, "move it, or take the namespace out of the chart's excludeNamespaces")
	}
}

// checkUnknownKinds reports the objects that carry nodeinfo's keys, but are of no kind that the audit can check.
func (a *Audit) checkUnknownKinds() {
	for _, object := range a.inv.Unchecked {
		if a.onlyNamespace != "" && object.Namespace != a.onlyNamespace {
			continue
		}
		warning := object.Warning()
		a.add(uncheckedWorkload, Finding{
			Namespace: object.Namespace,
			Object:    object.String(),
			Position:  object.Position,
			Message:   warning.Message,
			Fix:       warning.Hint,
		})
	}
	if a.inv.Cluster != nil {
		a.skip("the cluster's custom resources are not listed, though their pods are checked", uncheckedWorkload)
	}
}

func (a *Audit) addOnWorkload(check Check, w *workload.Workload, message, fix string) {
	a.add(check, Finding{Namespace: w.Namespace, Object: w.String(), Position: w.Position, Message: message, Fix: fix})
}
