package input

import (
	"bytes"
	"io"
	"os"
	"slices"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// fileFilter says what to take from a file.
type fileFilter struct {
	// objects is true to take everything but policies, tests included.
	objects  bool
	policies bool
	tests    bool
	// wholeSet is true for a file that is given with -p.
	wholeSet bool
}

// onlyPolicies is the filter for a file that is given with -p, and not with -f.
var onlyPolicies = fileFilter{policies: true, wholeSet: true}

// ReadFiles reads the files of config, and nothing from its cluster. Unlike [Load],
// it leaves errors in the inventory's Diagnostics, for a caller that reports on them.
func ReadFiles(config Config) *Inventory {
	inv := &Inventory{Config: config}
	inv.readFiles()
	return inv
}

// FindTests returns the tests in paths, and leaves all else there undecoded.
func FindTests(paths []string) ([]*manifest.Document, diagnostic.List) {
	files, problems := manifest.Find(paths)
	inv := &Inventory{diagnostics: problems}
	for _, file := range files {
		inv.readFile(file, fileFilter{tests: true})
	}
	return inv.Tests, inv.diagnostics
}

// readFiles reads the files of -f, and then those of -p. A file that is given
// with both is read once, since it may be standard input.
func (inv *Inventory) readFiles() {
	policyFiles, problems := manifest.FindWithApplied(inv.Config.Policies)
	inv.report(problems...)
	objectFilter := fileFilter{objects: true, policies: len(inv.Config.Policies) == 0}
	find := manifest.Find
	if objectFilter.policies {
		find = manifest.FindWithApplied
	}
	objectFiles, problems := find(inv.Files)
	inv.report(problems...)

	ignoredPolicies := 0
	for _, file := range objectFiles {
		filter := objectFilter
		isSameFile := func(other manifest.File) bool { return other.RealPath == file.RealPath }
		if i := slices.IndexFunc(policyFiles, isSameFile); i >= 0 {
			filter.policies = true
			filter.wholeSet = true
			file.Unapplied = policyFiles[i].Unapplied
			policyFiles = slices.Delete(policyFiles, i, i+1)
		}
		policies := inv.readFile(file, filter)
		if !filter.policies {
			ignoredPolicies += policies
		}
	}
	for _, file := range policyFiles {
		inv.readFile(file, onlyPolicies)
	}
	if ignoredPolicies > 0 {
		message := plural.Count(ignoredPolicies, "policy") + " in -f left out, since -p gives the whole set"
		inv.warn(diagnostic.Position{}, message, "")
	}
	inv.warnOfBystanders()
}

// readFile adds what passes the filter to the inventory. It returns how many
// policies the file has, whether or not they passed.
func (inv *Inventory) readFile(file manifest.File, filter fileFilter) (policies int) {
	if file.OnlyApplied && !filter.wholeSet {
		// With -f, a place such as node_modules is searched for policies alone.
		if !fileMaySpellPolicy(file.Path) {
			return 0
		}
		filter.objects = false
	}
	text := inv.Stdin
	if file.Path != manifest.Stdin {
		opened, err := os.Open(file.Path)
		if err != nil {
			inv.report(diagnostic.FileError(file.Path, err))
			return 0
		}
		defer opened.Close()
		text = opened
	}
	// A file may be a pipe, which gives its bytes only once.
	var saved bytes.Buffer
	isCompared := isComparedWithKubectl(file, filter)
	if isCompared {
		text = io.TeeReader(text, &saved)
	}

	earlierProblems := len(inv.diagnostics)
	r := fileReader{inv: inv, file: file, filter: filter}
	result := manifest.Read(file.Name(), text, r.visit)
	inv.decoding.wait()

	unreadable := slices.Concat(result.Diagnostics, r.badKinds)
	if unreadable.HasErrors() {
		r.reportUnreadable(unreadable)
		return len(r.policies)
	}
	inv.report(unreadable...)
	if isCompared {
		inv.compareWithKubectl(file, saved.Bytes(), r.policies)
	}
	if file.Named && !inv.diagnostics[earlierProblems:].HasErrors() {
		r.checkWasUsed(result.Lists)
	}
	return len(r.policies)
}

// fileReader passes one file's objects to an inventory, and counts them.
type fileReader struct {
	inv    *Inventory
	file   manifest.File
	filter fileFilter

	// objects counts the documents that have a kind.
	objects int
	// policies has the file's policies, whether or not they pass the filter.
	policies []*manifest.Document
	// badKinds has an error for each object whose kind is missing or misspelt.
	badKinds diagnostic.List
}

func (r *fileReader) visit(d *manifest.Document) {
	if d.Kind != "" {
		r.objects++
	}
	kind, problem := classify(d)
	switch {
	case problem != nil:
		r.badKinds = append(r.badKinds, *problem)
	case kind == kindPolicy:
		r.policies = append(r.policies, d)
		if r.filter.policies {
			r.inv.addPolicy(d)
		}
	case r.filter.objects, r.filter.tests && kind == KindTest:
		r.inv.addObject(kind, d)
	case r.filter == onlyPolicies && !r.file.Unapplied:
		r.inv.addBystander(d)
	}
}

// reportUnreadable reports a file's errors, unless the file can be left out.
func (r *fileReader) reportUnreadable(problems diagnostic.List) {
	warning, skipped := Skip(r.file, problems)
	switch {
	case !skipped || len(r.policies) > 0:
		r.inv.report(problems...)
	case r.file.OnlyApplied:
		// A warning for each broken file in a place such as node_modules would be noise.
	default:
		r.inv.report(warning)
	}
}

// checkWasUsed reports a file that gave nothing. A list counts as something, even if it is empty.
func (r *fileReader) checkWasUsed(lists int) {
	switch {
	case r.filter == onlyPolicies && len(r.policies) == 0 && lists == 0:
		r.inv.report(diagnostic.Diagnostic{
			Position: diagnostic.Position{File: r.file.Name()},
			Message:  "this holds no NodeInfoPolicy",
			Hint:     "other objects go with -f",
		})
	case r.objects == 0 && lists == 0:
		r.inv.report(NoObjects(r.file))
	}
}

// NoObjects is the error for a file that the user named, and that has no object.
func NoObjects(file manifest.File) diagnostic.Diagnostic {
	return diagnostic.Diagnostic{
		Position: diagnostic.Position{File: file.Name()},
		Message:  "this holds no Kubernetes object",
		Hint:     "give manifests, or the output of `kubectl get ... -o yaml`",
	}
}
