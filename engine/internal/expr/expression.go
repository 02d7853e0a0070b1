package expr

import (
	"fmt"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
)

// Expression is a compiled CEL expression. It is immutable, and safe for concurrent use.
type Expression struct {
	// err, if set, is what each evaluation fails with.
	err          error
	source       string
	program      cel.Program
	checked      packedAST
	dependencies Dependencies
	// foci is empty if the expression does not compile.
	foci []focus
	size int64
	// canonical is worked out on first use, since few expressions need it.
	canonical func() string
}

// Broken returns an expression that always fails with err.
func Broken(err error) *Expression {
	return &Expression{err: err, canonical: func() string { return "" }}
}

// WithError returns a copy of e that always fails with err.
func (e *Expression) WithError(err error) *Expression {
	broken := *e
	broken.err, broken.foci = err, nil
	return &broken
}

// Err returns the error with which every evaluation fails, or nil if the expression compiled.
func (e *Expression) Err() error { return e.err }

// Source returns the text that was compiled. It is empty for an expression from [Broken].
func (e *Expression) Source() string { return e.source }

// Canonical returns the source without its layout and comments.
func (e *Expression) Canonical() string { return e.canonical() }

// AST returns the checked AST of the expression as it was written, with its types and
// positions. Each call gives a copy that is the caller's own. It is nil if Err is not.
func (e *Expression) AST() *ast.AST {
	if e.err != nil {
		return nil
	}
	return e.checked.unpack()
}

// GivesBool reports whether the type of the result is bool, or an optional of it.
func (e *Expression) GivesBool() bool {
	return e.err == nil && withoutOptional(resultType(e.AST())).Kind() == types.BoolKind
}

// Dependencies tells what the result may depend on.
func (e *Expression) Dependencies() Dependencies { return e.dependencies }

// ReadsAttr reports whether the result may differ from one attribute to the next.
func (e *Expression) ReadsAttr() bool { return len(e.dependencies.Attr) > 0 }

// Size estimates, in bytes, the memory that the expression's program takes.
func (e *Expression) Size() int64 { return e.size }

// Input is what an expression is evaluated on. A match needs only the namespace, and
// a value needs no attribute.
type Input struct {
	Namespace *attribute.Namespace
	Node      *attribute.Node
	// Attribute and AttributeText are the variable attr.
	Attribute     attribute.Attribute
	AttributeText string
	// Screen, if set, decides which keys of the node the expression sees.
	Screen Screen
	// Spent, if set, has the cost of the evaluation added to it.
	Spent *int
}

// Screen stands between a value's expression and the node, so that the value cannot
// pass on what is denied. Every read of a node's map goes through one of its methods.
type Screen interface {
	// AllowsLookup is asked before one key is looked up, whether or not the node has it.
	// If it returns false, the look-up fails.
	AllowsLookup(attribute.Attribute) bool
	// Includes reports whether a whole map has the key, as when two maps are compared.
	Includes(attribute.Attribute) bool
	// Keys returns, in order, all the keys of one source that Includes is true for.
	Keys(source string) []string
}

// Truth is what a condition gave.
type Truth struct {
	// IsTrue is false if the condition failed.
	IsTrue bool
	Err    error
	// UsedNode and UsedAttributeText say whether this evaluation read those inputs. If it
	// did not, any other node, or any other text, would give the same result.
	UsedNode, UsedAttributeText bool
}

// Test evaluates a match, an allow, a deny or an exception.
func (e *Expression) Test(input Input) Truth {
	if e.IsPlainlyFalse(input.Namespace, input.Attribute) {
		return Truth{}
	}
	state := &evaluation{Input: input}
	result, err := e.evaluate(state)
	truth := Truth{Err: err, UsedNode: state.usedNode, UsedAttributeText: state.usedAttributeText}
	if err != nil {
		return truth
	}
	isTrue, isBool := result.(types.Bool)
	if !isBool {
		truth.Err = fmt.Errorf("the expression must give bool, but gave %s", result.Type().TypeName())
		return truth
	}
	truth.IsTrue = bool(isTrue)
	return truth
}

// MayBeTrueIn is false only if a condition is true for no node and no attribute in a namespace. It evaluates the
// condition with those two failing. CEL gets past a failure only where no value in its place could change the result.
func (e *Expression) MayBeTrueIn(ns *attribute.Namespace, spent *int) bool {
	result, err := e.evaluate(&evaluation{Input: Input{Namespace: ns, Spent: spent}, knowsOnlyNamespace: true})
	return err != nil || result != types.False
}

// Text evaluates a value, and writes its result as a pod would get it. A result of
// none is not present. A list or map that is too long gives [ErrTooLarge].
func (e *Expression) Text(input Input) (text string, present bool, err error) {
	state := &evaluation{Input: input}
	result, err := e.evaluate(state)
	if err != nil {
		return "", false, err
	}
	state.isWriting = true
	return textOf(result)
}

// baseCost estimates the work outside loops, which the cost limit does not count since the length of the text bounds it.
func (e *Expression) baseCost() int {
	const bytesPerOperation = 8
	return 1 + len(e.source)/bytesPerOperation
}

func (e *Expression) evaluate(state *evaluation) (ref.Val, error) {
	if e.err != nil {
		return nil, e.err
	}
	state.isPerAttribute = e.ReadsAttr()
	result, _, err := e.program.Eval(state)
	if state.Spent != nil {
		*state.Spent += state.spent + e.baseCost()
	}
	return result, err
}
