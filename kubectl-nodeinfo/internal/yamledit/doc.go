// Package yamledit changes the objects in a YAML or JSON file, and keeps the rest of its
// text as it is: comments, order, quotes and indentation.
//
// Imports: diagnostic, manifest, textfile, yamltree.
package yamledit
