package engine

import "github.com/google/cel-go/common/types"

// Query is an expression compiled on its own, to try it out. No policy screens
// what it reads.
type Query struct {
	rule        *rule
	isCondition bool
}

// CompileQuery accepts any expression over ns, node and attr. The query is nil
// if a problem is an error.
func CompileQuery(text string) (*Query, []Problem) {
	e := &expression{kind: KindAllow, text: text, loose: true}
	r := e.compile()
	if r.err != nil {
		return nil, e.problems
	}
	result := e.tree.GetType(e.tree.Expr().ID())
	if result.TypeName() == types.OptionalType.TypeName() {
		result = result.Parameters()[0]
	}
	return &Query{rule: r, isCondition: result.Kind() == types.BoolKind}, e.problems
}

// IsCondition reports whether the result's type is bool, or an optional of it. It
// tells the result false from a string that reads "false", which Eval writes alike.
func (q *Query) IsCondition() bool { return q.isCondition }

// Reads tells what the result may depend on.
func (q *Query) Reads() Reads { return q.rule.reads.summary() }

// Eval gives the result as a value would deliver it. None is not present. The
// attribute a may be empty unless the query reads attr.
func (q *Query) Eval(ns *Namespace, node *Node, a Attribute) (text string, present bool, err error) {
	value, _ := node.Get(a)
	return q.rule.text(&scope{ns: ns, node: node, attr: a, attrValue: value})
}
