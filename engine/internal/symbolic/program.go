package symbolic

import (
	"slices"
	"strconv"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/expr"
)

// program is an expression's tree, with what its evaluations have touched.
type program struct {
	source string
	tree   *ast.AST
	// isTyped is false if the checker's types may be wrong at run time.
	isTyped bool

	entries  []*Entry
	hasEntry map[*Entry]bool
	maps     []Map
}

// programOf returns one program for all the expressions that have the same text.
func (e *Evaluator) programOf(expression *expr.Expression) *program {
	p, ok := e.programs[expression.Source()]
	if !ok {
		tree := expression.AST()
		p = &program{source: expression.Source(), tree: tree, isTyped: isTyped(tree), hasEntry: map[*Entry]bool{}}
		e.programs[p.source] = p
	}
	return p
}

// overloadOf returns the overload that the checker chose for a call, or "" if it left that to run time.
func (p *program) overloadOf(call ast.Expr) string {
	if overloads := p.tree.GetOverloadIDs(call.ID()); len(overloads) == 1 {
		return overloads[0]
	}
	return ""
}

func (p *program) noteEntry(entry *Entry) {
	if !p.hasEntry[entry] {
		p.hasEntry[entry] = true
		p.entries = append(p.entries, entry)
	}
}

func (p *program) noteMap(m Map) {
	if !slices.Contains(p.maps, m) {
		p.maps = append(p.maps, m)
	}
}

// Clues is what an expression touches and mentions, and so what is worth varying to change its result.
type Clues struct {
	Entries []*Entry
	Maps    []Map
	// Texts holds its strings, and each of its integers with their neighbours.
	Texts []string
	// Numbers holds its numbers.
	Numbers []float64
	// Functions holds those that it calls.
	Functions []string
}

// Clues returns those of the whole expression.
func (o Origin) Clues() Clues {
	clues := Clues{Entries: o.program.entries, Maps: o.program.maps}
	ast.PostOrderVisit(o.program.tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.CallKind {
			clues.Functions = append(clues.Functions, e.AsCall().FunctionName())
		}
		switch literal := e.AsLiteral().(type) {
		case types.String:
			clues.Texts = append(clues.Texts, string(literal))
		case types.Double:
			clues.Numbers = append(clues.Numbers, float64(literal))
		case types.Int:
			clues.Numbers = append(clues.Numbers, float64(literal))
			for _, number := range []types.Int{literal, literal + 1, literal - 1} {
				clues.Texts = append(clues.Texts, strconv.FormatInt(int64(number), 10))
			}
		}
	}))
	return clues
}
