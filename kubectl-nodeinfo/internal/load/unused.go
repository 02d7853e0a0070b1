package load

import (
	"fmt"
	"slices"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/kustomize"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// reportUnused reports the files that could not be read, or gave nothing. A file that the user named is
// judged as one in a folder would be, if some other gave objects, since a glob or a hook names every file.
func (l *loader) reportUnused(readers []*fileReader) {
	someGaveObjects := slices.ContainsFunc(readers, func(r *fileReader) bool { return r.objects+r.lists > 0 && !r.hasErrors })
	var templates chartTemplates
	for _, r := range readers {
		file := r.file
		if someGaveObjects && !r.filter.wholeSet && IsRegular(file.Path) {
			file.Named = false
		}
		isEmpty := r.file.Named && !r.hasErrors && r.objects+r.lists == 0 && !kustomize.IsKustomization(file.Path)
		switch {
		case r.unreadable.HasErrors():
			l.reportUnreadable(r, file, &templates)
		case isEmpty && file.Named && !l.hasUncheckedIn(file):
			l.report(NoObjects(file))
		case isEmpty:
			l.EmptyFiles = append(l.EmptyFiles, file.Name())
		}
	}
	l.report(templates.warnings()...)
}

// hasUncheckedIn reports whether a file has a request that stands in no object, as a chart's values may.
func (l *loader) hasUncheckedIn(file manifest.File) bool {
	for _, request := range l.Objects.Unchecked {
		if request.Warning.Position.File == file.Name() {
			return true
		}
	}
	return false
}

// reportUnreadable reports a file's errors, unless the file can be left out.
func (l *loader) reportUnreadable(r *fileReader, file manifest.File, templates *chartTemplates) {
	warning, skipped := Skip(file, r.unreadable)
	chart := chartOf(file.Path)
	switch {
	case !skipped || len(r.policies) > 0:
		l.report(withExcludeHint(r)...)
	case file.OnlyApplied:
		// A warning for each broken file in a place such as node_modules would be noise.
	case chart != "":
		l.Skipped = append(l.Skipped, file.Name())
		templates.add(chart, warning)
	default:
		l.skip(warning)
	}
}

// withExcludeHint returns a file's errors. For a chart's template in a folder of -f, the first says how to leave it out.
func withExcludeHint(r *fileReader) diagnostic.List {
	problems := slices.Clone(r.unreadable)
	if !r.file.Named && !r.filter.wholeSet && problems[0].Hint != "" && chartOf(r.file.Path) != "" {
		problems[0].Hint += "; or leave the chart out with --exclude"
	}
	return problems
}

// skip reports something that is not nodeinfo's and could not be read.
func (l *loader) skip(warning diagnostic.Diagnostic) {
	l.report(warning)
	if !slices.Contains(l.Skipped, warning.Position.File) {
		l.Skipped = append(l.Skipped, warning.Position.File)
	}
}

// chartTemplates gathers the warnings about each Helm chart's templates into one. The zero value is empty.
type chartTemplates struct {
	charts []string
	// warningsOf has a warning for each template of a chart.
	warningsOf map[string]diagnostic.List
}

func (c *chartTemplates) add(chart string, warning diagnostic.Diagnostic) {
	if c.warningsOf == nil {
		c.warningsOf = map[string]diagnostic.List{}
	}
	if c.warningsOf[chart] == nil {
		c.charts = append(c.charts, chart)
	}
	c.warningsOf[chart] = append(c.warningsOf[chart], warning)
}

func (c *chartTemplates) warnings() diagnostic.List {
	var warnings diagnostic.List
	for _, chart := range c.charts {
		all := c.warningsOf[chart]
		warnings = append(warnings, diagnostic.Diagnostic{
			Position: all[0].Position,
			Warning:  true,
			Message:  fmt.Sprintf("skipped %s of the Helm chart in %s", plural.Count(len(all), "template"), chart),
			Hint:     "check the output of `helm template` too, and leave the chart out with --exclude",
		})
	}
	return warnings
}

// reportWithoutPolicies reports the files of -p that could not be read, or that have no policy.
// One with no policy is an error only if no other has one.
func (l *loader) reportWithoutPolicies(readers []*fileReader) {
	someHasPolicies := l.Policies.Len() > 0 || slices.ContainsFunc(readers, func(r *fileReader) bool { return len(r.policies) > 0 })
	var templates chartTemplates
	for _, r := range readers {
		switch {
		case r.filter != onlyPolicies:
			// It is in -f too, and has been reported there.
		case r.unreadable.HasErrors():
			l.reportUnreadable(r, r.file, &templates)
		case r.file.Named && !r.hasErrors && len(r.policies)+r.projections+r.lists == 0:
			l.report(diagnostic.Diagnostic{
				Position: diagnostic.Position{File: r.file.Name()},
				Warning:  someHasPolicies && IsRegular(r.file.Path),
				Message:  "this holds no NodeInfoPolicy",
				Hint:     "other objects go with -f",
			})
		}
	}
	l.report(templates.warnings()...)
}

// NoObjects is the error for a file that the user named, and that has no object.
func NoObjects(file manifest.File) diagnostic.Diagnostic {
	return diagnostic.Diagnostic{
		Position: diagnostic.Position{File: file.Name()},
		Message:  "this holds no Kubernetes object",
		Hint:     "give manifests, or the output of `kubectl get ... -o yaml`",
	}
}
