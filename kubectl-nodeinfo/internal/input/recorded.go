package input

import (
	"io"
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// ReadPolicies reads a set of policies that stands beside an inventory's own, as -p would. It asks no cluster.
func ReadPolicies(paths []string, stdin io.Reader) (*Policies, error) {
	other := ReadFiles(Config{Policies: paths, Stdin: stdin})
	return &other.Policies, other.checkFiles()
}

// Names returns the names of the policies, in order.
func (p *Policies) Names() []string { return p.names() }

// Spec returns the spec of a policy, which must not be changed. It is nil if there is none of that name.
func (p *Policies) Spec(name string) *engine.PolicySpec { return p.byName[name].object.spec }

// AddRecorded adds a policy whose spec is recorded within another object. If like has a policy of that name
// which does the same, that one is not compiled again.
//
// Problems are not reported. What does not compile gives nothing and withholds all that it could, so
// a record with a fault approves less, and never more.
func (p *Policies) AddRecorded(d *manifest.Document, within engine.Path, name string, spec *engine.PolicySpec, like *Policies) {
	known := like.byName[name].object
	compiled := known.compiled
	if known.spec == nil || !HaveSameRules(known.spec, spec) {
		source := &engine.NodeInfoPolicy{Spec: *spec}
		source.Name = name
		compiled, _ = engine.Compile(source)
	}
	p.set = nil
	p.put(d, name, policy{compiled: compiled, spec: spec, document: d, within: within})
}

// HaveSameRules reports whether two specs differ in nothing but their descriptions.
func HaveSameRules(a, b *engine.PolicySpec) bool {
	isSame := func(x, y engine.Rule) bool { return x.Name == y.Name && x.Expression == y.Expression }
	return a.Match == b.Match && slices.EqualFunc(a.Allow, b.Allow, isSame) && slices.EqualFunc(a.Deny, b.Deny, isSame) &&
		slices.EqualFunc(a.Values, b.Values, isSame)
}

// SetWith returns the policies, compiled, with one more.
func (p *Policies) SetWith(extra *engine.Policy) *engine.PolicySet {
	compiled := []*engine.Policy{extra}
	for _, policy := range p.sorted() {
		compiled = append(compiled, policy.compiled)
	}
	return engine.NewPolicySet(compiled...)
}
