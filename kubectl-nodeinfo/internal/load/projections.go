package load

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// projectionSources is the projections as they are read, before it is known which of them count.
// If -p has any, those are the whole set. Otherwise those of -f are laid over the cluster's.
type projectionSources struct {
	ofPolicies, ofFiles, stored []*manifest.Document
	// hasListed is true if the cluster has told of all of its own, and isForbidden if it would not.
	hasListed, isForbidden bool
	// err is any other failure of that list. It is reported only once the files are known to be good.
	err error
	// files has those that may be searched for one before they are read. mayExist is nil until they have been.
	files    []manifest.File
	mayExist *bool
}

func (s *projectionSources) add(d *manifest.Document, isOfPolicies bool) {
	if isOfPolicies {
		s.ofPolicies = append(s.ofPolicies, d)
	} else {
		s.ofFiles = append(s.ofFiles, d)
	}
}

func (s *projectionSources) hasAny() bool { return len(s.ofPolicies)+len(s.ofFiles)+len(s.stored) > 0 }

// mayHaveAny looks ahead in the files, but for pipes and what may be a cluster's dump.
func (s *projectionSources) mayHaveAny(cache *Cache) bool {
	if s.hasAny() {
		return true
	}
	if s.mayExist == nil {
		s.mayExist = new(slices.ContainsFunc(s.files, func(file manifest.File) bool {
			return cache.isSmall(file) && cache.has(file.Path, spellsProjection)
		}))
	}
	return *s.mayExist
}

// fetchProjections comes before the files are read, since it decides which of their workloads are of interest.
func (l *loader) fetchProjections(ctx context.Context) {
	client, sources := l.config.Cluster, &l.projections
	err := client.Read(ctx, cluster.Query{Resource: cluster.Projections}, func(d *manifest.Document) { sources.stored = append(sources.stored, d) })
	switch {
	case err == nil || apierrors.IsNotFound(err):
		sources.hasListed = true
	case apierrors.IsForbidden(err):
		sources.hasListed = client.Lacks(ctx, cluster.Projections)
		sources.isForbidden = !sources.hasListed
	default:
		sources.err = err
	}
}

// chooseProjections sets l.Projections, once the files have been read.
func (l *loader) chooseProjections() {
	sources := &l.projections
	if len(sources.ofPolicies) == 0 {
		l.Projections = l.overStored(sources.ofFiles)
		return
	}
	l.Projections = l.compileProjections(sources.ofPolicies)
	l.Projections.IsWhole = true
	if len(sources.ofFiles) > 0 {
		l.warn(diagnostic.Position{}, plural.Count(len(sources.ofFiles), "projection")+" in -f left out, since -p gives the whole set", "")
	}
}

// overStored returns the cluster's projections with some others laid over them.
func (l *loader) overStored(documents []*manifest.Document) inventory.Projections {
	projections := l.compileProjections(slices.Concat(documents, l.projections.stored))
	projections.IsWhole, projections.IsForbidden = l.projections.hasListed, l.projections.isForbidden
	return projections
}

// chooseProjectionsBefore sets l.ProjectionsBefore. The loader old has read the files of --from, if there are any.
func (l *loader) chooseProjectionsBefore(old *loader) {
	hasOldFiles, hasNewFiles := len(l.config.OldPolicies) > 0, len(l.config.Policies) > 0
	switch {
	case hasOldFiles && (old.Projections.Len() > 0 || len(l.projections.ofPolicies) > 0):
		l.ProjectionsBefore = old.Projections
		if hasNewFiles && len(l.projections.ofPolicies) == 0 {
			l.Projections = inventory.Projections{IsWhole: true} // The change removes the last one.
		}
	case hasOldFiles && hasNewFiles:
		l.ProjectionsBefore = l.Projections // Neither set has any, so the others stay as they are.
	default:
		old.projections = l.projections
		l.ProjectionsBefore = old.overStored(nil)
	}
}

// compileProjections keeps even one that has errors, which covers no pod.
func (l *loader) compileProjections(documents []*manifest.Document) inventory.Projections {
	var projections inventory.Projections
	for _, d := range documents {
		source, decodeProblems := manifest.DecodeOwn[v1alpha1.NodeInfoProjection](d)
		l.report(decodeProblems...)
		if source == nil || d.IsFromCluster() && projections.Named(source.Name).Source != nil {
			continue
		}
		compiled, compileProblems := engine.CompileProjection(source)
		l.report(placeCompileProblems(d, compileProblems, decodeProblems)...)
		l.report(checkMetadata(d, &source.ObjectMeta)...)

		first := projections.Named(source.Name)
		projections.Add(inventory.Projection{Projection: compiled, Source: source, Document: d})
		if first.Source == nil || source.Name == "" {
			continue
		}
		isAlternative := l.areAlternatives(first.Document, d) && (l.config.EachOverlayAlone || reflect.DeepEqual(first.Source.Spec, source.Spec))
		if !isAlternative {
			l.report(secondObject(first.Document, d, "projection", source.Name))
		}
	}
	return projections
}

// noteUnreadPlain records a workload that asks for nothing, and that could not be read.
func (l *loader) noteUnreadPlain(problems diagnostic.List) {
	first := problems.FirstError()
	l.UnreadPlain = append(l.UnreadPlain, fmt.Sprintf("the workload at %s could not be read: %s", first.Position, first.Message))
}
