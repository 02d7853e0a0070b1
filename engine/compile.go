package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	maxRules          = 200
	maxExpressionSize = 8 << 10
	// maxComplexity keeps compiling a policy to about a second, within its webhook's timeout.
	maxComplexity = 3_000_000
)

// RuleKind is the part of a policy that an expression stands in.
type RuleKind string

// The kinds of expression.
const (
	KindMatch RuleKind = "match"
	KindAllow RuleKind = "allow"
	KindDeny  RuleKind = "deny"
	KindValue RuleKind = "value"
)

// RuleRef names an expression, and gives its position in its policy.
type RuleRef struct {
	Policy string
	Kind   RuleKind
	// Name is "match" for a policy's match.
	Name string
	// Index is the position in the list of its kind.
	Index int
}

// String is policy/name.
func (r RuleRef) String() string { return r.Policy + "/" + r.Name }

// Path leads to the rule within its policy.
func (r RuleRef) Path() Path {
	switch r.Kind {
	case KindMatch:
		return Path{"spec", "match"}
	case KindValue:
		return Path{"spec", "values"}.at(r.Index)
	}
	return Path{"spec", string(r.Kind)}.at(r.Index)
}

// rule is a compiled expression. If err is set, each evaluation fails with it.
type rule struct {
	ref     RuleRef
	program cel.Program
	err     error
	reads   reads
	// size is what the program adds to the policy's size.
	size int64
}

// Policy is a compiled NodeInfoPolicy. It is immutable.
type Policy struct {
	name                string
	match               *rule
	allow, deny, values []*rule
	size                int64
}

// Compile checks a policy, and reports every problem in it. The policy that it
// returns is usable even so: what does not compile fails whenever it is
// evaluated, which discloses nothing.
func Compile(source *NodeInfoPolicy) (*Policy, []Problem) {
	p, problems := compilePolicy(source)
	p.size = sizeOfText(&source.Spec) + p.match.size
	for _, r := range p.rules() {
		p.size += r.size
	}
	return p, problems
}

func compilePolicy(source *NodeInfoPolicy) (*Policy, []Problem) {
	c := policyCompiler{}
	p, spec := &Policy{name: source.Name}, &source.Spec
	if len(validation.IsDNS1123Subdomain(p.name)) > 0 {
		c.problems = append(c.problems, Problem{
			Path: Path{"metadata", "name"}, Message: fmt.Sprintf("%q is not a valid policy name", p.name),
			Hint: "use lower-case letters, digits, '-' and '.', with a letter or digit at each end",
		})
	}
	p.match = c.compile(RuleRef{Policy: p.name, Kind: KindMatch, Name: "match"}, spec.Match)

	switch count := len(spec.Allow) + len(spec.Deny) + len(spec.Values); {
	case count > maxRules:
		message := fmt.Sprintf("%d rules and values are more than the limit of %d", count, maxRules)
		c.problems = append(c.problems, Problem{Path: Path{"spec"}, Message: message, Hint: "split the policy"})
		return p.pastLimit(message), c.problems
	case count == 0:
		c.problems = append(c.problems, Problem{
			Path: Path{"spec"}, Message: "the policy does nothing", Hint: "add an allow, a deny or a value", Warning: true,
		})
	}
	p.allow = c.compileList(p.name, KindAllow, spec.Allow)
	p.deny = c.compileList(p.name, KindDeny, spec.Deny)
	p.values = c.compileList(p.name, KindValue, spec.Values)
	if c.complexity > maxComplexity {
		return p.pastLimit(tooComplex), c.problems
	}
	return p, c.problems
}

// pastLimit returns a policy that gives nothing, and withholds everything where p matches.
func (p *Policy) pastLimit(message string) *Policy {
	deny := &rule{ref: RuleRef{Policy: p.name, Kind: KindDeny, Name: "limit"}, err: errors.New(message)}
	return &Policy{name: p.name, match: p.match, deny: []*rule{deny}}
}

type policyCompiler struct {
	problems   []Problem
	complexity int
	// guarded holds the keys whose presence the match tests.
	guarded []string
}

