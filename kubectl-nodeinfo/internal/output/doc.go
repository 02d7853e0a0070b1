// Package output presents each command's report, in each format that -o names. Whatever came
// from a node, a namespace or a manifest stays text in all of them.
//
// Imports: audit, diagnostic, diff, doctor, engine, evaluate, explain, list, offer, plural,
// policytest, preview, terminal, textfile, verify, workload, yamltree.
package output
