package results

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
)

// Ask is one attribute that a pod asks for.
type Ask struct {
	Attribute attribute.Attribute
	// Required is false if the pod can start without it.
	Required bool
	// Label is true if it is also wanted as a pod label.
	Label bool
	// Pinned is true if the pod is to have its first text or nothing.
	Pinned bool
}

// Wiring is a pod with its shorthand expanded and the gate added.
type Wiring struct {
	// Pod is a wired copy. Its annotations are unchanged.
	Pod *corev1.Pod
	// Insertions turn the original into Pod when applied in order. They let a
	// caller edit the pod's source, and so keep fields that it does not know.
	Insertions []Insertion
	// Expanded is true if some of them come from the shorthand, and not only from the gate.
	Expanded bool
	// Problems have paths into the original. Whatever has no error is wired.
	Problems []Problem
}

// Insertion adds items to one list of a pod.
type Insertion struct {
	Path Path
	// Create is true if the list is missing or empty until now.
	Create bool
	// Front is true if the items go before those in the list, not after.
	Front bool
	Items []json.RawMessage
}

// AdmitOptions are the circumstances in which a pod is created. The zero value
// is a working controller, in a namespace that it serves.
type AdmitOptions struct {
	// Unserved is true in the controller's own namespace, and in those that the installation leaves out.
	Unserved bool
	// ControllerDown is true while no replica answers the API server.
	ControllerDown bool
	// Final is true once no webhook can change the pod any more. Whatever would
	// have been wired or removed is then a reason to refuse it.
	Final bool
}

// Admission is what nodeinfo does with a pod as it is created.
type Admission struct {
	// Refused is true if, and only if, one of Problems is an error.
	Refused bool
	// Problems have paths into the submitted pod.
	Problems []Problem
	// Served is false for a pod to which the controller never delivers.
	Served bool
	// Pod is the pod as it is stored, before anything is delivered. It may be
	// the submitted pod itself, so it must not be changed.
	Pod *corev1.Pod
	// Insertions are what wiring adds to the submitted pod.
	Insertions []Insertion
	// Expanded is true if some of them come from the shorthand, and not only from the gate.
	Expanded bool
	// Removed holds the paths of the controller-owned annotations and labels that are taken off it.
	Removed []Path
	// Unprojected holds the paths of what projections gave to the pod that it is a copy of. They are
	// taken off in this order, and before the Insertions are made.
	Unprojected []Path
}

// Container is what nodeinfo supplies to one container, without the gate's own
// env var and mount.
type Container struct {
	Name string
	// Starts is false if the gate holds this container, or an init container before it.
	Starts bool
	Env    map[string]string
	// Files is keyed by full path.
	Files map[string]string
}

// IndirectRead is an env var or a file that asks for nothing, but has the text of attributes
// that the pod was given: it reads a label, or all the annotations or labels at once.
type IndirectRead struct {
	// Name is the env var's name, or the file's full path.
	Name   string
	IsFile bool
	// IsLabel is true if it reads labels, and not annotations.
	IsLabel bool
	// Key is empty if it reads them all.
	Key string
}
