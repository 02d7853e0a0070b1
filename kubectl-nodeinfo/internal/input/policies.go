package input

import (
	"errors"
	"fmt"
	"slices"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/setlimit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// ErrNoPolicies is for a command that needs policies, and has none.
var ErrNoPolicies = errors.New("no policies: give some with -p FILE or -p DIR")

// Policies is a set of policies that knows where each rule is written.
type Policies struct {
	objects[policy]
	set *engine.PolicySet
}

type policy struct {
	compiled *engine.Policy
	spec     *engine.PolicySpec
	document *manifest.Document
}

func (inv *Inventory) addPolicy(d *manifest.Document) {
	source, found := manifest.DecodeOwn[engine.NodeInfoPolicy](d)
	defer func() { inv.diagnostics = append(inv.diagnostics, found...) }()
	if source == nil {
		return
	}
	if _, overlaid := inv.Policies.byName[source.Name]; overlaid && d.IsServed() {
		return
	}

	malformed := found.HasErrors()
	compiled, problems := engine.Compile(source)
	for _, p := range problems {
		placed := d.Diagnose(p)
		// What YAML got wrong would only be reported a second time.
		echo := slices.ContainsFunc(found, func(f diagnostic.Diagnostic) bool { return f.Position.Line == placed.Position.Line })
		if malformed && (p.Warning || echo && p.Length == 0) {
			continue
		}
		// The controller carries on with a stored policy that does not compile, and so must we.
		placed.Warning = placed.Warning || d.IsServed()
		found = append(found, placed)
	}
	for _, err := range metavalidation.ValidateLabels(source.Labels, nil) {
		found = append(found, d.Fail(engine.Path{"metadata", "labels"}, err.ErrorBody(), ""))
	}
	for _, err := range apivalidation.ValidateAnnotations(source.Annotations, nil) {
		found = append(found, d.Fail(engine.Path{"metadata", "annotations"}, err.ErrorBody(), ""))
	}

	inv.Policies.set = nil
	if old, replaced := inv.Policies.put(d, source.Name, policy{compiled, &source.Spec, d}); replaced && source.Name != "" {
		found = append(found, d.Fail(namePath, fmt.Sprintf("a second policy is named %q, after %s", source.Name, old.object.document.Locate(namePath)),
			"a cluster would keep only one: rename or merge them"))
	}
}

// Len counts the policies.
func (p *Policies) Len() int { return len(p.byName) }

// Origin says where the policies came from.
func (p *Policies) Origin() string { return p.describe("policy") }

// Set returns the policies, compiled.
func (p *Policies) Set() *engine.PolicySet {
	if p.set == nil {
		var compiled []*engine.Policy
		for _, policy := range p.sorted() {
			compiled = append(compiled, policy.compiled)
		}
		p.set = engine.NewPolicySet(compiled...)
	}
	return p.set
}

// CheckSize returns an error on the first policy, in order of name, with which the set is past the limit.
func (p *Policies) CheckSize(limit setlimit.Limit) diagnostic.List {
	var total int64
	var first *manifest.Document
	for _, policy := range p.sorted() {
		total += policy.compiled.Size()
		if first == nil && limit.Check(total) != nil {
			first = policy.document
		}
	}
	if first == nil {
		return nil
	}
	return diagnostic.List{first.Diagnose(*limit.Check(total))}
}

// Locate returns where a rule is written.
func (p *Policies) Locate(rule engine.RuleRef) diagnostic.Position {
	return p.byName[rule.Policy].object.document.Locate(rule.Path())
}

// Rule returns a rule as it is written.
func (p *Policies) Rule(rule engine.RuleRef) engine.Rule {
	spec := p.byName[rule.Policy].object.spec
	list := map[engine.RuleKind][]engine.Rule{
		engine.KindMatch: {{Name: rule.Name, Expression: spec.Match}},
		engine.KindAllow: spec.Allow, engine.KindDeny: spec.Deny, engine.KindValue: spec.Values,
	}[rule.Kind]
	if rule.Index >= len(list) { // the stand-in for a stored policy with too many rules
		return engine.Rule{Name: rule.Name}
	}
	return list[rule.Index]
}

// RuleNames returns each rule's name as POLICY/NAME.
func RuleNames(rules []engine.RuleRef) []string {
	names := make([]string, len(rules))
	for i, rule := range rules {
		names[i] = rule.String()
	}
	return names
}
