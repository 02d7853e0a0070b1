// Package projection compiles NodeInfoProjection objects, and works out what they ask for on behalf
// of a pod. They only ask: package delivery gives the pod what the policies show of that.
package projection

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/pods"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// Projection is a compiled NodeInfoProjection. It must not be changed.
type Projection struct {
	Name string
	// Wants is sorted by target.
	Wants []results.Want
	// SelectorKeys has each label that the pod selector names.
	SelectorKeys []string

	// match is nil if the projection has an error.
	match    *expr.Expression
	selector labels.Selector
}

// Compile checks a projection, and reports every problem in it. One with an error covers no pod.
func Compile(source *v1alpha1.NodeInfoProjection) (*Projection, []results.Problem) {
	c := &compiler{Projection: &Projection{Name: source.Name}, spec: &source.Spec}
	c.checkName()
	c.compileMatch()
	c.compileSelector()
	c.compileWants(results.InAnnotations, c.spec.Annotations)
	c.compileWants(results.InEnv, c.spec.Env)
	c.compileWants(results.InLabels, c.spec.Labels)
	c.checkWhole()
	if results.HasErrors(c.problems) {
		return &Projection{Name: source.Name}, c.problems
	}
	return c.Projection, c.problems
}

// compiler is the state of compiling one projection.
type compiler struct {
	*Projection
	spec     *v1alpha1.ProjectionSpec
	problems []results.Problem
}

func (c *compiler) fail(at results.Path, message, hint string) {
	c.problems = append(c.problems, results.Problem{Path: at, Message: message, Hint: hint})
}

func (c *compiler) warn(at results.Path, message, hint string) {
	c.problems = append(c.problems, results.Problem{Path: at, Message: message, Hint: hint, Warning: true})
}

func (c *compiler) checkName() {
	if len(validation.IsDNS1123Subdomain(c.Name)) > 0 {
		c.fail(results.Path{"metadata", "name"}, fmt.Sprintf("%q is not a valid projection name", c.Name),
			"use lower-case letters, digits, '-' and '.', with a letter or digit at each end")
	}
}

func (c *compiler) compileMatch() {
	var problems []results.Problem
	compiler := expr.Compiler{IsForProjection: true}
	c.match, problems = compiler.Compile(results.KindMatch, c.spec.Match)
	for _, p := range problems {
		p.Path = results.Path{"spec", "match"}
		c.problems = append(c.problems, p)
	}
}

func (c *compiler) compileSelector() {
	c.selector = labels.Everything()
	if c.spec.PodSelector == nil {
		return
	}
	at := results.Path{"spec", "podSelector"}
	selector, err := metav1.LabelSelectorAsSelector(c.spec.PodSelector)
	if err != nil {
		c.fail(at, err.Error(), "write it as a Deployment's selector is written")
		return
	}
	c.selector, c.SelectorKeys = selector, SelectorKeys(c.spec.PodSelector)
	for _, key := range c.SelectorKeys {
		_, isProjected := c.spec.Labels[key]
		switch {
		case pods.IsInOurDomain(key):
			c.fail(at, fmt.Sprintf("%q is in nodeinfo's own domain", key), "select on a label that the pods are created with")
		case pods.IsTopologyLabel(key):
			c.warn(at, fmt.Sprintf("a pod gets the label %q only once it is bound, and so would get its keys late", key),
				"select on a label that the pods are created with")
		case isProjected:
			c.warn(at, fmt.Sprintf("the selector sees the label %q only on a pod that has it of its own", key),
				"leave it out: a pod's own label always wins")
		}
	}
}

// SelectorKeys returns, sorted, the labels that a selector names. The selector may be nil.
func SelectorKeys(selector *metav1.LabelSelector) []string {
	if selector == nil {
		return nil
	}
	keys := slices.Collect(maps.Keys(selector.MatchLabels))
	for _, requirement := range selector.MatchExpressions {
		keys = append(keys, requirement.Key)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// PathOf leads to a target within its projection.
func PathOf(t results.Target) results.Path {
	if t.Part == results.InEnv {
		return results.Path{"spec", "env", t.Key}
	}
	return results.Path{"spec", string(t.Part) + "s", t.Key}
}

func (c *compiler) compileWants(part results.Part, attributes map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		target := results.Target{Part: part, Key: key}
		at := PathOf(target)
		if p, isBad := pods.CheckTarget(target); isBad {
			c.fail(at, p.Message, p.Hint)
		}
		if key == "true" || key == "false" {
			c.warn(at, fmt.Sprintf("the key is %q, which is what YAML makes of one such as Y, n or ON", key), "put the key in quotes")
		}
		a, err := attribute.Parse(strings.TrimSpace(attributes[key]))
		switch {
		case err != nil:
			c.fail(at, err.Error(), "")
		case a == attribute.All && part == results.InLabels:
			c.fail(at, "* is JSON, which no label can hold", "name one attribute")
		}
		c.Wants = append(c.Wants, results.Want{
			Target: target, Attribute: a, Projections: []string{c.Name}, OverridesEnvFrom: c.spec.OverrideEnvFrom,
		})
	}
}

func (c *compiler) checkWhole() {
	at := results.Path{"spec"}
	switch count := len(c.Wants); {
	case count > pods.MaxProjectedKeys:
		c.fail(at, fmt.Sprintf("%d keys are more than the limit of %d", count, pods.MaxProjectedKeys), "project * as one annotation")
	case count == 0:
		c.warn(at, "the projection does nothing", "add labels, annotations or env")
	case c.spec.OverrideEnvFrom && len(c.spec.Env) == 0:
		c.warn(results.Field(at, "overrideEnvFrom"), "it has no effect without env", "remove it")
	}
}
