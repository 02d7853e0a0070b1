package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/internal/spell"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// Ref names a workload.
type Ref struct{ Kind, Namespace, Name string }

// RefOf names the workload in d, without decoding the rest of it. The default namespace is for an
// object that names none. The name is empty if the object has only a generateName.
func RefOf(kind string, d *manifest.Document, defaultNamespace string) Ref {
	namespace, name := d.Identity()
	return Ref{Kind: kind, Namespace: cmp.Or(namespace, defaultNamespace), Name: name}
}

// String returns Kind/name.
func (r Ref) String() string { return r.Kind + "/" + r.Name }

// Resource returns the resource under which a cluster serves the workload.
func (r Ref) Resource() cluster.Resource { return findKind(r.Kind).Resource }

// ID returns namespace/Kind/name, which is unique in a cluster.
func (r Ref) ID() string { return r.Namespace + "/" + r.String() }

// ParseRef reads TYPE/NAME, with any of the names that kubectl has for TYPE.
func ParseRef(text string) (Ref, error) {
	typeName, name, _ := strings.Cut(text, "/")
	if name == "" || strings.Contains(name, "/") {
		return Ref{}, fmt.Errorf("%q is not TYPE/NAME, as in deployment/web", text)
	}
	// The type may be qualified, as in deployments.apps or deployments.v1.apps.
	typeName, qualifier, _ := strings.Cut(strings.ToLower(typeName), ".")
	for _, kind := range kinds {
		names := []string{strings.ToLower(kind.Kind), kind.Plural, kind.short}
		qualifiers := []string{"", kind.Group(), "v1." + kind.Group()}
		if slices.Contains(names, typeName) && slices.Contains(qualifiers, qualifier) {
			return Ref{Kind: kind.Kind, Name: name}, nil
		}
	}
	return Ref{}, diagnostic.WithHint(fmt.Sprintf("%q names no type of workload", text), spell.Hint(typeName, Types()))
}

// IsCopyOf reports whether the workload is a ReplicaSet that a Deployment owns, or a Job that a CronJob owns.
// Such a copy may have an old template, and its owner has the current one.
func (r Ref) IsCopyOf(owner Ref) bool {
	return (r.Kind == "ReplicaSet" && owner.Kind == "Deployment") || (r.Kind == "Job" && owner.Kind == "CronJob")
}
