package engine

import "nodeinfo.dev/nodeinfo/engine/internal/expr"

// Query is an expression compiled on its own, to try it out. No policy screens
// what it reads.
type Query struct {
	expression  *expr.Expression
	isCondition bool
}

// CompileQuery accepts any expression over ns, node and attr. The query is nil
// if a problem is an error.
func CompileQuery(text string) (*Query, []Problem) {
	expression, problems := expr.CompileQuery(text)
	if expression.Err() != nil {
		return nil, problems
	}
	return &Query{expression: expression, isCondition: expression.GivesBool()}, problems
}

// IsCondition reports whether the result's type is bool, or an optional of it. It
// tells the result false from a string that reads "false", which Eval writes alike.
func (q *Query) IsCondition() bool { return q.isCondition }

// Reads tells what the result may depend on.
func (q *Query) Reads() Reads { return q.expression.Dependencies().Reads() }

// Eval gives the result as a value would deliver it. A result of none is not present.
// The attribute a may be empty unless the query reads attr.
func (q *Query) Eval(ns *Namespace, node *Node, a Attribute) (text string, present bool, err error) {
	value, _ := node.Get(a)
	return q.expression.Text(expr.Input{Namespace: ns.unwrap(), Node: &node.inner, Attribute: a, AttributeText: value})
}
