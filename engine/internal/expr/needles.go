package expr

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
)

// Needles is the strings that an expression looks for in attr.value, if it uses that in no
// other way. A text is plain if it contains none of them. Each search of a plain text fails, so
// the expression gives the same result, at the same cost, for all plain texts of one length.
type Needles struct {
	literals []string
	// ofNamespace holds the name, or the keys of labels and annotations, whose text is looked for.
	ofNamespace []Part
}

// Needles returns nil if the expression may use attr.value in some other way, or does not use it.
func (e *Expression) Needles() *Needles {
	if e.err != nil || !hasField(e.dependencies.Attr, "value") {
		return nil
	}
	needles := &Needles{}
	for _, variable := range ast.MatchDescendants(ast.NavigateAST(e.AST()), ast.KindMatcher(ast.IdentKind)) {
		if variable.Type().TypeName() != typeAttribute || !hasField(partsUsed(variable), "value") {
			continue
		}
		text, _ := variable.Parent()
		if text == nil || text.Kind() != ast.SelectKind || !needles.add(soughtIn(text)) {
			return nil
		}
	}
	return needles
}

// soughtIn returns what a text is searched for or compared with, or nil if it is used in another way.
func soughtIn(text ast.NavigableExpr) ast.NavigableExpr {
	call, ok := text.Parent()
	if !ok || call.Kind() != ast.CallKind || len(call.Children()) != 2 {
		return nil
	}
	first, second := call.Children()[0], call.Children()[1]
	switch call.AsCall().FunctionName() {
	case overloads.Contains, overloads.StartsWith, overloads.EndsWith:
		if first.ID() == text.ID() {
			return second
		}
	case operators.Equals, operators.NotEquals:
		if first.ID() == text.ID() {
			return second
		}
		return first
	}
	return nil
}

// add records every string that sought may give, and reports whether it could tell them. Sought may be nil.
func (n *Needles) add(sought ast.NavigableExpr) bool {
	if sought == nil {
		return false
	}
	if literal, ok := stringLiteral(sought); ok {
		n.literals = append(n.literals, literal)
		return true
	}
	operands := sought.Children()
	if sought.Kind() == ast.CallKind && sought.AsCall().FunctionName() == "orValue" {
		return n.add(operands[0]) && n.add(operands[1])
	}
	if namespaceFieldOf(sought) == "name" {
		n.ofNamespace = append(n.ofNamespace, Part{Field: "name"})
		return true
	}
	if len(operands) == 0 || namespaceFieldOf(operands[0]) == "" {
		return false
	}
	use, ok := constantLookupIn(operands[0])
	if ok {
		n.ofNamespace = append(n.ofNamespace, Part{Field: namespaceFieldOf(operands[0]), Key: use.key, IsKeyed: true})
	}
	return ok
}

// namespaceFieldOf returns the field of ns that an expression selects, or "" if it is something else.
func namespaceFieldOf(e ast.NavigableExpr) string {
	if e.Kind() != ast.SelectKind || e.Children()[0].Type().TypeName() != typeNamespace {
		return ""
	}
	return e.AsSelect().FieldName()
}

// PlainIn returns a function that reports whether a text is plain in a namespace.
func (n *Needles) PlainIn(ns *attribute.Namespace) func(text string) bool {
	needles := slices.Clone(n.literals)
	for _, part := range n.ofNamespace {
		needle, present := ns.Name, true
		switch part.Field {
		case "labels":
			needle, present = ns.Labels[part.Key]
		case "annotations":
			needle, present = ns.Annotations[part.Key]
		}
		if present {
			needles = append(needles, needle)
		}
	}
	return func(text string) bool {
		return !slices.ContainsFunc(needles, func(needle string) bool { return strings.Contains(text, needle) })
	}
}
