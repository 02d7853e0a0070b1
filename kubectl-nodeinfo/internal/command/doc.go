// Package command is the plugin's command line. Each command's flags hold what was typed,
// and its run method knows nothing of cobra. A command loads its input, hands that to the
// package that does its work, and prints the result.
//
// Imports: audit, baseline, cluster, diagnostic, diff, doctor, engine, evaluate, explain, input,
// install, list, manifest, offer, output, plural, policytest, preview, scaffold, scope, setlimit,
// snapshot, suggest, terminal, verify, wire, workload, yamledit.
package command
