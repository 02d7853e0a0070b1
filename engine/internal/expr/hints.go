package expr

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine/results"
	"nodeinfo.dev/nodeinfo/internal/spell"
)

var (
	undefinedField      = regexp.MustCompile(`^undefined field '(.*)'`)
	undeclaredReference = regexp.MustCompile(`^undeclared reference to '(.*)'`)
	// trailingVariable matches text that ends just before a field of a variable.
	trailingVariable = regexp.MustCompile(`\b(ns|node|attr)\s*\.\??$`)

	typeOfVariable = map[string]string{"ns": typeNamespace, "node": typeNode, "attr": typeAttribute}
)

// hintFor says how to fix one of CEL's own errors, or returns "". CEL gives its errors
// no codes, so they are told apart by their text.
func (c *compilation) hintFor(p results.Problem) string {
	if match := undefinedField.FindStringSubmatch(p.Message); match != nil {
		return spell.Hint(match[1], c.fieldsAt(p.Offset))
	}
	if match := undeclaredReference.FindStringSubmatch(p.Message); match != nil {
		return c.hintForUndeclared(match[1])
	}

	says := func(text string) bool { return strings.Contains(p.Message, text) }
	switch {
	case says("'_?_:_'") && says("optional"):
		return "both branches must be optional: wrap the other in optional.of(...)"
	case says("optional"):
		return "[?'key'] gives an optional: take its value with .orValue('')"
	case says("expected type") && says("but found"):
		return "the elements of a list or map must have one type: wrap each in dyn(...) to mix them"
	case says("no matching overload") && says("string") && says("int"):
		return "attributes are strings: convert with int(...) or quantity(...), or quote the number"
	case says("no matching overload") && says("list(string)"):
		return "node.addresses holds lists: take one address with [?0], or use .exists(...)"
	case says("token recognition error at: '='") || says("token recognition error at: '= '"):
		return "compare with =="
	case says("token recognition error") && strings.ContainsAny(c.text, "‘’“”"):
		return "use plain quotes, not typographic ones"
	case says("token recognition error at: ''"):
		return "a string is not closed; if it holds ' #', YAML took the rest for a comment, so write the expression as a >- block"
	case says("'and'") || says("'or'") || says("'not'"):
		return "CEL writes &&, || and !"
	case says("reserved identifier: namespace"):
		return "the namespace is ns"
	default:
		return ""
	}
}

// fieldsAt returns the fields that could stand at offset: those of the variable just
// before it, or else those of all three.
func (c *compilation) fieldsAt(offset int) []string {
	before := string([]rune(c.text)[:offset])
	if match := trailingVariable.FindStringSubmatch(before); match != nil {
		return fieldsOfType[typeOfVariable[match[1]]]
	}
	// The fields of node include those of ns, and the first of attr's.
	return slices.Concat(fieldsOfType[typeNode], fieldsOfType[typeAttribute][1:])
}

func (c *compilation) hintForUndeclared(name string) string {
	switch name {
	case "attr", "node":
		if c.compiler.IsForProjection {
			return "a match sees only ns: the policies decide on which nodes an attribute is given"
		}
		if c.kind == results.KindMatch {
			return "a match sees only ns: move this test into an allow or a deny"
		}
		return "a value sees only ns and node: look the attribute up, as in node.labels[?'KEY']"
	case "pod", "object", "request":
		if c.compiler.IsForProjection {
			return "a match sees only ns: pick pods with podSelector"
		}
		return "policies cannot see the pod, since its author could pick any label: test ns instead"
	}

	words := []string{"ns", "node", "attr", "true", "false", "exists", "all", "filter", "map", "has"}
	functions := slices.Sorted(maps.Keys(celEnvironments().checking[c.kind].Functions()))
	if nearest, ok := spell.Nearest(name, slices.Concat(words, functions)); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "text needs quotes, and a key with '.', '-' or '/' needs brackets: node.labels[?'example.com/rack']"
}
