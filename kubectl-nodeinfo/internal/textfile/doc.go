// Package textfile reads a file as UTF-8 whatever its encoding and line endings, and writes
// it back in the same form, in one step.
//
// Imports: diagnostic.
package textfile
