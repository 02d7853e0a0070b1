// Package policytest runs NodeInfoTest files, and measures how much of the policies they
// exercise. A case about a workload is compared with what preview shows for it.
//
// Imports: diagnostic, engine, explain, input, manifest, preview, spell, textfile, workload,
// yamledit, yamltree.
package policytest
