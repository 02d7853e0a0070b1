// Package output presents each command's report, in each format that -o names. Whatever came
// from a node, a namespace or a manifest stays text in all of them.
//
// Imports: audit, diff, doctor, engine, evaluate, explain, plural, policytest, preview,
// terminal, workload, yamltree.
package output
