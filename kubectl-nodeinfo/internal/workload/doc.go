// Package workload describes pods and the objects that make them: what one asks of nodeinfo,
// what admission does with it, which nodes it could land on, and what its containers read.
//
// Imports: cluster, diagnostic, drift, engine, history, manifest, spell, yamltree.
package workload
