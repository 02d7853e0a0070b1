package doctor

import (
	"context"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Outage is what happens to a workload's new pods while the controller is down.
type Outage string

// The outages.
const (
	Refused Outage = "refused"
	Held    Outage = "held"
	Starts  Outage = "starts"
)

// Dependent is a workload that uses nodeinfo.
type Dependent struct {
	Namespace  string             `json:"namespace"`
	Workload   string             `json:"workload"`
	Attributes []engine.Attribute `json:"attributes"`
	InOutage   Outage             `json:"inOutage"`
}

func (d *doctor) podsForbidden() bool { return slices.Contains(d.inv.ForbiddenWorkloads, "pods") }

// noteUnlisted says which workloads were left unread.
func (d *doctor) noteUnlisted() {
	forbidden := d.inv.ForbiddenWorkloads
	where := ""
	if d.inv.OnlyNamespace != "" {
		where = " in namespace " + d.inv.OnlyNamespace
		d.note("You may not list the workloads of every namespace, so only namespace " + d.inv.OnlyNamespace + " was looked at.")
	}
	if len(forbidden) > 0 {
		d.note("You may not list " + strings.Join(forbidden, ", ") + where + ", so those that depend on nodeinfo are not shown.")
	}
	d.note("Custom resources were not listed. One that has no pod now is not shown, and any other is shown as its pods.")
}

func (d *doctor) note(text string) { d.report.Notes = append(d.report.Notes, text) }

func (d *doctor) listDependents() {
	for _, w := range d.inv.Workloads() {
		if !w.Request.Active || !w.Served || d.isListedByOwner(w) {
			continue
		}
		dependent := Dependent{Namespace: w.Namespace, Workload: w.String(), InOutage: inOutage(w)}
		for _, ask := range w.Request.Asks {
			dependent.Attributes = append(dependent.Attributes, ask.Attribute)
		}
		d.report.Workloads = append(d.report.Workloads, dependent)
	}
}

// makes gives the kind of object that each kind of workload makes from its template.
var makes = map[string]string{
	"Deployment": "ReplicaSet", "CronJob": "Job",
	"ReplicaSet": "Pod", "ReplicationController": "Pod", "StatefulSet": "Pod", "DaemonSet": "Pod", "Job": "Pod",
}

// isListedByOwner reports whether w was made from the template of an owner that asks
// too. Any other owner, such as a Pod that owns a StatefulSet, says nothing about w.
func (d *doctor) isListedByOwner(w *workload.Workload) bool {
	owner := d.inv.Workload(w.Owner)
	return owner != nil && owner.Request.Active && makes[owner.Kind] == w.Kind
}

func inOutage(w *workload.Workload) Outage {
	admission := engine.Admit(w.Submitted, engine.AdmitOptions{ControllerDown: true})
	switch {
	case admission.Refused:
		return Refused
	case workload.IsGated(admission.Pod):
		return Held
	}
	return Starts
}

func (d *doctor) pods(context.Context) (Result, error) {
	var waiting, running, unanswered, unserved []string
	for _, w := range d.inv.Workloads() {
		name := w.Namespace + "/" + w.Name
		switch {
		case !w.Exists || w.Static || w.Finished():
		case !w.Served:
			if w.Asks() {
				unserved = append(unserved, name)
			}
		case !w.Request.Active || w.Pod.Spec.NodeName == "" || w.Pod.Annotations[engine.KeyReady] != "":
		case w.Pod.Annotations[engine.KeyMissing] == "":
			unanswered = append(unanswered, name)
		case w.Gated() && w.Runs():
			running = append(running, name)
		case w.Gated():
			waiting = append(waiting, name)
		}
	}
	const explain = "kubectl nodeinfo preview pod/NAME -n NAMESPACE --explain"
	switch {
	case len(unanswered) > 0:
		return warning("the controller has not answered "+plural.Some(unanswered, 3), "if that lasts, read its log: "+d.readLog())
	case len(waiting) > 0:
		return warning("these lack a required attribute: "+plural.Some(waiting, 3), explain)
	case len(running) > 0:
		return warning("these run, but lack a required attribute, so a restart would be held: "+plural.Some(running, 3), explain)
	case len(unserved) > 0:
		return warning("these ask for attributes in a namespace that is not served: "+plural.Some(unserved, 3),
			"move them, or take the namespace out of the chart's excludeNamespaces")
	case d.podsForbidden():
		return skipped("you may not list pods in namespace "+d.inv.OnlyNamespace, "choose another namespace with -n")
	case d.inv.OnlyNamespace != "":
		return skipped("no pod in namespace "+d.inv.OnlyNamespace+" waits for an answer or an attribute, and you may not list those elsewhere", "")
	}
	return healthy("no pod waits for an answer or an attribute")
}
