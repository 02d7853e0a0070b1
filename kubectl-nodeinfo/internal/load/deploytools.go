package load

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// A folder of policies must mean the same to kubectl, Argo CD and Flux. This file has the ways in which
// the last two can differ from the first.

// addUnappliedByFlux takes a policy that kubectl would apply, and Flux would not.
func (l *loader) addUnappliedByFlux(d *manifest.Document) {
	policy := unapplied(d, "Flux would not find this file",
		"end its name with .yaml, make it no link, and keep it from the names that Flux ignores, such as .github and cloudbuild.yaml")
	policy.Counts, policy.SuitsKubectl = true, true
	l.addUnappliedPolicy(policy)
}

// checkRendered records the files from which Argo CD would render policies, in the folders that give them.
func (l *loader) checkRendered(builds *policyBuilds) {
	for _, folder := range slices.Concat(l.config.Policies, l.config.WholeFiles) {
		if chart := filepath.Join(folder, "Chart.yaml"); manifest.IsRegular(chart) {
			l.addRendered(chart, "Argo CD would render this folder with Helm, and may apply other policies than were checked",
				"remove this file, or give the output of `helm template` with -p -")
		}
		for _, file := range jsonnetFiles(folder, nil, builds) {
			l.addJsonnet(file)
		}
	}
	if len(l.config.Policies) > 0 {
		return
	}
	// A repository may have much Jsonnet that has nothing to do with policies.
	for _, folder := range l.Files {
		for _, file := range jsonnetFiles(folder, l.Exclusions, builds) {
			if l.cache.has(file, spellsPolicy) {
				l.addJsonnet(file)
			}
		}
	}
}

func (l *loader) addJsonnet(file string) {
	l.addRendered(file, "Argo CD would run this Jsonnet, and may apply policies that were not checked",
		"put its output in a .yaml file, and move it out of the folder")
}

func (l *loader) addRendered(file, message, hint string) {
	l.addUnappliedPolicy(inventory.UnappliedPolicy{
		Name: filepath.ToSlash(file), Withholds: true, Counts: true, SuitsKubectl: true,
		Warning: diagnostic.Diagnostic{Position: diagnostic.Position{File: file, Line: 1, Column: 1}, Warning: true, Message: message, Hint: hint},
	})
}

// jsonnetFiles lists the Jsonnet at any depth of a folder. It lists none for a file, or for a folder that is built.
func jsonnetFiles(folder string, exclusions manifest.Exclusions, builds *policyBuilds) []string {
	if build, isFolder := builds.buildOfFolder[manifest.RealPath(folder)]; !isFolder || (build != nil && !build.isIdle) {
		return nil
	}
	var files []string
	// With the separator, a link that the user named is followed. The search for files reports what cannot be read.
	top := folder + string(filepath.Separator)
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		isExcluded := path != top && exclusions.Excludes(path)
		if err == nil && isExcluded && entry.IsDir() {
			return filepath.SkipDir
		}
		if !isExcluded && filepath.Ext(path) == ".jsonnet" && manifest.IsRegular(path) {
			files = append(files, path)
		}
		return nil
	})
	return files
}

// compareWithWritten warns of each policy that differs between a kustomization in a subfolder, which only Flux
// builds, and the files there as they are written.
func (l *loader) compareWithWritten(build *policyBuild) {
	written := l.cache.writtenPolicies(filepath.Dir(build.File))
	var names []string
	for _, policy := range build.policies {
		content := contentOf(policy.JSON)
		name := content.Metadata.Name
		if len(written[name]) != 1 || !content.equal(written[name][0]) {
			names = append(names, name)
		} else if build.isIgnoredByFlux {
			l.addUnappliedByFlux(policy)
		}
		delete(written, name)
	}
	// What is left is written and not built. One that withholds may have been reported as left out.
	for _, policy := range l.Unapplied {
		if policy.Withholds && !policy.Counts {
			delete(written, policy.Name)
		}
	}
	for _, name := range slices.Concat(names, slices.Sorted(maps.Keys(written))) {
		l.addUnappliedPolicy(inventory.UnappliedPolicy{Name: name, Withholds: true, Counts: true, Warning: diagnostic.Diagnostic{
			Position: diagnostic.Position{File: build.File, Line: 1, Column: 1},
			Warning:  true,
			Message:  fmt.Sprintf("policy %s is not the same without this kustomization: only Flux builds one in a subfolder", name),
			Hint:     "list this folder in a kustomization at the top of the policies, or name it with a -p of its own",
		}})
	}
}

// writtenPolicies returns, by name, the policies that `kubectl apply -R` would send from a folder.
func (c *Cache) writtenPolicies(folder string) map[string][]policyContent {
	written := map[string][]policyContent{}
	files, _ := c.files.FindWithApplied([]string{folder}, nil) // kubectl sends nothing from what it cannot open.
	for _, file := range files {
		text, err := c.files.File(file.Path).Text()
		if err != nil || file.Unapplied || !c.has(file.Path, spellsPolicy) {
			continue
		}
		// kubectl's reader has no limits. What the manifest reader refuses is reported elsewhere.
		if _, result := c.files.File(file.Path).Parse(); result.Diagnostics.HasErrors() {
			continue
		}
		for _, policy := range c.readAsKubectl(text).policies {
			written[policy.Metadata.Name] = append(written[policy.Metadata.Name], policy)
		}
	}
	return written
}
