package doctor

import (
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Outage is what happens to a workload's new pods while the controller is down.
type Outage string

// A new pod is refused at admission, is admitted and held at the gate, or starts without its values.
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

// unlistedNotes says which workloads were left unread.
func (d *doctor) unlistedNotes() []string {
	var notes []string
	where := ""
	if only := d.inv.OnlyNamespace; only != "" {
		where = " in namespace " + only
		notes = append(notes, "You may not list the workloads of every namespace, so only namespace "+only+" was looked at.")
	}
	if len(d.inv.ForbiddenWorkloads) > 0 {
		forbidden := strings.Join(d.inv.ForbiddenWorkloads, ", ")
		notes = append(notes, "You may not list "+forbidden+where+", so those that depend on nodeinfo are not shown.")
	}
	return append(notes, "Custom resources were not listed. "+
		"One that has no pod now is not shown, and any other is shown as its pods.")
}

// dependents lists the workloads that the controller answers. An owner stands for the objects that it makes.
func (d *doctor) dependents() []Dependent {
	var dependents []Dependent
	for _, w := range d.inv.Workloads() {
		if !w.Request.Active || !w.Served || d.isListedByOwner(w) {
			continue
		}
		dependent := Dependent{Namespace: w.Namespace, Workload: w.String(), InOutage: inOutage(w)}
		for _, ask := range w.Request.Asks {
			dependent.Attributes = append(dependent.Attributes, ask.Attribute)
		}
		dependents = append(dependents, dependent)
	}
	return dependents
}

// kindMadeBy gives the kind of object that each kind of workload makes from its template.
var kindMadeBy = map[string]string{
	"Deployment":            "ReplicaSet",
	"CronJob":               "Job",
	"ReplicaSet":            "Pod",
	"ReplicationController": "Pod",
	"StatefulSet":           "Pod",
	"DaemonSet":             "Pod",
	"Job":                   "Pod",
}

// isListedByOwner reports whether w was made from the template of an owner that asks
// too. Any other owner, such as a Pod that owns a StatefulSet, says nothing about w.
func (d *doctor) isListedByOwner(w *workload.Workload) bool {
	owner := d.inv.Workload(w.Owner)
	return owner != nil && owner.Request.Active && kindMadeBy[owner.Kind] == w.Kind
}

// inOutage asks the engine what admission would do with a new pod of w while the controller is down.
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
