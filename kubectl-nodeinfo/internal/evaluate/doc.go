// Package evaluate tries a CEL expression on nodes, with no policy in the way.
//
// Imports: engine, workload.
package evaluate
