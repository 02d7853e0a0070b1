// Package reconcile keeps bound pods, and the status of policies and projections, in line
// with the cluster. Only the replica that is leader runs it.
//
// Admission gives a pod its first values. This package does all that comes after: it
// delivers what admission could not, adds the labels that no Binding brought, follows
// changes to nodes, namespaces and policies, and withdraws what policy no longer allows.
//
// A change queues the pods that it may affect (changes.go, queue.go). A worker takes
// one pod (sync.go), works out the write that it needs (plan.go), sends that to the API
// server (patch.go), and tells the pod's owner what happened (events.go).
//
// It also adds node affinity to the pods that wait for it at the scheduling gate (affinity.go),
// and gives running pods their projected keys (projected.go). Each of these has a queue of its own.
package reconcile
