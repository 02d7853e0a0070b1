package expr

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
)

// focus is what a condition is about, if it starts by comparing one name or label with constants. For any other
// text the condition is false, whatever else it says. Most rules of a large set are about one team or one
// attribute, so this keeps the set from costing the product of its rules and what they are asked about.
type focus struct {
	operand
	texts []string
}

// operand is a string that is always there.
type operand struct {
	field field
	// key and fallback are those of a label.
	key, fallback string
}

type field uint8

const (
	attrName field = iota
	attrSource
	attrKey
	namespaceName
	namespaceLabel
)

var fieldOf = map[string]field{"attr.name": attrName, "attr.source": attrSource, "attr.key": attrKey, "ns.name": namespaceName}

// focusOf returns nil for a condition that has none.
func focusOf(e ast.Expr) *focus {
	if e.Kind() != ast.CallKind {
		return nil
	}
	args := e.AsCall().Args()
	switch e.AsCall().FunctionName() {
	case operators.LogicalAnd:
		return focusOf(args[0])
	case operators.LogicalOr:
		first, second := focusOf(args[0]), focusOf(args[1])
		if len(args) != 2 || first == nil || second == nil || first.operand != second.operand {
			return nil
		}
		return &focus{operand: first.operand, texts: slices.Concat(first.texts, second.texts)}
	case operators.Equals:
		return focusOn(args[0], args[1:])
	case operators.In:
		if args[1].Kind() == ast.ListKind {
			return focusOn(args[0], args[1].AsList().Elements())
		}
	}
	return nil
}

func focusOn(compared ast.Expr, constants []ast.Expr) *focus {
	o, isOperand := operandOf(compared)
	if !isOperand {
		return nil
	}
	f := &focus{operand: o}
	for _, constant := range constants {
		text, isText := stringLiteral(constant)
		if !isText {
			return nil
		}
		f.texts = append(f.texts, text)
	}
	return f
}

// operandOf takes a field such as attr.name, or ns.labels[?'key'].orValue('fallback').
func operandOf(e ast.Expr) (operand, bool) {
	if field, isField := fieldOf[pathOf(e)]; isField {
		return operand{field: field}, true
	}
	if e.Kind() != ast.CallKind || e.AsCall().FunctionName() != "orValue" {
		return operand{}, false
	}
	lookup := e.AsCall().Target()
	if lookup.Kind() != ast.CallKind || lookup.AsCall().FunctionName() != operators.OptIndex || pathOf(lookup.AsCall().Args()[0]) != "ns.labels" {
		return operand{}, false
	}
	key, isKey := stringLiteral(lookup.AsCall().Args()[1])
	fallback, isFallback := stringLiteral(e.AsCall().Args()[0])
	return operand{field: namespaceLabel, key: key, fallback: fallback}, isKey && isFallback
}

// pathOf returns the text of variable.field, and is empty for anything else.
func pathOf(e ast.Expr) string {
	if e.Kind() != ast.SelectKind || e.AsSelect().IsTestOnly() || e.AsSelect().Operand().Kind() != ast.IdentKind {
		return ""
	}
	return e.AsSelect().Operand().AsIdent() + "." + e.AsSelect().FieldName()
}

// longestFocused is well below the length at which a comparison could run out of cost, and so fail.
const longestFocused = 512

// IsPlainlyFalse reports whether a condition is false for an attribute in a namespace, going by its first comparison alone.
// The namespace may be nil, and the attribute empty, if that is not known.
func (e *Expression) IsPlainlyFalse(ns *attribute.Namespace, a attribute.Attribute) bool {
	f := e.focus
	if f == nil || f.field >= namespaceName && ns == nil || f.field < namespaceName && a == "" {
		return false
	}
	text := string(a)
	switch f.field {
	case attrName:
	case attrSource:
		text = a.Source()
	case attrKey:
		text = a.Key()
	case namespaceName:
		text = ns.Name
	case namespaceLabel:
		var isThere bool
		if text, isThere = ns.Labels[f.key]; !isThere {
			text = f.fallback
		}
	}
	return len(text) <= longestFocused && !slices.Contains(f.texts, text)
}
