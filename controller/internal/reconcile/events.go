package reconcile

import (
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
)

// maxListBytes bounds a list of attributes, to keep an Event within the API server's limit of 1 KiB.
const maxListBytes = 700

// events tells tenants what happened to their pods, through Kubernetes Events. It never
// gives a value, or the reason why a policy withholds one.
type events struct {
	recorder record.EventRecorder

	mu sync.Mutex
	// warned has the standing warnings of the few pods that have any, so that each is raised once.
	warned map[state.Key]warnings
}

// warnings is what stays wrong with one pod until something changes.
type warnings struct {
	uid types.UID
	// unavailable lists the required attributes that the pod lacks.
	unavailable string
	// unlabelled lists the attributes that the pod wants as labels, and that are not valid as labels.
	unlabelled string
	// pinDiffers lists the pinned attributes for which the node would give other text, or none.
	pinDiffers string
	// unpinned lists the pinned attributes that the pod would lose at a change to its node.
	unpinned string
	// pinWithholds lists the attributes that the pod lacks because its node gives other text than the pinned one.
	pinWithholds string
}

func newEvents(recorder record.EventRecorder) *events {
	return &events{recorder: recorder, warned: map[state.Key]warnings{}}
}

// reportApplied is called once a pod is in line with a plan, which may have been empty.
// The pod is given as it was before the plan.
func (e *events) reportApplied(pod *state.Pod, applied plan) {
	if pod.Finished {
		e.forget(pod.Key)
		return
	}
	e.reportWarnings(pod, applied.delivery)
	// A required attribute that goes has its warning, and needs no second Event.
	unavailable := unavailableOf(pod, applied.delivery)
	changed := slices.DeleteFunc(applied.changedAttributes(pod), func(a engine.Attribute) bool { return slices.Contains(unavailable, a) })
	if len(changed) > 0 {
		e.raise(pod, corev1.EventTypeNormal, "NodeInfoChanged",
			"Node attributes changed, and files follow now, env vars at the next restart: "+listAttributes(changed))
	}
	opensGate := applied.annotations[engine.KeyReady] != nil
	if pod.Held() && opensGate {
		e.raise(pod, corev1.EventTypeNormal, "NodeInfoDelivered", "Every required node attribute is now delivered")
	}
}

// reportWarnings raises each warning about a delivery that the pod has not had already.
func (e *events) reportWarnings(pod *state.Pod, delivery engine.Delivery) {
	current := warningsOf(pod, delivery)
	if current == (warnings{uid: pod.UID}) {
		e.forget(pod.Key)
		return
	}
	previous := e.remember(pod.Key, current)
	warnIfNew := func(attributes, before, reason, message string) {
		if attributes != "" && attributes != before {
			e.raise(pod, corev1.EventTypeWarning, reason, message+": "+attributes)
		}
	}
	warnIfNew(current.unavailable, previous.unavailable, "NodeInfoUnavailable",
		"Required node attributes are not available")
	warnIfNew(current.unlabelled, previous.unlabelled, "NodeInfoLabelInvalid",
		"No label is set for attributes that a label cannot hold")
	warnIfNew(current.pinDiffers, previous.pinDiffers, "NodeInfoPinDiffers",
		"The pod keeps pinned text that its node no longer gives, and a replacement would not get it")
	warnIfNew(current.unpinned, previous.unpinned, "NodeInfoNotPinned",
		"Under the present policies, these pinned attributes are withdrawn if the node changes them")
	warnIfNew(current.pinWithholds, previous.pinWithholds, "NodeInfoPinWithholds",
		"The pod would now get other text than it pinned, so it goes without until that is mended or the pod is replaced")
}

func warningsOf(pod *state.Pod, delivery engine.Delivery) warnings {
	var pinDiffers, pinWithholds []engine.Attribute
	for _, outcome := range delivery.Outcomes {
		if outcome.PinDiffers {
			pinDiffers = append(pinDiffers, outcome.Attribute)
		}
		if outcome.Reason == engine.Pinned {
			pinWithholds = append(pinWithholds, outcome.Attribute)
		}
	}
	return warnings{
		uid:          pod.UID,
		unavailable:  listAttributes(unavailableOf(pod, delivery)),
		unlabelled:   listAttributes(delivery.Unlabelled),
		pinDiffers:   listAttributes(pinDiffers),
		unpinned:     listAttributes(delivery.Unpinned),
		pinWithholds: listAttributes(pinWithholds),
	}
}

// unavailableOf returns the required attributes that a delivery lacks.
func unavailableOf(pod *state.Pod, delivery engine.Delivery) []engine.Attribute {
	var unavailable []engine.Attribute
	for i, outcome := range delivery.Outcomes {
		if !outcome.Visible && pod.Request.Asks[i].Required {
			unavailable = append(unavailable, outcome.Attribute)
		}
	}
	return unavailable
}

// remember stores a pod's warnings, and returns those that it had before. The warnings
// of an earlier pod of the same name do not count.
func (e *events) remember(key state.Key, current warnings) (previous warnings) {
	e.mu.Lock()
	defer e.mu.Unlock()
	previous = e.warned[key]
	e.warned[key] = current
	if previous.uid != current.uid {
		return warnings{}
	}
	return previous
}

func (e *events) forget(key state.Key) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.warned, key)
}

// reportPatchError tells of a refusal at once, and of any other failure only if patches
// keep failing. It leaves out the API server's message, which may quote the patch.
func (e *events) reportPatchError(pod *state.Pod, err error, keepsFailing bool) {
	switch {
	case isRefusal(err):
		e.raise(pod, corev1.EventTypeWarning, "NodeInfoPatchRefused",
			"The API server refused to update this pod's node attributes: the controller's log has its reason")
	case keepsFailing && !isRace(err):
		e.raise(pod, corev1.EventTypeWarning, "NodeInfoPatchFailed",
			"The API server fails to update this pod's node attributes: the controller's log has its reason")
	}
}

func (e *events) reportFailedWithdrawal(pod *state.Pod, removals plan) {
	attributes := slices.Concat(editedAttributes(removals.annotations), editedAttributes(removals.labels), removals.removedProjections(pod))
	slices.Sort(attributes)
	attributes = slices.Compact(attributes)
	e.raise(pod, corev1.EventTypeWarning, "NodeInfoWithdrawalFailed",
		"Node attributes could not be taken off this pod: "+listAttributes(attributes))
}

func (e *events) raise(pod *state.Pod, eventType, reason, message string) {
	reference := &corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
	e.recorder.Event(reference, eventType, reason, message)
}

// listAttributes joins as many attributes as fit in maxListBytes.
func listAttributes(attributes []engine.Attribute) string {
	var names []string
	size := 0
	for _, attribute := range attributes {
		size += len(attribute) + len(", ")
		if size > maxListBytes {
			names = append(names, "and more")
			break
		}
		names = append(names, string(attribute))
	}
	return strings.Join(names, ", ")
}
