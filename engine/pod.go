package engine

import (
	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine/internal/pods"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// The annotations that a pod's author writes.
const (
	// EnvPrefix + NAME asks for an attribute as the env var NAME.
	EnvPrefix = pods.EnvPrefix
	// FilePrefix + NAME asks for an attribute as the file NAME.
	FilePrefix = pods.FilePrefix
	// KeyMountPath is the folder of those files.
	KeyMountPath = pods.KeyMountPath
	// KeyContainers limits the shorthand to some containers.
	KeyContainers = pods.KeyContainers
	// KeyOptional lists the attributes that the pod can start without.
	KeyOptional = pods.KeyOptional
	// KeyGate is "false" on a pod that must never be refused or held.
	KeyGate = pods.KeyGate
	// KeyLabels lists the attributes to also set as pod labels.
	KeyLabels = pods.KeyLabels
	// KeyPinned lists the attributes that never have other text than their first.
	KeyPinned = pods.KeyPinned
	// KeyNodeAffinity is "true" on a pod that is to be kept off nodes that lack the labels behind its required attributes.
	KeyNodeAffinity = pods.KeyNodeAffinity
)

// The annotations that the controller writes, besides those of attributes.
const (
	// KeyReady is "true" while every required attribute is delivered, and otherwise absent.
	KeyReady = pods.KeyReady
	// KeyMissing lists the attributes asked for and not delivered.
	KeyMissing = pods.KeyMissing
	// KeyChangedAt is when a delivered value last changed, in RFC 3339.
	KeyChangedAt = pods.KeyChangedAt
	// KeyPinBasis records the pod's pins, each with signatures of its first text and of the rules that it rests on.
	KeyPinBasis = pods.KeyPinBasis
	// KeyPinDiffers lists the pinned attributes for which the node would now give other text, or none.
	KeyPinDiffers = pods.KeyPinDiffers
)

// IsOwned reports whether only the controller may set the pod annotation or label.
func IsOwned(key string) bool { return pods.IsOwned(key) }

// IsShorthand reports whether the annotation has no more effect once a pod is wired.
func IsShorthand(key string) bool { return pods.IsShorthand(key) }

type (
	// Wiring is a pod with its shorthand expanded and the gate added, and the problems found on the way.
	Wiring = results.Wiring
	// Insertion adds items to one list of a pod.
	Insertion = results.Insertion
	// AdmitOptions are the circumstances in which a pod is created. The zero value
	// is a working controller, in a namespace that it serves.
	AdmitOptions = results.AdmitOptions
	// Admission is what nodeinfo does with a pod as it is created.
	Admission = results.Admission
	// Container is what nodeinfo supplies to one container, and whether it starts.
	Container = results.Container
)

// Wire expands a pod's shorthand annotations into Downward API references, and
// adds the gate to each container that uses a reference. Wiring a wired pod
// changes nothing.
func Wire(pod *corev1.Pod) Wiring { return pods.Wire(pod) }

// Admit says what admission does with a pod, whose namespace must be set.
//
// A pod that does not use nodeinfo is never refused. Nor is one in kube-system
// or with KeyGate "false" refused for a malformed request: it gets warnings.
func Admit(pod *corev1.Pod, options AdmitOptions) Admission { return pods.Admit(pod, options) }

// Project reads a wired pod's references as the kubelet would, given the
// annotations that the controller set. Init containers come first. What is
// missing reads as "", and is left out only where the container waits for it.
//
// It also reads the projected env vars, and the pod's own references to the projected keys.
func Project(pod *corev1.Pod, annotations map[string]string, projected ...ProjectedKey) []Container {
	return pods.Project(pod, annotations, projected)
}

// IndirectRead is an env var or a file that reads a label of nodeinfo's, or all of a pod's annotations or labels.
type IndirectRead = results.IndirectRead

// IndirectReads returns the ways in which a container gets the text of attributes that [Project] does not show.
func IndirectReads(pod *corev1.Pod, container *corev1.Container) []IndirectRead {
	return pods.IndirectReads(pod, container)
}
