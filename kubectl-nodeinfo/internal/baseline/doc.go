// Package baseline reads and updates the NodeInfoBaseline, which records the exposures and
// findings that someone has reviewed.
//
// Imports: diagnostic, engine, input, manifest, spell, textfile, yamledit, yamltree.
package baseline
