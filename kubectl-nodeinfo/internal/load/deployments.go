package load

import (
	"fmt"
	"path/filepath"
	"slices"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/deploy"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/kustomize"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/subset"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// planner finds what is deployed from a repository, and in which way. A folder that a deploy tool names is built as
// that tool would build it. Any other is built as it is, if the user has named it or no kustomization includes it.
type planner struct {
	*loader
	repository deploy.Repository
	// tops has the overlays of that second kind, until they are built or turn out to be of the first.
	tops []*kustomize.Overlay
	// isPatch has the real paths of the files that are patches.
	isPatch map[string]bool
	// isDone has each folder with the ID of each deployment of it that has been followed.
	isDone map[[2]string]bool
	// requestIn remembers the results of firstRequestIn.
	requestIn map[string]string
}

// named is a deployment with its folder.
type named struct {
	deploy.Deployment
	dir string
}

// maxDeployments ends the search if the objects that a deploy tool makes go on naming new ones.
const maxDeployments = 20_000

// buildDeployments sets l.overlays.
func (l *loader) buildDeployments(files []manifest.File) {
	l.overlays = overlaySet{files: map[string]*overlayFile{}, isPart: map[string]bool{}, followed: map[string]bool{}, isDeployed: map[string]bool{}}
	p := &planner{loader: l, isPatch: map[string]bool{}, isDone: map[[2]string]bool{}, requestIn: map[string]string{}}
	p.repository = deploy.Repository{Sources: map[string]string{}, Tops: subset.Where(slices.Concat(l.Files, l.config.WholeFiles), manifest.IsFolder)}
	files = subset.Where(files, func(file manifest.File) bool { return !file.OnlyApplied && file.Path != manifest.Stdin })
	p.findTops(files)
	written := p.findWritten(files)

	// One object may patch another, so each is reached through what deploys it, if anything does.
	isBelowAnother := func(path string) bool {
		return slices.ContainsFunc(written, func(other named) bool { return deploy.IsWithin(path, other.dir) })
	}
	for _, d := range written {
		if file := d.Object.File(); deploy.IsWithin(file, d.dir) || !isBelowAnother(file) && !l.overlays.isPart[p.realPath(file)] {
			p.followUnlessReached(d)
		}
	}
	deploysMore := func(top *kustomize.Overlay) bool {
		return slices.ContainsFunc(top.Resources, l.cache.having(hasDeployTool))
	}
	p.buildTops(func(top *kustomize.Overlay) bool { return deploysMore(top) && !isBelowAnother(top.File) })
	for _, d := range written {
		if !isBelowAnother(d.Object.File()) {
			p.followUnlessReached(d)
		}
	}
	for _, d := range written {
		p.followUnlessReached(d)
	}
	p.buildTops(func(*kustomize.Overlay) bool { return true })
}

func (l *loader) realPath(path string) string { return l.cache.files.RealPath(path) }

// overlayOf traces a folder. The edits may be zero.
func (l *loader) overlayOf(dir string, edits kustomize.Edits) *kustomize.Overlay {
	if len(l.Exclusions) == 0 {
		return l.cache.workspace.Overlay(dir, edits, nil)
	}
	return l.cache.workspace.Overlay(dir, edits, l.Exclusions.Excludes)
}

func (p *planner) findTops(files []manifest.File) {
	isIncluded := map[string]bool{}
	for _, file := range files {
		if !kustomize.IsKustomization(file.Path) {
			continue
		}
		overlay := p.overlayOf(filepath.Dir(file.Path), kustomize.Edits{})
		// A component only changes the overlay that includes it.
		if !overlay.IsComponent && overlay.File == filepath.Clean(file.Path) {
			p.tops = append(p.tops, overlay)
		}
		for _, path := range overlay.Files() {
			p.overlays.isPart[p.realPath(path)] = true
		}
		for _, path := range overlay.Patches() {
			p.isPatch[p.realPath(path)] = true
		}
		for i, other := range overlay.Kustomizations {
			if i > 0 && !overlay.IncludesItself() {
				isIncluded[p.realPath(other)] = true
			}
		}
	}
	p.tops = subset.Where(p.tops, func(top *kustomize.Overlay) bool {
		isNamed := slices.ContainsFunc(p.repository.Tops, func(dir string) bool { return p.realPath(dir) == p.realPath(top.Dir()) })
		return isNamed || !isIncluded[p.realPath(top.File)]
	})
}

// findWritten returns the deployments of folders of the repository, as their objects are written.
func (p *planner) findWritten(files []manifest.File) []named {
	var documents []*manifest.Document
	for _, file := range files {
		if !p.isPatch[file.RealPath] && p.cache.isSmall(file) && p.cache.has(file.Path, hasDeployTool) {
			parsed, _ := p.cache.files.File(file.Path).Parse() // Reading the file for its objects reports its problems.
			documents = append(documents, parsed...)
		}
	}
	return p.deploymentsIn(documents)
}

// deploymentsIn returns the deployments of folders of the repository, among some objects.
func (p *planner) deploymentsIn(objects []*manifest.Document) []named {
	for _, d := range objects {
		if id, url := deploy.SourceOf(d); id != "" {
			p.repository.Sources[id] = url
		}
	}
	var found []named
	for _, d := range objects {
		for _, deployment := range deploy.Read(d) {
			if dir, isHere := p.repository.FolderOf(deployment); isHere && !p.Exclusions.Excludes(dir) {
				found = append(found, named{Deployment: deployment, dir: dir})
			} else if !isHere {
				p.noteAbsent(deployment)
			}
		}
		p.noteRendered(deploy.ReadRendered(d))
	}
	return found
}

// followUnlessReached follows a deployment as it is written, unless its object has been built.
func (p *planner) followUnlessReached(d named) {
	if file := p.overlays.files[p.realPath(d.Object.File())]; file == nil || !file.isBuilt {
		p.follow(d)
	}
}

// buildTops builds, as they are, those of the remaining overlays that pass a test and that no deploy tool has.
func (p *planner) buildTops(passes func(*kustomize.Overlay) bool) {
	for i, top := range p.tops {
		if top == nil || !passes(top) {
			continue
		}
		p.tops[i] = nil
		if !p.overlays.isDeployed[p.realPath(top.Dir())] && slices.ContainsFunc(top.Files(), p.mayChangeAResult) {
			objects, _ := p.buildOverlay(top, top.Dir())
			p.deploy(objects)
		}
	}
}

// deploy takes some objects as they reach a cluster, and follows those that deploy more.
func (p *planner) deploy(objects []*manifest.Document) {
	p.overlays.objects = append(p.overlays.objects, objects...)
	for _, d := range p.deploymentsIn(objects) {
		p.follow(d)
	}
}

func (p *planner) follow(d named) {
	contents, isPlain := d.ContentsOf(d.dir, p.Exclusions.Excludes)
	key := [2]string{p.realPath(d.dir), d.ID()}
	if isPlain && contents.IsBuilt {
		p.overlays.followed[string(d.Object.JSON)] = true
	}
	if !contents.IsBuilt {
		p.noteRendered(d.Unread(!isPlain))
	}
	if !isPlain || p.isDone[key] || len(p.isDone) >= maxDeployments {
		return
	}
	p.isDone[key] = true
	if manifest.IsRegular(filepath.Join(d.dir, ".argocd-source.yaml")) {
		p.Omissions = append(p.Omissions, d.dir+" was read without its .argocd-source.yaml")
	}

	var objects []*manifest.Document
	if contents.IsBuilt {
		objects = p.buildDeployed(d, p.overlayOf(d.dir, contents.Edits))
	}
	for _, dir := range contents.Folders {
		objects = append(objects, p.buildDeployed(d, p.overlayOf(dir, kustomize.Edits{}))...)
	}
	for _, path := range contents.Files {
		if !p.mayChangeAResult(path) {
			continue
		}
		if documents, result := p.cache.files.File(path).Parse(); !result.Diagnostics.HasErrors() {
			p.holdBack(path).isBuilt = true
			objects = append(objects, documents...)
		} else {
			p.holdBack(path)
		}
	}
	for i, object := range objects {
		objects[i] = d.Finish(object)
	}
	p.deploy(objects)
}

// buildDeployed builds an overlay that a deploy tool names, unless that could change no result.
func (p *planner) buildDeployed(d named, overlay *kustomize.Overlay) []*manifest.Document {
	p.overlays.isDeployed[p.realPath(overlay.Dir())] = true
	for _, file := range overlay.Kustomizations {
		p.overlays.isDeployed[p.realPath(filepath.Dir(file))] = true
	}
	mayPatchPolicies := d.Patches() && slices.ContainsFunc(overlay.Files(), p.cache.having(spellsPolicy))
	if !mayPatchPolicies && !workload.MayUse(d.Object) && !slices.ContainsFunc(overlay.Files(), p.mayChangeAResult) {
		return nil
	}
	objects, isBuilt := p.buildOverlay(overlay, fmt.Sprintf("%s (%s)", overlay.Dir(), d.Name()))
	if !isBuilt {
		delete(p.overlays.followed, string(d.Object.JSON))
		p.followAsWritten(overlay)
	}
	if mayPatchPolicies {
		p.compareWithUnpatched(d, overlay, objects)
	}
	return objects
}

// compareWithUnpatched warns of a deploy tool that changes the policies or the baseline which it applies. Those are
// checked as their own kustomization gives them.
func (p *planner) compareWithUnpatched(d named, overlay *kustomize.Overlay, patched []*manifest.Document) {
	unpatched, _, _ := overlay.Unedited().Build("") // If that fails, it has none of them.
	rulesIn := func(objects []*manifest.Document, finish func(*manifest.Document) *manifest.Document) []string {
		var all []string
		for _, object := range objects {
			switch object.Kind {
			case inventory.KindPolicy:
				all = append(all, fmt.Sprintf("%q", contentOf(finish(object).JSON).Spec))
			case inventory.KindBaseline:
				all = append(all, approvalOf(finish(object)))
			}
		}
		return slices.Sorted(slices.Values(all))
	}
	if !slices.Equal(rulesIn(patched, d.Finish), rulesIn(unpatched, func(object *manifest.Document) *manifest.Document { return object })) {
		p.addUnappliedPolicy(inventory.UnappliedPolicy{Name: d.Name(), Withholds: true, Counts: true, SuitsKubectl: true, Warning: diagnostic.Diagnostic{
			Position: d.Object.Locate(nil),
			Warning:  true,
			Message:  d.Name() + " changes the policies or the baseline that it deploys, and they were checked without that",
			Hint:     "move the change to a kustomization of the policies, and check that",
		}})
	}
}
