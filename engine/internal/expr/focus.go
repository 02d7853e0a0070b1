package expr

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
)

// focus is what a condition is about, if it starts by comparing names or labels with constants. Unless one of those
// comparisons holds, the condition is false, whatever else it says. Most rules of a large set are about one team or one
// attribute, so this keeps the set from costing the product of its rules and what they are asked about.
type focus []comparison

// comparison holds where its operand is a text, or else starts with it.
type comparison struct {
	operand
	text     string
	isPrefix bool
}

// weakest is the field among its comparisons that tells the least. A focus with none is false everywhere.
func (f focus) weakest() field {
	weakest := attrName
	for _, c := range f {
		weakest = min(weakest, c.field)
	}
	return weakest
}

// mostTelling takes at least one.
func mostTelling(foci []focus) focus {
	return slices.MaxFunc(foci, func(a, b focus) int { return cmp.Compare(a.weakest(), b.weakest()) })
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
	// namespaceHasLabel is "true" or "false".
	namespaceHasLabel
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
		if first == nil || second == nil {
			return nil, false
		}
		return []focus{slices.Concat(mostTelling(first), mostTelling(second))}, isFirstPlain && isSecondPlain
	case operators.Equals:
		return focusOn(operands[0], operands[1:], false)
	case overloads.StartsWith:
		return focusOn(operands[0], operands[1:], true)
	case operators.In:
		if operands[1].Kind() == ast.ListKind {
			return focusOn(operands[0], operands[1].AsList().Elements(), false)
		}
		if key, isKey := stringLiteral(operands[0]); isKey && pathOf(operands[1]) == "ns.labels" {
			return []focus{{{operand: operand{field: namespaceHasLabel, key: key}, text: "true"}}}, true
		}
	}
	return nil, false
}

func focusOn(compared ast.Expr, constants []ast.Expr, arePrefixes bool) (foci []focus, isPlain bool) {
	o, isOperand := operandOf(compared)
	if !isOperand {
		return nil, false
	}
	var f focus
	for _, constant := range constants {
		text, isText := stringLiteral(constant)
		if !isText {
			return nil, false
		}
		f = append(f, comparison{operand: o, text: text, isPrefix: arePrefixes})
	}
	return []focus{f}, true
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
	switch text, isThere := ns.Labels[o.key]; {
	case o.field == namespaceHasLabel:
		return strconv.FormatBool(isThere), true
	case isThere:
		return text, true
	default:
		return o.fallback, true
	}
}

// IsPlainlyFalse reports whether a condition is false for an attribute in a namespace, going by its first comparisons alone.
// The namespace may be nil, and the attribute empty, if that is not known.
func (e *Expression) IsPlainlyFalse(ns *attribute.Namespace, a attribute.Attribute) bool {
	mayHold := func(c comparison) bool {
		text, isKnown := c.textIn(ns, a)
		return !isKnown || text == c.text || c.isPrefix && strings.HasPrefix(text, c.text)
	}
	return slices.ContainsFunc(e.foci, func(f focus) bool { return !slices.ContainsFunc(f, mayHold) })
}

// NamedAttributes returns some attributes, for any other than which a condition is plainly false. It reports false if it names none.
func (e *Expression) NamedAttributes() (named []attribute.Attribute, isLimited bool) {
	i := slices.IndexFunc(e.foci, func(f focus) bool {
		return f.weakest() >= attrKey && !slices.ContainsFunc(f, func(c comparison) bool { return c.isPrefix })
	})
	if i < 0 {
		return nil, false
	}
	for _, c := range e.foci[i] {
		for _, source := range attribute.Sources {
			if c.field == attrKey {
				named = append(named, attribute.New(source, c.text))
			} else if strings.HasPrefix(c.text, source+"/") {
				named = append(named, attribute.Attribute(c.text))
			}
		}
	}
	return named, true
}
