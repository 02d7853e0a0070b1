// Package doctor checks an installation of the controller. It stores nothing in the cluster.
//
// Imports: cluster, engine, input, plural, workload.
package doctor
