package load

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/kustomize"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// builtPolicies is what the kustomizations have given so far.
type builtPolicies struct {
	// setOf has a hash of the policies of each, by the path of its kustomization.
	setOf map[string][sha256.Size]byte
	// isSource has the [realPosition] of each base and patch that some policy was made from.
	isSource map[diagnostic.Position]bool
}

// buildPolicies adds the policies that the kustomizations give, and warns of those that they leave out.
// readers has the files that have been read as they are written.
func (l *loader) buildPolicies(builds *policyBuilds, readers []*fileReader) {
	isRead, isInFiles := map[string]bool{}, map[string]bool{}
	for _, r := range readers {
		isRead[r.file.RealPath] = r.filter.policies
		isInFiles[r.file.RealPath] = r.filter.objects
	}
	l.built = builtPolicies{setOf: map[string][sha256.Size]byte{}, isSource: map[diagnostic.Position]bool{}}
	for _, build := range builds.builds {
		if build.isIdle || build.isPart {
			continue
		}
		products, problems := build.Build()
		l.report(problems...)
		l.HasFailedBuild = l.HasFailedBuild || problems.HasErrors()
		l.addProducts(build, products, isInFiles[manifest.RealPath(build.File)])
	}
	// What a kustomization would leave out is not known until all of them can be built.
	if l.HasFailedBuild {
		return
	}
	// Going backwards, a file is met first with the nearest kustomization above it.
	for _, build := range slices.Backward(builds.builds) {
		for _, file := range build.neighbours(l.cache) {
			if !isRead[file.RealPath] && l.cache.has(file.Path, spellsPolicy) {
				l.addLeftOut(builds, build, file)
			}
			isRead[file.RealPath] = true
		}
	}
	for _, build := range builds.builds {
		if build.isInSubfolder && !build.isPart {
			l.compareWithWritten(build)
		}
	}
}

func (l *loader) addProducts(build *policyBuild, products []kustomize.Product, isInFiles bool) {
	var policies []kustomize.Product
	var set []policyContent
	for _, product := range products {
		kind, problem := classify(product.Document)
		switch {
		case problem != nil:
			l.report(*problem)
		case kind == inventory.KindPolicy:
			policies = append(policies, product)
			set = append(set, l.cache.readPolicy(product.Document).content)
		case kind == inventory.KindProjection:
			l.projections.add(product.Document, build.isOfWholeSet && len(l.config.Policies) > 0)
		case kind == inventory.KindBaseline:
			l.addBuiltBaseline(product.Document)
			l.checkBuiltBaseline(build, product)
		default:
			l.compareWithKubectl(manifest.File{Path: product.File()}, product.JSON, nil)
			if !isInFiles && len(l.config.Policies) > 0 {
				l.addBystander(product.Document)
			}
		}
	}
	slices.SortFunc(set, func(a, b policyContent) int { return cmp.Compare(a.Metadata.Name, b.Metadata.Name) })
	l.built.setOf[build.File] = sha256.Sum256(fmt.Appendf(nil, "%q", set))

	sources := map[*manifest.Document]bool{}
	for _, policy := range policies {
		l.addPolicy(policy.Document)
		if policy.Base != nil {
			sources[policy.Base] = true
		}
		for _, patch := range policy.Patches {
			sources[patch] = true
		}
		build.policies = append(build.policies, policy.Document)
	}
	for source := range sources {
		l.built.isSource[realPosition(source)] = true
	}
}

// approvalOf is the same for two baselines that a cluster would enforce alike.
func approvalOf(d *manifest.Document) string {
	var recorded v1alpha1.NodeInfoBaseline
	_ = json.Unmarshal(d.JSON, &recorded) // A baseline's own faults are reported where it is read as one.
	return recorded.Name + " " + engine.BaselineDigest(recorded.Policies)
}

// addBuiltBaseline adds a baseline that a kustomization gives, unless one like it has been read as it is written.
func (l *loader) addBuiltBaseline(d *manifest.Document) {
	approval := approvalOf(d)
	if !slices.ContainsFunc(l.Baselines, func(known *manifest.Document) bool { return approvalOf(known) == approval }) {
		l.Baselines = append(l.Baselines, d)
	}
}

// checkBuiltBaseline refuses a baseline that a cluster would get in another form than the one that was reviewed.
func (l *loader) checkBuiltBaseline(build *policyBuild, baseline kustomize.Product) {
	if baseline.Base == nil || approvalOf(baseline.Base) != approvalOf(baseline.Document) {
		l.report(baseline.Fail(nil, build.File+" changes the baseline's name or its policies",
			"a cluster must get the baseline as it was approved: apply it by itself, before the policies"))
	}
}

// areAlternatives reports whether two policies of one name come from kustomizations of which a cluster has only
// one, and need no choice between them. That is so if both give the same set, or if each is only linted.
func (l *loader) areAlternatives(a, b *manifest.Document) bool {
	setOfA, isABuilt := l.built.setOf[a.Origin()]
	setOfB, isBBuilt := l.built.setOf[b.Origin()]
	if !isABuilt || !isBBuilt || a.Origin() == b.Origin() {
		return false
	}
	return l.config.EachOverlayAlone || setOfA == setOfB
}

// neighbours lists the files that the kustomization could be expected to have: all in its folder,
// and those that stand right beside a kustomization that it includes.
func (b *policyBuild) neighbours(cache *Cache) []manifest.File {
	// A file that cannot be opened is no part of the build, so it changes nothing.
	files, _ := cache.files.FindWithApplied([]string{filepath.Dir(b.File)}, b.exclusions)
	if !b.isIdle {
		for _, included := range b.Kustomizations[1:] {
			files = append(files, manifest.FindBeside(included, b.exclusions)...)
		}
	}
	return files
}

// addLeftOut warns of the policies in a file that no kustomization gives.
func (l *loader) addLeftOut(builds *policyBuilds, build *policyBuild, file manifest.File) {
	isUsed := builds.isUsed[file.RealPath]
	reason := build.File + " leaves it out"
	hint := "list its file under `resources` there, or move it out of the folder"
	if isUsed {
		reason = build.File + " reads its file, and gives no policy from it"
		hint = "look for a patch that deletes it; if it is a patch itself, check that its target is there"
	}

	text, err := os.Open(file.Path)
	if err != nil {
		l.report(diagnostic.FileError(file.Path, err))
		return
	}
	defer text.Close()
	result := manifest.Read(file.Path, text, func(d *manifest.Document) {
		if d.Kind != inventory.KindPolicy || l.built.isSource[realPosition(d)] {
			return
		}
		if isUsed {
			l.Unmanaged = append(l.Unmanaged, unmanagedWays(d)...)
		}
		// An overlay may delete a policy of a base that others share.
		if owner := builds.above(file.Path); !isUsed || (owner != nil && !owner.isPart) {
			l.addUnappliedPolicy(unapplied(d, reason, hint))
		}
	})
	l.report(result.Diagnostics...)
}

// realPosition is the same for a document by whichever path its file was read.
func realPosition(d *manifest.Document) diagnostic.Position {
	position := d.Locate(nil)
	position.File = manifest.RealPath(position.File)
	return position
}
