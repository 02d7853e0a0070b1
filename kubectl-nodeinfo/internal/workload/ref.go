package workload

import (
	"fmt"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/internal/spell"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
)

// Ref names a workload.
type Ref struct{ Kind, Namespace, Name string }

// String is Kind/name.
func (r Ref) String() string { return r.Kind + "/" + r.Name }

// Resource is the one under which a cluster serves the workload.
func (r Ref) Resource() cluster.Resource { return findKind(r.Kind).Resource }

// ID is namespace/Kind/name, which is unique in a cluster.
func (r Ref) ID() string { return r.Namespace + "/" + r.String() }

// ParseRef reads TYPE/NAME, with any of the names that kubectl has for TYPE.
func ParseRef(text string) (Ref, error) {
	typeName, name, _ := strings.Cut(text, "/")
	if name == "" || strings.Contains(name, "/") {
		return Ref{}, fmt.Errorf("%q is not TYPE/NAME, as in deployment/web", text)
	}
	typeName, suffix, _ := strings.Cut(strings.ToLower(typeName), ".")
	for _, r := range kinds {
		if slices.Contains([]string{strings.ToLower(r.Kind), r.Plural, r.short}, typeName) &&
			slices.Contains([]string{"", r.Group(), "v1." + r.Group()}, suffix) {
			return Ref{Kind: r.Kind, Name: name}, nil
		}
	}
	return Ref{}, diagnostic.WithHint(fmt.Sprintf("%q names no type of workload", text), spell.Hint(typeName, Types()))
}
