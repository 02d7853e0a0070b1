package engine

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/engine/internal/delivery"
	"nodeinfo.dev/nodeinfo/engine/internal/pods"
	"nodeinfo.dev/nodeinfo/engine/internal/projection"
	"nodeinfo.dev/nodeinfo/engine/results"
)

const (
	// KeyProjected is the pod annotation that lists the keys which projections have put on the pod.
	KeyProjected = pods.KeyProjected
	// CarrierPrefix + NAME is the pod annotation that the projected env var NAME reads.
	CarrierPrefix = pods.CarrierPrefix
)

type (
	// Target is a label, an annotation or an env var of a pod.
	Target = results.Target
	// Want is a target that projections ask to be set to an attribute.
	Want = results.Want
	// Coverage is what projections ask for on behalf of one pod.
	Coverage = results.Coverage
	// ProjectedKey is a target that is nodeinfo's, and not the pod's own.
	ProjectedKey = results.ProjectedKey
	// Subject is all that projections depend on of a pod.
	Subject = results.Subject
	// OwnerSelector is what is known of the selector by which a pod's owner finds it.
	OwnerSelector = results.OwnerSelector
	// Projecting is the circumstances in which a pod is given its projected keys.
	Projecting = results.Projecting
	// Projected is the projected keys that a pod should have, and why it lacks the others.
	Projected = results.Projected
)

// Projection is a compiled NodeInfoProjection. It is immutable.
type Projection struct{ inner *projection.Projection }

// CompileProjection checks a projection, and reports every problem in it. One with an error covers no pod.
func CompileProjection(source *v1alpha1.NodeInfoProjection) (*Projection, []Problem) {
	compiled, problems := projection.Compile(source)
	return &Projection{inner: compiled}, problems
}

// Name is the projection's name.
func (p *Projection) Name() string { return p.inner.Name }

// Matches reports whether the projection's match is true for a namespace.
func (p *Projection) Matches(ns *Namespace) bool {
	matches, _ := p.inner.Match(ns.unwrap())
	return matches
}

// MatchError returns the error with which the match fails for a namespace, or nil.
func (p *Projection) MatchError(ns *Namespace) error {
	_, err := p.inner.Match(ns.unwrap())
	return err
}

// NamespaceReads reports whether the match may read the labels of a namespace, and its annotations.
func (p *Projection) NamespaceReads() (labels, annotations bool) { return p.inner.NamespaceReads() }

// Wants lists what it asks for, in order of target. Do not change the result.
func (p *Projection) Wants() []Want { return p.inner.Wants }

// HasEnv reports whether it asks for an env var.
func (p *Projection) HasEnv() bool {
	return slices.ContainsFunc(p.inner.Wants, func(want Want) bool { return want.Part == results.InEnv })
}

// SelectorKeys lists the labels that its pod selector names. Do not change the result.
func (p *Projection) SelectorKeys() []string { return p.inner.SelectorKeys }

// PathOfTarget leads to a target within its projection.
func PathOfTarget(t Target) Path { return projection.PathOf(t) }

// ProjectionSet is some projections. It is immutable, and the zero value has none.
type ProjectionSet struct{ inner projection.Set }

// NewProjectionSet gathers projections, in any order.
func NewProjectionSet(projections ...*Projection) ProjectionSet {
	inner := make([]*projection.Projection, len(projections))
	for i, p := range projections {
		inner[i] = p.inner
	}
	return ProjectionSet{inner: projection.NewSet(inner)}
}

// In returns the projections that match a namespace.
func (set ProjectionSet) In(ns *Namespace) Matching {
	return Matching{inner: set.inner.In(ns.unwrap()), namespace: ns.Name()}
}

// Matching is the projections that match one namespace. It is immutable, and the zero value has none.
type Matching struct {
	inner     projection.Set
	namespace string
}

// IsEmpty reports whether no projection matches the namespace.
func (m Matching) IsEmpty() bool { return len(m.inner) == 0 }

// Cover returns what they ask for on behalf of a pod that has the labels of a [Subject].
func (m Matching) Cover(labels map[string]string) Coverage { return m.inner.Cover(labels) }

// SelectorKeys lists, in order, the labels that their pod selectors name.
func (m Matching) SelectorKeys() []string {
	var keys []string
	for _, p := range m.inner {
		keys = append(keys, p.SelectorKeys...)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Selected lists what they ask for, each with the selector of the pods that it is for.
func (m Matching) Selected() []results.Selected { return m.inner.Selected(m.namespace) }

// ReadSubject returns what projections depend on of a pod that makes the given request. It may share the pod's maps.
func ReadSubject(pod *corev1.Pod, request Request) Subject {
	return pods.ReadSubject(pod, pods.Request(request))
}

// MetadataKey returns the key under which a target's text stands among the pod's labels or annotations.
func MetadataKey(t Target) string { return pods.MetadataKey(t) }

// KnownSelector returns what projections need of an owner's selector, which is nil if there is none.
func KnownSelector(selector *metav1.LabelSelector) OwnerSelector {
	return OwnerSelector{IsKnown: true, Keys: projection.SelectorKeys(selector)}
}

// AddProjectedEnv gives the containers of a pod that [Admit] has returned the env vars that projections ask for,
// and says which do not get one. An env var is added only if isOffered, which must report whether the pod's
// namespace would get the attribute on some node.
func AddProjectedEnv(pod *corev1.Pod, coverage Coverage, isOffered func(Attribute) bool) (Wiring, []results.EnvMiss) {
	return pods.AddProjectedEnv(pod, coverage, isOffered)
}

// MissingEnv says which containers of a stored pod lack an env var that projections ask for, and why.
func MissingEnv(pod *corev1.Pod, coverage Coverage, isOffered func(Attribute) bool) []results.EnvMiss {
	return pods.MissingEnv(pod, coverage, isOffered)
}

// DeliverProjected works out the projected keys that a pod should have on the decision's node.
func (d *Decision) DeliverProjected(in Projecting) Projected {
	return delivery.DeliverProjected(in, delivery.Rules{Now: &d.inner})
}

// WithdrawProjected is [Decision.DeliverProjected] while the policies are in the middle of a change, as in [Request.Withdraw].
func (d *Decision) WithdrawProjected(settled *Decision, in Projecting) Projected {
	return delivery.DeliverProjected(in, delivery.Rules{Now: &d.inner, Earlier: &settled.inner})
}

// CatchUpProjected is [Decision.DeliverProjected] for policies that have been changing for too long, as in [Request.CatchUp].
func (d *Decision) CatchUpProjected(earlier *Decision, in Projecting) Projected {
	return delivery.DeliverProjected(in, delivery.Rules{Now: &d.inner, Earlier: &earlier.inner, IsOverdue: true})
}
