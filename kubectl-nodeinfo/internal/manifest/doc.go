// Package manifest reads Kubernetes objects from YAML and JSON as kubectl does, and keeps
// the position of everything in them.
//
// Imports: diagnostic, engine, spell, textfile, yamltree.
package manifest
