// Package architecture tests that the module's packages import only what they say they do, and that the engine does no I/O.
//
// Each package comment has a paragraph like the one below. It names the project's packages that the non-test code may
// import, by the last element of their paths, separated by commas. Prose may follow its first full stop.
//
// Imports: none.
package architecture
