package projection

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// Match reports whether the projection's match is true for a namespace. One that fails is not, and gives its error.
func (p *Projection) Match(ns *attribute.Namespace) (bool, error) {
	if p.match == nil {
		return false, nil
	}
	match := p.match.Test(expr.Input{Namespace: ns})
	return match.IsTrue && match.Err == nil, match.Err
}

// Selects reports whether the pod selector is true for a pod's own labels.
func (p *Projection) Selects(own map[string]string) bool {
	return p.match != nil && p.selector.Matches(labels.Set(own))
}

// Set is some projections, sorted by name. It must not be changed.
type Set []*Projection

// NewSet sorts a copy of projections.
func NewSet(projections []*Projection) Set {
	return slices.SortedStableFunc(slices.Values(projections), func(a, b *Projection) int { return cmp.Compare(a.Name, b.Name) })
}

// In returns those that match a namespace.
func (set Set) In(ns *attribute.Namespace) Set {
	var matching Set
	for _, p := range set {
		if matches, _ := p.Match(ns); matches {
			matching = append(matching, p)
		}
	}
	return matching
}

// Cover returns what the set asks for on behalf of a pod with these labels of its own, in a namespace that all of it matches.
func (set Set) Cover(own map[string]string) results.Coverage {
	var coverage results.Coverage
	for _, p := range set {
		if p.Selects(own) {
			coverage.Projections = append(coverage.Projections, p.Name)
			coverage.Wants = append(coverage.Wants, p.Wants...)
		}
	}
	if len(coverage.Projections) > 1 {
		coverage.Wants = merge(coverage.Wants)
	}
	return coverage
}

// merge makes one want of those for each target. It reuses the slice.
func merge(wants []results.Want) []results.Want {
	slices.SortStableFunc(wants, func(a, b results.Want) int { return a.Compare(b.Target) })
	merged := wants[:0]
	for _, want := range wants {
		if len(merged) == 0 || merged[len(merged)-1].Target != want.Target {
			merged = append(merged, want)
			continue
		}
		first := &merged[len(merged)-1]
		first.Projections = slices.Concat(first.Projections, want.Projections)
		first.IsDisputed = first.IsDisputed || first.Attribute != want.Attribute
		first.OverridesEnvFrom = first.OverridesEnvFrom || want.OverridesEnvFrom
	}
	return merged
}

// NamespaceReads reports whether the match may read the labels of a namespace, and its annotations.
func (p *Projection) NamespaceReads() (labels, annotations bool) {
	if p.match == nil {
		return false, false
	}
	return p.match.Dependencies().OnNamespaceField("labels"), p.match.Dependencies().OnNamespaceField("annotations")
}

// Selected lists what the set asks for in a namespace that all of it matches, in order of target and then of selector.
// It leaves out what none of the selected pods can get: a key that is disputed for them all, and env vars in kube-system.
func (set Set) Selected(namespace string) []results.Selected {
	bySelector := map[string][]results.Want{}
	for _, p := range set {
		bySelector[p.selector.String()] = append(bySelector[p.selector.String()], p.Wants...)
	}
	var selected []results.Selected
	for selector, wants := range bySelector {
		isOwn := map[results.Target]bool{}
		for _, want := range wants {
			isOwn[want.Target] = true
		}
		if selector != "" {
			wants = slices.Concat(wants, bySelector[""])
		}
		for _, want := range merge(slices.Clone(wants)) {
			if isOwn[want.Target] && !want.IsDisputed && (want.Part != results.InEnv || namespace != metav1.NamespaceSystem) {
				selected = append(selected, results.Selected{Want: want, PodSelector: selector})
			}
		}
	}
	slices.SortFunc(selected, func(a, b results.Selected) int {
		return cmp.Or(a.Compare(b.Target), cmp.Compare(a.PodSelector, b.PodSelector))
	})
	return selected
}
