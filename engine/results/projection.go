package results

import (
	"cmp"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
)

// Part is the part of a pod that a projected key is in.
type Part string

// The parts.
const (
	InAnnotations Part = "annotation"
	InEnv         Part = "env"
	InLabels      Part = "label"
)

// Target is a label, an annotation or an env var of a pod.
type Target struct {
	Part Part
	Key  string
}

// String writes, for example, "label example.com/rack".
func (t Target) String() string { return string(t.Part) + " " + t.Key }

// Compare orders targets by part, and then by key.
func (t Target) Compare(other Target) int {
	return cmp.Or(cmp.Compare(t.Part, other.Part), cmp.Compare(t.Key, other.Key))
}

// Want is a target that projections ask to be set to an attribute.
type Want struct {
	Target
	Attribute attribute.Attribute
	// Projections names those that ask for the target, in order.
	Projections []string
	// IsDisputed is true if they name different attributes. Attribute is then the first one's.
	IsDisputed bool
	// OverridesEnvFrom is true if one of them has overrideEnvFrom.
	OverridesEnvFrom bool
}

// Selected is a want, for the pods that a selector picks.
type Selected struct {
	Want
	// PodSelector is as kubectl's -l takes it. It is empty for every pod.
	PodSelector string
}

// Coverage is what projections ask for on behalf of one pod. In the zero value, none covers it.
type Coverage struct {
	// Projections names those that cover the pod, in order.
	Projections []string
	// Wants is sorted by target.
	Wants []Want
}

// ProjectedKey is a target that is nodeinfo's, and not the pod's own.
type ProjectedKey struct {
	Target
	// Attribute is empty if the pod's record does not list the target.
	Attribute attribute.Attribute
	Text      string
	// IsSet is false if the record lists the target, and the pod lacks it.
	IsSet bool
}

// Subject is all that projections depend on of a pod.
type Subject struct {
	// UID is empty for a pod that is not stored yet.
	UID string
	// Labels and Annotations are the pod's own. Only the keys of Annotations count.
	Labels, Annotations map[string]string
	// Env names the projected env vars that some container has, in order.
	Env []string
	// Keys is sorted by target.
	Keys []ProjectedKey
	// IsCopy is true if the pod has a record that the controller did not write for it.
	IsCopy bool
	// Room is how many bytes of annotations are left for attributes. A large number may be rounded down.
	Room int
	// Finished marks a pod that has succeeded or failed.
	Finished bool
}

// OwnerSelector is what is known of the selector by which a pod's owner finds it. In the zero value, it is yet to be read.
type OwnerSelector struct {
	// IsKnown is true once it has been read, or it is clear that there is none to read.
	IsKnown bool
	// IsOfCustomKind is true if the owner is of a kind whose selector is never read.
	IsOfCustomKind bool
	// Keys has each label that the selector names.
	Keys []string
}

// Extent says which changes a delivery of projected keys may make.
type Extent uint8

// The extents. Each one withdraws what policy no longer gives.
const (
	// AllChanges also gives keys, updates them, and takes off those that no projection asks for.
	AllChanges Extent = iota
	// KeepUnwanted leaves the last, since the projections are in the middle of a change.
	KeepUnwanted
	// OnlyWithdrawals changes nothing else.
	OnlyWithdrawals
	// AtBinding is AllChanges for a Binding, which cannot remove a key. One that should go is blanked, and stays in the record.
	AtBinding
)

// Projecting is the circumstances in which a pod is given its projected keys.
type Projecting struct {
	Coverage Coverage
	Subject  Subject
	Owner    OwnerSelector
	// Own is the answer to the pod's own request. It comes first for room, and a projected key has the same text.
	Own    Delivery
	Extent Extent
}

// Miss says why a pod lacks a key that a projection asks for.
type Miss string

// The misses, in order of precedence.
const (
	// MissDisputed means that projections name different attributes for the key.
	MissDisputed Miss = "Disputed"
	// MissOwn means that the pod, or the container, has the key itself.
	MissOwn Miss = "Own"
	// MissOwnerSelects means that the selector of the pod's owner names the label.
	MissOwnerSelects Miss = "OwnerSelects"
	// MissOwnerUnread means that the selector is yet to be read.
	MissOwnerUnread Miss = "OwnerUnread"
	// MissKubeSystem means that no env var is added in that namespace.
	MissKubeSystem Miss = "KubeSystem"
	// MissEnvFrom means that the container has an envFrom that could set the name.
	MissEnvFrom Miss = "EnvFrom"
	// MissNotOffered means that no node gives the namespace the attribute, so that the env var is not added.
	MissNotOffered Miss = "NotOffered"
	// MissNoEnvVar means that the env var was not added when the pod was created.
	MissNoEnvVar Miss = "NoEnvVar"
	// MissWithheld means that the attribute is not visible. Its outcome has the reason.
	MissWithheld Miss = "Withheld"
	// MissNotALabel means that no label can hold the text.
	MissNotALabel Miss = "NotALabel"
	// MissNoRoom means that the pod has reached its limit of projected keys, or of bytes.
	MissNoRoom Miss = "NoRoom"
)

// ProjectedOutcome is what comes of one want.
type ProjectedOutcome struct {
	Want
	// Miss is empty if the pod gets the key.
	Miss Miss
	// Outcome is that of the attribute. It is zero if the miss does not depend on the node.
	Outcome Outcome
}

// Projected is the answer to what projections ask for on behalf of a pod.
type Projected struct {
	// Keys is what the pod should have, sorted by target.
	Keys []ProjectedKey
	// Outcomes has one entry for each want, in their order. It is nil for [OnlyWithdrawals].
	Outcomes []ProjectedOutcome
	// AnnotationEdits and LabelEdits bring the pod in line, its record included. Nil stands for a removal.
	AnnotationEdits, LabelEdits map[string]*string
	// NeedsOwner is true if a label is left as it is until the owner's selector is known.
	NeedsOwner bool
}

// EnvMiss is a projected env var that one container does not get.
type EnvMiss struct {
	Want
	Container string
	Miss      Miss
}
