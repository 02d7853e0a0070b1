// Package yamltree holds JSON and YAML as trees of yaml.Node, which keep the order of keys.
// It builds, searches, compares and encodes them.
//
// Imports: none.
package yamltree