func (c *policyCompiler) compileList(policy string, kind RuleKind, list []Rule) []*rule {
	rules := make([]*rule, len(list))
	for i, source := range list {
		ref := RuleRef{Policy: policy, Kind: kind, Name: source.Name, Index: i}
		problem := Problem{Path: ref.Path().to("name")}
		switch {
		case source.Name == "":
			problem.Message, problem.Hint = "a name is required", "add a line such as `name: topology`"
		case strings.Contains(source.Name, "/") || len(validation.IsQualifiedName(source.Name)) > 0:
			problem.Message = fmt.Sprintf("%q is not a valid name", source.Name)
			problem.Hint = "use up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"
		case slices.ContainsFunc(list[:i], func(earlier Rule) bool { return earlier.Name == source.Name }):
			problem.Message, problem.Hint = fmt.Sprintf("a second %s is named %q", kind, source.Name), "rename one of them"
		}
		if problem.Message != "" {
			c.problems = append(c.problems, problem)
		}
		rules[i] = c.compile(ref, source.Expression)
		if problem.Message != "" {
			rules[i].err = errors.New(problem.Message)
		}
	}
	return rules
}

func (c *policyCompiler) compile(ref RuleRef, text string) *rule {
	if c.complexity > maxComplexity {
		return &rule{ref: ref, err: errors.New(tooComplex)}
	}
	e := &expression{kind: ref.Kind, text: text, guarded: slices.Clone(c.guarded), complexity: c.complexity}
	r := e.compile()
	r.ref, c.complexity = ref, e.complexity
	path := ref.Path()
	if ref.Kind == KindMatch {
		c.guarded = e.guarded
	} else {
		path = path.to("expression")
	}
	for _, problem := range e.problems {
		problem.Path = path
		c.problems = append(c.problems, problem)
	}
	return r
}

// PolicySet is the policies that decide together. It is immutable, and safe
// for concurrent use. The zero value allows nothing.
type PolicySet struct {
	policies []*Policy // sorted by name, so that even explanations ignore the order given
}

// NewPolicySet gathers policies, whose names must differ.
func NewPolicySet(policies ...*Policy) *PolicySet {
	return &PolicySet{slices.SortedFunc(slices.Values(policies), func(a, b *Policy) int { return cmp.Compare(a.name, b.name) })}
}

// Rules lists every expression of every policy, matches included.
func (set *PolicySet) Rules() []RuleRef {
	var refs []RuleRef
	for _, p := range set.policies {
		refs = append(refs, p.match.ref)
		for _, r := range p.rules() {
			refs = append(refs, r.ref)
		}
	}
	return refs
}

// AppliesTo reports whether the policy has a say in a namespace, which it does
// where its match is true or fails. Elsewhere, leaving it out changes no outcome.
func (p *Policy) AppliesTo(ns *Namespace) bool {
	match := p.match.test(&scope{ns: ns})
	return match.holds || match.err != nil
}

func (p *Policy) rules() []*rule { return slices.Concat(p.allow, p.deny, p.values) }

// NamespaceReaders lists the expressions that may read the labels, and the
// annotations, of ns: any policy's match, and the rules of those that apply.
func (set *PolicySet) NamespaceReaders(ns *Namespace) (labels, annotations []RuleRef) {
	for _, p := range set.policies {
		rules := []*rule{p.match}
		if p.AppliesTo(ns) {
			rules = append(rules, p.rules()...)
		}
		for _, r := range rules {
			if readsField(r.reads.ns, "labels") {
				labels = append(labels, r.ref)
			}
			if readsField(r.reads.ns, "annotations") {
				annotations = append(annotations, r.ref)
			}
		}
	}
	return labels, annotations
}

// Reads tells what one of the set's expressions may depend on.
func (set *PolicySet) Reads(ref RuleRef) Reads {
	for _, p := range set.policies {
		if p.name != ref.Policy {
			continue
		}
		for _, r := range append(p.rules(), p.match) {
			if r.ref == ref {
				return r.reads.summary()
			}
		}
	}
	return Reads{}
}
