// Package snapshot reduces a cluster to what an audit needs, in a form that is safe to
// commit.
//
// Imports: engine, input, manifest, scope, sensitive, workload.
package snapshot
