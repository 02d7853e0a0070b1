package inventory

import (
	"fmt"
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// Projections is a set of projections that knows where each is written. The zero value has none.
type Projections struct {
	objects Set[Projection]
	// IsWhole is true if there are known to be no others, since they are a cluster's or those of -p.
	IsWhole bool
	// IsForbidden is true if the cluster's would count, and the user may not list them.
	IsForbidden bool
}

// Projection is one of a set.
type Projection struct {
	*engine.Projection
	Source   *v1alpha1.NodeInfoProjection
	Document *manifest.Document
}

// Add stores a projection.
func (p *Projections) Add(projection Projection) {
	p.objects.Put(projection.Document, projection.Name(), projection)
}

// Len counts the projections.
func (p *Projections) Len() int { return len(p.objects.ByName) }

// All returns the projections in order of name.
func (p *Projections) All() []Projection { return p.objects.Sorted() }

// Named returns the zero value if there is no projection of that name.
func (p *Projections) Named(name string) Projection { return p.objects.ByName[name].Object }

// Origins returns where each projection came from.
func (p *Projections) Origins() []string { return p.objects.Origins() }

// HasEnv reports whether some projection has an env var.
func (p *Projections) HasEnv() bool { return slices.ContainsFunc(p.All(), Projection.HasEnv) }

// Set returns the projections, compiled.
func (p *Projections) Set() engine.ProjectionSet {
	var compiled []*engine.Projection
	for _, projection := range p.All() {
		compiled = append(compiled, projection.Projection)
	}
	return engine.NewProjectionSet(compiled...)
}

// Caveat says that the cluster's projections could not be read. It is empty if they were, or do not count.
func (p *Projections) Caveat() string {
	if !p.IsForbidden {
		return ""
	}
	return "you may not list " + cluster.Projections.Plural + ", so pods may get labels, annotations or env vars that are not shown"
}

// CheckMatchable fails if the match of some projection reads a part of a namespace that is unknown.
func (inv *Inventory) CheckMatchable(projections *Projections, namespace string) error {
	if _, hasObject := inv.Objects.Namespaces.ByName[namespace]; hasObject {
		return nil
	}
	for _, projection := range projections.All() {
		part, hint := "annotations", "give its Namespace object with -f"
		readsLabels, readsAnnotations := projection.NamespaceReads()
		if readsLabels && inv.NamespaceLabels == nil {
			part, hint = "labels", hint+", or its labels with --namespace-labels"
		} else if !readsAnnotations {
			continue
		}
		return diagnostic.List{{
			Position: projection.Document.Locate(engine.Path{"spec", "match"}),
			Message:  fmt.Sprintf("projection %s reads the %s of namespace %q, which are unknown", projection.Name(), part, namespace),
			Hint:     hint,
		}}
	}
	return nil
}

// MayMatchOtherwise reports whether a projection may read what a snapshot has masked.
func (inv *Inventory) MayMatchOtherwise(projection Projection) bool {
	_, readsAnnotations := projection.NamespaceReads()
	return readsAnnotations && len(inv.MaskedNamespaceAnnotations) > 0
}

// ProjectionMaskingCaveat names a projection that may read what a snapshot has masked. It is empty if there is none.
func (inv *Inventory) ProjectionMaskingCaveat() string {
	for _, projection := range slices.Concat(inv.Projections.All(), inv.ProjectionsBefore.All()) {
		if inv.MayMatchOtherwise(projection) {
			return "projection " + projection.Name() + " may read what the snapshot has masked, and so match otherwise in the cluster"
		}
	}
	return ""
}
