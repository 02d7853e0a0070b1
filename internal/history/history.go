// Package history records when the text of a pod's attributes changed. The
// controller writes the record, and the plugin reads from it whether a running
// container's env is still what the pod's annotations say.
//
// The record contains no text, since a namespace may have lost the right to see it.
// It contains fingerprints, which only the controller can make.
package history

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
)

// ConditionType is the pod condition whose message is the record. It is not an
// annotation, because that would count toward the size limit that the values share.
const ConditionType corev1.PodConditionType = v1alpha1.Group + "/Changed"

const (
	// maxChanges bounds the record. Older changes are dropped.
	maxChanges = 16
	// maxMessageBytes is more than the controller ever writes. A longer message is ignored, since
	// whoever may write a pod's status can put anything there, and the controller keeps it in memory.
	maxMessageBytes = 8 << 10
	// fingerprintBytes is how much of its HMAC a fingerprint keeps.
	fingerprintBytes = 9
)

// History is every change to a pod's attributes after Since, oldest first. Its times
// are whole seconds, as the kubelet's are.
type History struct {
	// Since is zero if the record goes back to the pod's creation.
	Since   time.Time `json:"since,omitzero"`
	Changes []Change  `json:"changes"`
}

// Change is one attribute's change. Old and New are fingerprints.
type Change struct {
	At        time.Time        `json:"at"`
	Attribute engine.Attribute `json:"attribute"`
	Old       string           `json:"old,omitempty"`
	New       string           `json:"new,omitempty"`
}

// Fingerprint stands for an attribute's text in one namespace. Without the key,
// a guess at the text cannot be checked against it. The fingerprint of "" is "".
func Fingerprint(key []byte, namespace string, attribute engine.Attribute, text string) string {
	if text == "" {
		return ""
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(namespace + "\x00" + string(attribute) + "\x00" + text))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:fingerprintBytes])
}

// Message returns the record that a pod has, still encoded. It is empty if there is none.
func Message(pod *corev1.Pod) string { return messageOf(pod, ConditionType) }

func messageOf(pod *corev1.Pod, conditionType corev1.PodConditionType) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == conditionType && len(condition.Message) <= maxMessageBytes {
			return condition.Message
		}
	}
	return ""
}

// Parse reads a pod's record, given the pod's annotation [engine.KeyChangedAt]. A pod
// without that annotation has never had a change.
//
// A record that is damaged, or that does not end at that time, has missed a change. None
// of it is used then, and the result says only that nothing has changed since that time.
func Parse(message, changedAt string) History {
	lastChange, err := time.Parse(time.RFC3339, changedAt)
	if err != nil {
		return History{}
	}
	lastChange = lastChange.Truncate(time.Second)
	var recorded History
	if err := json.Unmarshal([]byte(message), &recorded); err != nil || !recorded.endsAt(lastChange) {
		return History{Since: lastChange}
	}
	return recorded
}

func (h History) endsAt(t time.Time) bool { return len(h.Changes) > 0 && h.End().Equal(t) }

// End returns the time of the last change, or zero if there has been none.
func (h History) End() time.Time {
	if len(h.Changes) == 0 {
		return h.Since
	}
	return h.Changes[len(h.Changes)-1].At
}

// Condition adds changes, of which there must be at least one, and returns the pod
// condition that stores the result.
func (h History) Condition(added []Change) corev1.PodCondition {
	h.Changes = slices.Concat(h.Changes, added)
	if excess := len(h.Changes) - maxChanges; excess > 0 {
		h.Since = h.Changes[excess-1].At
		h.Changes = h.Changes[excess:]
	}
	// Encoding fails only for a time outside the years 0 to 9999.
	message, _ := json.Marshal(h)
	return corev1.PodCondition{
		Type:               ConditionType,
		Status:             corev1.ConditionTrue,
		Reason:             "NodeInfoChanged",
		Message:            string(message),
		LastTransitionTime: metav1.NewTime(added[len(added)-1].At),
	}
}

// Comparison tells how an attribute's text at some time compares with its text now.
type Comparison int

// The comparisons.
const (
	// Unrecorded means that something changed since, and the record does not say what.
	Unrecorded Comparison = iota
	// TooClose means that the attribute changed in the same second, so either text is possible.
	TooClose
	// Same means that the attribute has not changed since, or has changed back.
	Same
	// Different means that the attribute now has another text.
	Different
)

// Compare tells whether a container that started at some time read the text that an
// attribute has now. Set awaited if the gate kept the container from starting until
// the attribute was there.
func (h History) Compare(attribute engine.Attribute, started time.Time, awaited bool) Comparison {
	if started.Before(h.Since) {
		return Unrecorded
	}
	var later []Change
	for _, change := range h.changesFrom(attribute, started) {
		if change.At.After(started) {
			later = append(later, change)
			continue
		}
		// The change came in the second in which the container started. Their order is
		// known only if the change delivered the value that the container was waiting for.
		cameBeforeStart := awaited && change.Old == ""
		if !cameBeforeStart {
			return TooClose
		}
	}
	if len(later) == 0 || later[0].Old == later[len(later)-1].New {
		return Same
	}
	return Different
}

// CompareDuring is [History.Compare] for text that was read at some unknown time in a period.
func (h History) CompareDuring(attribute engine.Attribute, from, to time.Time) Comparison {
	if from.Before(h.Since) {
		return Unrecorded
	}
	if changes := h.changesFrom(attribute, from); len(changes) > 0 && !changes[0].At.After(to) {
		return TooClose
	}
	return h.Compare(attribute, to, false)
}

// MayHaveHadOtherText reports whether, at some time in a period, an attribute may have had a text
// that it does not have now. Having none does not count.
func (h History) MayHaveHadOtherText(attribute engine.Attribute, from, to time.Time) bool {
	changes := h.changesFrom(attribute, from)
	for _, change := range changes {
		if change.Old != "" && change.Old != changes[len(changes)-1].New {
			return true
		}
		if change.At.After(to) {
			break
		}
	}
	return from.Before(h.Since)
}

// HasRemoval reports whether the last recorded change of an attribute took its text away.
func (h History) HasRemoval(attribute engine.Attribute) bool {
	changes := h.changesFrom(attribute, time.Time{})
	return len(changes) > 0 && changes[len(changes)-1].New == ""
}

// changesFrom returns an attribute's changes at or after a time.
func (h History) changesFrom(attribute engine.Attribute, from time.Time) []Change {
	return slices.DeleteFunc(slices.Clone(h.Changes), func(change Change) bool { return change.Attribute != attribute || change.At.Before(from) })
}
