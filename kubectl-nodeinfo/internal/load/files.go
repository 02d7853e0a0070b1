package load

import (
	"io"
	"slices"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/subset"
)

// fileFilter says what to take from a file.
type fileFilter struct {
	// objects is true to take everything but policies and projections, tests included.
	objects     bool
	policies    bool
	projections bool
	tests       bool
	// wholeSet is true for a file that is given with -p.
	wholeSet bool
}

// onlyPolicies is the filter for a file that is given with -p, and not with -f.
var onlyPolicies = fileFilter{policies: true, projections: true, wholeSet: true}

// Files reads the files of config, and nothing from its cluster. Unlike [Inventory],
// it leaves errors in the inventory's Problems, for a caller that reports on them.
func Files(config Config) *inventory.Inventory {
	l := readAll(config)
	l.addCreatedNamespaces()
	return l.Inventory
}

func readAll(config Config) *loader {
	l := newLoader(config)
	l.readFiles()
	l.setRuntimeClasses()
	return l
}

// Policies reads a set of policies that stands beside an inventory's own, as -p would. It asks no cluster.
func Policies(paths []string, stdin io.Reader) (*inventory.Policies, error) {
	l := readAll(Config{Policies: paths, Stdin: stdin})
	return &l.Policies, l.checkFiles()
}

// Tests returns the tests in paths, and leaves all else there undecoded, but for the policies that are whole and valid. The cache may be nil.
func Tests(paths []string, exclusions manifest.Exclusions, cache *Cache) ([]*manifest.Document, []*inventory.Policies, diagnostic.List) {
	l := newLoader(Config{Cache: cache})
	files, problems := manifest.Find(paths, exclusions)
	l.report(problems...)
	var readers []*fileReader
	var policies []*inventory.Policies
	for _, file := range files {
		readers = append(readers, l.readFile(file, fileFilter{tests: true}))
		for _, d := range readers[len(readers)-1].policies {
			if read := l.cache.readPolicy(d); !read.problems.HasErrors() && !IsMarker(d) {
				alone := &inventory.Policies{}
				alone.Add(d, read.source, read.compiled)
				policies = append(policies, alone)
			}
		}
	}
	l.reportUnused(readers)
	return l.Tests, policies, l.Problems
}

// readFiles reads the files of -f, then those of -p, and then builds the kustomizations of policies.
// A file that is given with both is read once, since it may be standard input.
func (l *loader) readFiles() {
	objectFilter := fileFilter{objects: true, policies: len(l.config.Policies) == 0}
	builds := newPolicyBuilds(l.cache)
	builds.addWholeSet(slices.Concat(l.config.Policies, l.config.WholeFiles))
	if objectFilter.policies {
		builds.addRepository(l.Files, l.Exclusions)
	}
	policyFiles, problems := l.cache.files.FindWithApplied(l.config.Policies, nil)
	l.report(problems...)
	policyFiles = slices.DeleteFunc(policyFiles, func(file manifest.File) bool { return builds.decidesOn(file, true) })
	objectFiles := l.findObjectFiles(objectFilter)
	l.projections.files = slices.Concat(policyFiles, objectFiles)
	for _, build := range builds.builds {
		if !build.isIdle && builds.mayGiveProjection(build) {
			l.projections.mayExist = new(true)
		}
	}
	l.HasAllNamespaces = l.config.HasAllNamespaces
	if l.AsRepository {
		l.buildDeployments(objectFiles)
		objectFiles = union(objectFiles, l.filesBeyond())
		l.findUncheckedFiles()
	}
	if l.config.OnlyOwn {
		objectFiles = l.ownFiles(objectFiles)
	}

	var objectReaders, policyReaders []*fileReader
	ignoredPolicies := 0
	for _, file := range objectFiles {
		isBuilt := builds.decidesOn(file, false)
		filter := objectFilter
		filter.policies, filter.projections = filter.policies && !isBuilt, !isBuilt
		isSameFile := func(other manifest.File) bool { return other.RealPath == file.RealPath }
		if i := slices.IndexFunc(policyFiles, isSameFile); i >= 0 {
			filter.policies, filter.projections = true, true
			filter.wholeSet = true
			file.Unapplied = policyFiles[i].Unapplied
			file.UnappliedByFlux = policyFiles[i].UnappliedByFlux
			policyFiles = slices.Delete(policyFiles, i, i+1)
		}
		r := l.readFile(file, filter)
		objectReaders = append(objectReaders, r)
		if filter.wholeSet {
			policyReaders = append(policyReaders, r)
		}
		if !filter.policies && !isBuilt {
			ignoredPolicies += len(r.policies)
		}
	}
	for _, file := range policyFiles {
		policyReaders = append(policyReaders, l.readFile(file, onlyPolicies))
	}
	l.buildPolicies(builds, slices.Concat(objectReaders, policyReaders))
	l.checkRendered(builds)
	l.addDeployments()
	l.reportUnused(objectReaders)
	l.reportWithoutPolicies(policyReaders)
	if l.AsRepository {
		l.overlayRecordedNamespaces()
	}
	if ignoredPolicies > 0 {
		message := plural.Count(ignoredPolicies, "policy") + " in -f left out, since -p gives the whole set"
		l.warn(diagnostic.Position{}, message, "")
	}
	l.warnOfBystanders()
	l.chooseProjections()
}

// ownFiles returns those of some files that the user has named, or that have something of nodeinfo's. If there may be
// policies, it also returns what those read, unless that is only a part of an overlay.
func (l *loader) ownFiles(files []manifest.File) []manifest.File {
	has := func(wanted traits) func(manifest.File) bool {
		return func(file manifest.File) bool { return file.Named || l.cache.has(file.Path, wanted) }
	}
	mayHavePolicies := slices.ContainsFunc(files, has(spellsPolicy))
	return subset.Where(files, func(file manifest.File) bool {
		return has(mentionsOwn)(file) || mayHavePolicies && has(hasNamespace|hasInput)(file) && !l.overlays.isPart[file.RealPath]
	})
}

func (l *loader) findObjectFiles(filter fileFilter) []manifest.File {
	find := manifest.Find
	if filter.policies {
		find = l.cache.files.FindWithApplied
	}
	files, problems := find(l.Files, l.Exclusions)
	l.report(problems...)
	wholeFiles, problems := find(l.config.WholeFiles, nil)
	l.report(problems...)
	return union(files, wholeFiles)
}

// union appends to some files those of more that are not among them.
func union(files, more []manifest.File) []manifest.File {
	known := map[string]bool{}
	for _, file := range files {
		known[file.RealPath] = true
	}
	return append(files, slices.DeleteFunc(more, func(file manifest.File) bool { return known[file.RealPath] })...)
}
