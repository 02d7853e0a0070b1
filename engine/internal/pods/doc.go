// Package pods holds all that nodeinfo knows about a pod's manifest. It needs no policy
// and no node.
//
// A pod asks for an attribute with a reference: a Downward API env var or file that reads
// the attribute's annotation. Shorthand is a set of annotations that stand for references.
// To wire a pod is to expand its shorthand and add the gate, a mount that keeps a container
// from starting until the controller has delivered what the pod requires.
//
// [Wire] does that, and [Admit] says when it happens and when a pod is refused.
// [ReadRequest] reads what a wired pod asks for, and [Project] works out what its containers
// see once the annotations are set. [AddAffinity] keeps a pod off the nodes that lack some labels.
// Until those are known, the pod waits at the [SchedulingGate].
//
// A projection asks on a pod's behalf. [ReadSubject] tells the pod's own keys from those that
// projections gave it, and [AddProjectedEnv] adds the env vars that they ask for.
package pods
