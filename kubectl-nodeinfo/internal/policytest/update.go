package policytest

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/textfile"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamledit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// Update makes each case expect what it gave, and returns how many changed. It
// writes no file until all have been edited.
func Update(report *Report) (updated int, err error) {
	editors := map[string]*yamledit.Editor{}
	for _, result := range report.Cases {
		// A case that expects nothing yet may pass, and still needs its expectation written.
		hasExpectation := result.test.Spec.Cases[result.index].Expect.Attributes != nil
		if result.Passed && hasExpectation {
			continue
		}
		file := result.test.document.File()
		if editors[file] == nil {
			editors[file] = yamledit.Open(file)
		}
		if err := result.setExpectation(editors[file]); err != nil {
			return 0, err
		}
		updated++
	}
	if err := writeFiles(editors); err != nil {
		return 0, err
	}
	return updated, nil
}

// setExpectation replaces the case's expectation, in the editor of its file, by what the case gave.
func (r Result) setExpectation(editor *yamledit.Editor) error {
	if err := editor.Diagnostics.Err(); err != nil {
		return err
	}
	// The editor has read the file again, so it must still have the document that ran, in the same place.
	ran := r.test.document
	i := slices.IndexFunc(editor.Documents, func(document *manifest.Document) bool {
		return bytes.Equal(document.JSON, ran.JSON) && document.Locate(nil) == ran.Locate(nil)
	})
	if i < 0 {
		return fmt.Errorf("%s changed while its tests ran: run them again", ran.File())
	}
	node, err := editor.Tree(editor.Documents[i])
	if err != nil {
		return err
	}
	expect, err := yamltree.FromValue(r.actual)
	if err != nil {
		return err
	}
	for _, field := range casePath(r.index) {
		node = yamltree.Child(node, field)
	}
	yamltree.Set(node, "expect", expect)
	return nil
}

// writeFiles saves the edits, but only once it has the new text of every file, and may write them all.
func writeFiles(editors map[string]*yamledit.Editor) error {
	files := slices.Sorted(maps.Keys(editors))
	texts := map[string][]byte{}
	for _, file := range files {
		text, err := editors[file].Bytes()
		if err != nil {
			return err
		}
		if err := textfile.CheckWritable(file); err != nil {
			return err
		}
		texts[file] = text
	}
	for _, file := range files {
		if err := textfile.Write(file, texts[file]); err != nil {
			return err
		}
	}
	return nil
}
