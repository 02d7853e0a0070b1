package input

import (
	"fmt"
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
}

// onlyPolicies is the filter for a file that is given with -p, and not with -f.
var onlyPolicies = fileFilter{policies: true}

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
	policyFiles, problems := manifest.Find(inv.Config.Policies)
	inv.report(problems...)
	objectFiles, problems := manifest.Find(inv.Files)
	inv.report(problems...)

	ignoredPolicies := 0
	for _, file := range objectFiles {
		filter := fileFilter{objects: true, policies: len(inv.Config.Policies) == 0}
		isSameFile := func(other manifest.File) bool { return other.RealPath == file.RealPath }
		if i := slices.IndexFunc(policyFiles, isSameFile); i >= 0 {
			filter.policies = true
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
}

// readFile adds what passes the filter to the inventory. It returns how many
// policies the file has, whether or not they passed.
func (inv *Inventory) readFile(file manifest.File, filter fileFilter) (policies int) {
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

	earlierProblems := len(inv.diagnostics)
	r := fileReader{inv: inv, file: file, filter: filter}
	result := manifest.Read(file.Name(), text, r.visit)
	inv.decoding.wait()

	unreadable := slices.Concat(result.Diagnostics, r.badKinds)
	if warning, skipped := Skip(file, unreadable); skipped {
		inv.report(warning)
		return r.policies
	}
	inv.report(unreadable...)
	if file.Named && !inv.diagnostics[earlierProblems:].HasErrors() {
		r.checkWasUsed(result.Lists)
	}
	return r.policies
}

// fileReader passes one file's objects to an inventory, and counts them.
type fileReader struct {
	inv    *Inventory
	file   manifest.File
	filter fileFilter

	// objects counts the documents that have a kind, and policies those that are policies.
	objects, policies int
	// unused counts the Nodes and Namespaces in a file from which only policies are taken.
	unused int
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
		r.policies++
		if r.filter.policies {
			r.inv.addPolicy(d)
		}
	case r.filter.objects, r.filter.tests && kind == KindTest:
		r.inv.addObject(kind, d)
	case r.filter.policies && (kind == "Node" || kind == "Namespace"):
		r.unused++
	}
}

// checkWasUsed reports a file that gave nothing, or less than the user may think.
// A list counts as something, even if it is empty.
func (r *fileReader) checkWasUsed(lists int) {
	wholeFile := diagnostic.Position{File: r.file.Name()}
	switch {
	case r.filter == onlyPolicies && r.policies == 0 && lists == 0:
		r.inv.report(diagnostic.Diagnostic{
			Position: wholeFile,
			Message:  "this holds no NodeInfoPolicy",
			Hint:     "other objects go with -f",
		})
	case r.objects == 0 && lists == 0:
		r.inv.report(NoObjects(r.file))
	case r.unused > 0:
		message := fmt.Sprintf("-p takes only policies, so %s here went unused", plural.Count(r.unused, "object"))
		r.inv.warn(wholeFile, message, "give the file with -f too")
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
