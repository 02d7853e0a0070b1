package load

import (
	"bytes"
	"io"
	"os"
	"slices"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// fileReader passes one file's objects to an inventory, and remembers what the file had.
type fileReader struct {
	l      *loader
	file   manifest.File
	filter fileFilter
	// overlayFile is nil unless the file is part of an overlay.
	overlayFile *overlayFile

	// objects counts the documents that have a kind, and the lists, even empty ones.
	objects, lists int
	// policies has the file's policies, whether or not they pass the filter.
	policies []*manifest.Document
	// projections counts its projections in the same way.
	projections int
	// unreadable has the problems that kept some document from being read, such as a misspelt kind.
	unreadable diagnostic.List
	// hasErrors is true if the file has any error, whether or not it is among those.
	hasErrors bool
}

// readFile adds what passes the filter to the inventory. What cannot be read is left in the
// result, since whether that is an error may depend on the other files.
func (l *loader) readFile(file manifest.File, filter fileFilter) *fileReader {
	r := &fileReader{l: l, file: file, filter: filter}
	if file.OnlyApplied && !filter.wholeSet {
		// With -f, a place such as node_modules is searched for policies alone.
		if !l.cache.has(file.Path, spellsPolicy) {
			return r
		}
		r.filter.objects = false
	}
	if r.filter.objects {
		r.overlayFile = l.overlays.files[file.RealPath]
	}

	earlierProblems := len(l.Problems)
	if file.Path == manifest.Stdin {
		r.read(l.config.Stdin)
	} else if (l.config.Cache != nil || r.overlayFile != nil) && l.cache.isSmall(file) {
		r.readCached()
	} else if opened, err := os.Open(file.Path); err != nil {
		l.report(diagnostic.FileError(file.Path, err))
	} else {
		r.read(opened)
		opened.Close()
	}
	r.hasErrors = r.unreadable.HasErrors() || l.Problems[earlierProblems:].HasErrors()
	if r.overlayFile != nil {
		r.overlayFile.isInput = true
	}
	return r
}

func (r *fileReader) read(text io.Reader) {
	// A file may be a pipe, which gives its bytes only once.
	var saved bytes.Buffer
	if r.isComparedWithKubectl() {
		text = io.TeeReader(text, &saved)
	}
	result := manifest.Read(r.file.Name(), text, r.visit)
	r.finish(result, saved.Bytes())
}

// readCached is for a file that something else reads too.
func (r *fileReader) readCached() {
	file := r.l.cache.files.File(r.file.Path)
	text, err := file.Text()
	if err != nil {
		r.l.report(diagnostic.FileError(r.file.Path, err))
		return
	}
	documents, result := file.Parse()
	for _, d := range documents {
		r.visit(d)
	}
	r.finish(result, text)
}

// finish takes the file's text, unless that is not compared with kubectl's reading.
func (r *fileReader) finish(result manifest.Result, text []byte) {
	r.l.decoding.wait()
	r.lists = result.Lists
	r.unreadable = slices.Concat(result.Diagnostics, r.unreadable)
	if r.unreadable.HasErrors() {
		return
	}
	r.l.report(r.unreadable...)
	r.unreadable = nil
	if r.isComparedWithKubectl() && (!r.l.config.ReportsOnce || !r.l.cache.isCompared[r.file]) {
		r.l.cache.isCompared[r.file] = true
		r.l.compareWithKubectl(r.file, text, r.policies)
		r.l.checkSkipDirective(r.file, text, r.policies)
	}
}

func (r *fileReader) visit(d *manifest.Document) {
	if d.Kind != "" {
		r.objects++
	}
	kind, problem := classify(d)
	switch {
	case problem != nil:
		r.unreadable = append(r.unreadable, *problem)
	case kind == inventory.KindPolicy:
		r.policies = append(r.policies, d)
		if r.filter.policies {
			r.l.addPolicy(d)
		}
	case kind == inventory.KindProjection:
		r.projections++
		if r.filter.projections {
			r.l.projections.add(d, r.filter.wholeSet)
		}
	case r.overlayFile != nil && isTakenAsBuilt(kind):
		r.overlayFile.documents = append(r.overlayFile.documents, d)
	case r.filter.objects, r.filter.tests && kind == inventory.KindTest, r.filter == onlyPolicies && kind == inventory.KindBaseline:
		r.l.addObject(kind, d)
	case r.filter == onlyPolicies && !r.file.Unapplied:
		r.l.addBystander(d)
	}
}
