// Package engine decides which attributes of a node a namespace may see, and
// what a pod receives as a result. It does no I/O: the controller and the
// kubectl plugin feed it objects and present its results, which is why they
// agree byte for byte.
//
// [Compile] each policy once and gather them in a [PolicySet].
// [PolicySet.Decide] answers for one namespace on one node. For a pod, [Admit]
// says whether it is refused and how it is wired, [ReadRequest] reads what it
// asks for, [Request.Deliver] gives its annotations, and [Project] gives what
// each container then reads.
//
// +groupName=nodeinfo.dev
// +versionName=v1alpha1
package engine
