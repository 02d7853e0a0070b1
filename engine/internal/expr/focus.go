package expr

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
)

// focus is what a condition is about, if it starts by comparing a name or a label with constants. For any other
// text the condition is false, whatever else it says. Most rules of a large set are about one team or one
// attribute, so this keeps the set from costing the product of its rules and what they are asked about.
type focus struct {
	operand
	texts, prefixes []string
}

// operand is a string that is always there.
type operand struct {
	field field
	// key and fallback are those of a label.
	key, fallback string
}

type field uint8

// The fields are in order of how much they tell about a rule, the least first.
const (
	attrSource field = iota
	namespaceName
	namespaceLabel
	attrKey
	attrName
)

var fieldOf = map[string]field{"attr.name": attrName, "attr.source": attrSource, "attr.key": attrKey, "ns.name": namespaceName}

// fociOf returns those of the comparisons with which a condition starts. It also reports whether the condition is made of nothing
// else. Such comparisons cost nothing and never fail, so one that comes after them is reached, or not needed.
func fociOf(e ast.Expr) (foci []focus, isPlain bool) {
	if e.Kind() != ast.CallKind {
		return nil, false
	}
	operands := OperandsOf(e.AsCall())
	switch e.AsCall().FunctionName() {
	case operators.LogicalAnd:
		if foci, isPlain = fociOf(operands[0]); !isPlain {
			return foci, false
		}
		more, isPlain := fociOf(operands[1])
		return append(foci, more...), isPlain
	case operators.LogicalOr:
		first, isFirstPlain := fociOf(operands[0])
		second, isSecondPlain := fociOf(operands[1])
		for _, f := range first {
			if i := slices.IndexFunc(second, func(other focus) bool { return other.operand == f.operand }); i >= 0 {
				foci = append(foci, focus{f.operand, slices.Concat(f.texts, second[i].texts), slices.Concat(f.prefixes, second[i].prefixes)})
			}
		}
		return foci, isFirstPlain && isSecondPlain
	case operators.Equals:
		return focusOn(operands[0], operands[1:], nil)
	case overloads.StartsWith:
		return focusOn(operands[0], nil, operands[1:])
	case operators.In:
		if operands[1].Kind() == ast.ListKind {
			return focusOn(operands[0], operands[1].AsList().Elements(), nil)
		}
	}
	return nil, false
}

func focusOn(compared ast.Expr, texts, prefixes []ast.Expr) (foci []focus, isPlain bool) {
	o, isPlain := operandOf(compared)
	literals := func(constants []ast.Expr) (all []string) {
		for _, constant := range constants {
			text, isText := stringLiteral(constant)
			all, isPlain = append(all, text), isPlain && isText
		}
		return all
	}
	if f := (focus{o, literals(texts), literals(prefixes)}); isPlain {
		return []focus{f}, true
	}
	return nil, false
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

// textIn reports false if the operand is of a namespace that is nil, or of an attribute that is empty.
func (o operand) textIn(ns *attribute.Namespace, a attribute.Attribute) (text string, isKnown bool) {
	switch {
	case o.field == attrName:
		return string(a), a != ""
	case o.field == attrSource:
		return a.Source(), a != ""
	case o.field == attrKey:
		return a.Key(), a != ""
	case ns == nil:
		return "", false
	case o.field == namespaceName:
		return ns.Name, true
	}
	if text, isThere := ns.Labels[o.key]; isThere {
		return text, true
	}
	return o.fallback, true
}

// IsPlainlyFalse reports whether a condition is false for an attribute in a namespace, going by its first comparisons alone.
// The namespace may be nil, and the attribute empty, if that is not known.
func (e *Expression) IsPlainlyFalse(ns *attribute.Namespace, a attribute.Attribute) bool {
	for i := range e.foci {
		f := &e.foci[i]
		text, isKnown := f.textIn(ns, a)
		if isKnown && !slices.Contains(f.texts, text) && !slices.ContainsFunc(f.prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) }) {
			return true
		}
	}
	return false
}

// NamedAttributes returns some attributes, for any other than which a condition is plainly false. It reports false if it names none.
func (e *Expression) NamedAttributes() (named []attribute.Attribute, isLimited bool) {
	i := slices.IndexFunc(e.foci, func(f focus) bool { return f.field == attrName && f.prefixes == nil })
	if i < 0 {
		return nil, false
	}
	for _, text := range e.foci[i].texts {
		named = append(named, attribute.Attribute(text))
	}
	return named, true
}
