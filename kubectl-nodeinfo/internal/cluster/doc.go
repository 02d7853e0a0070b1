// Package cluster reads from an API server, and stores nothing there. It also tells how the
// controller is installed: where it runs, and which namespaces it serves.
//
// Imports: diagnostic, engine, manifest.
package cluster
