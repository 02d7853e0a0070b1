// Package history records when the text of a pod's attributes changed. The
// controller writes the record, and the plugin reads from it whether a running
// container's env is still what the pod's annotations say.
//
// The record holds no text, since a namespace may have lost the right to see it.
// It holds fingerprints, which only the controller can make.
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
)

// ConditionType is the pod condition whose message holds the record. A condition,
// unlike an annotation, takes none of the room that values have.
const ConditionType corev1.PodConditionType = engine.Group + "/Changed"

const (
	// maxChanges bounds the record. Older changes are dropped.
	maxChanges = 16
	// maxMessage is more than the controller ever writes. Whoever may write a pod's
	// status can put anything there, and the controller keeps the message in memory.
	maxMessage = 8 << 10
)

// History holds every change to a pod's attributes after Since. Its times are whole seconds, as the kubelet's are.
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
func Fingerprint(key []byte, namespace string, a engine.Attribute, text string) string {
	const length = 9
	if text == "" {
		return ""
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(namespace + "\x00" + string(a) + "\x00" + text))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:length])
}

// Message returns the record that a pod has, still encoded. It is empty if there is none.
func Message(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == ConditionType && len(condition.Message) <= maxMessage {
			return condition.Message
		}
	}
	return ""
}

// Parse reads a pod's record, given its annotation [engine.KeyChangedAt]. A record
// that does not end at that time has missed a change, so none of it is used.
func Parse(message, changedAt string) History {
	last, err := time.Parse(time.RFC3339, changedAt)
	if err != nil {
		return History{}
	}
	last = last.Truncate(time.Second)
	var h History
	if json.Unmarshal([]byte(message), &h) != nil || len(h.Changes) == 0 || !h.Changes[len(h.Changes)-1].At.Equal(last) {
		return History{Since: last}
	}
	return h
}

// Condition returns the pod condition that holds the record with more changes, of which there must be some.
func (h History) Condition(more []Change) corev1.PodCondition {
	h.Changes = slices.Concat(h.Changes, more)
	if excess := len(h.Changes) - maxChanges; excess > 0 {
		h.Since = h.Changes[excess-1].At
		h.Changes = h.Changes[excess:]
	}
	message, _ := json.Marshal(h) // strings and times of this era always encode
	return corev1.PodCondition{
		Type: ConditionType, Status: corev1.ConditionTrue, Reason: "NodeInfoChanged", Message: string(message),
		LastTransitionTime: metav1.NewTime(more[len(more)-1].At),
	}
}

// Comparison tells how an attribute's text at some time compares with its text now.
type Comparison int

// The comparisons.
const (
	// Unrecorded means that something changed since, and the record does not say what.
	Unrecorded Comparison = iota
	// TooClose means that the attribute changed at about that time, so either text is possible.
	TooClose
	Same
	Different
)

// Compare tells whether a container that started at some time read the text that the
// attribute has now. It is awaited if the container could not start without it.
func (h History) Compare(a engine.Attribute, started time.Time, awaited bool) Comparison {
	if started.Before(h.Since) {
		return Unrecorded
	}
	var later []Change
	for _, c := range h.Changes {
		switch {
		case c.Attribute != a || c.At.Before(started):
		case c.At.After(started):
			later = append(later, c)
		case !awaited || c.Old != "":
			return TooClose
		}
	}
	if len(later) == 0 || later[0].Old == later[len(later)-1].New {
		return Same
	}
	return Different
}
