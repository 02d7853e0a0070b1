package policytest

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/textfile"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamledit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// Update makes each case expect what it gave, and returns how many changed. It
// writes no file until all have been edited.
func Update(report *Report) (updated int, err error) {
	editors := map[string]*yamledit.Editor{}
	for _, r := range report.Cases {
		if r.Passed && r.test.Spec.Cases[r.index].Expect.Attributes != nil {
			continue
		}
		file := r.test.document.File()
		if editors[file] == nil {
			editors[file] = yamledit.Open(file)
		}
		if err := r.edit(editors[file]); err != nil {
			return 0, err
		}
		updated++
	}
	texts := map[string][]byte{}
	for file, editor := range editors {
		if texts[file], err = editor.Bytes(); err != nil {
			return 0, err
		}
	}
	for _, file := range slices.Sorted(maps.Keys(texts)) {
		if err := textfile.Write(file, texts[file]); err != nil {
			return 0, err
		}
	}
	return updated, nil
}

func (r Result) edit(editor *yamledit.Editor) error {
	if err := editor.Diagnostics.Err(); err != nil {
		return err
	}
	ran := r.test.document
	i := slices.IndexFunc(editor.Documents, func(d *manifest.Document) bool {
		return bytes.Equal(d.JSON, ran.JSON) && d.Locate(nil) == ran.Locate(nil)
	})
	if i < 0 {
		return fmt.Errorf("%s changed while its tests ran: run them again", ran.File())
	}
	root, err := editor.Tree(editor.Documents[i])
	if err != nil {
		return err
	}
	if len(r.actual.Withheld) == 0 {
		r.actual.Withheld = nil
	}
	expect, err := yamltree.FromValue(r.actual)
	if err != nil {
		return err
	}
	yamltree.Set(yamltree.Child(yamltree.Child(yamltree.Child(root, "spec"), "cases"), strconv.Itoa(r.index)), "expect", expect)
	return nil
}
