package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/results"
)

const (
	// MaxLength is the length of the longest expression, in bytes.
	MaxLength = 8 << 10
	// maxComplexity keeps compiling a policy to about a second, within its webhook's timeout.
	maxComplexity = 3_000_000
)

// ErrTooComplex is the error of a policy whose expressions, taken together, would
// take too long to compile.
var ErrTooComplex = errors.New("the policy has too many operations to compile in time")

// Compiler compiles the expressions of one policy, of which the match must come
// first. The zero value is ready to use.
type Compiler struct {
	// IsForProjection suits the advice to the match of a projection, which has no rules.
	IsForProjection bool

	// complexity is the sum over the expressions so far.
	complexity int
	// testedByMatch holds the keys whose presence the match tests. The policy's rules
	// may look those up without a warning.
	testedByMatch map[mapKey]bool
}

// Compile checks an expression, and reports every problem in it, with no path. The
// expression that it returns is usable even so: if a problem is an error, each
// evaluation fails.
func (c *Compiler) Compile(kind results.RuleKind, text string) (*Expression, []results.Problem) {
	if c.TooComplex() {
		return Broken(ErrTooComplex), nil
	}
	unit := &compilation{compiler: c, kind: kind, text: text}
	expression := unit.run()
	if kind == results.KindMatch {
		c.testedByMatch = unit.tested
	}
	return expression, unit.problems
}

// TooComplex reports whether the expressions so far are past the limit. From then
// on, Compile checks nothing.
func (c *Compiler) TooComplex() bool { return c.complexity > maxComplexity }

// CompileQuery compiles an expression that is no part of a policy. It sees every
// variable, and may give any type.
func CompileQuery(text string) (*Expression, []results.Problem) {
	unit := &compilation{compiler: &Compiler{}, kind: results.KindAllow, text: text, isQuery: true}
	expression := unit.run()
	return expression, unit.problems
}

// compilation is the state of compiling one expression.
type compilation struct {
	compiler *Compiler
	kind     results.RuleKind
	text     string
	isQuery  bool

	// tree is the checked AST. It is nil if the text does not parse or type-check.
	tree *ast.AST
	// tested holds the keys whose presence this expression, or its policy's match, tests.
	tested   map[mapKey]bool
	problems []results.Problem
}

// run takes the text through each stage, and leaves the problems in order of position.
func (c *compilation) run() *Expression {
	expression := &Expression{source: c.text}
	expression.canonical = sync.OnceValue(func() string { return Canonical(expression.source) })
	c.tested = maps.Clone(c.compiler.testedByMatch)
	c.parseAndCheck()
	if c.tree != nil {
		c.checkResultType()
		c.lint()
		expression.dependencies = dependenciesOf(c.tree)
	}
	if !results.HasErrors(c.problems) {
		c.build(expression)
	}
	if !results.HasErrors(c.problems) {
		expression.foci, _ = fociOf(c.tree.Expr())
	}

	slices.SortStableFunc(c.problems, func(a, b results.Problem) int { return a.Offset - b.Offset })
	if first, found := results.FirstError(c.problems); found {
		expression.err = fmt.Errorf("does not compile: %s", first.Message)
	}
	return expression
}

// build fills in the parts of an expression that only a valid one has.
func (c *compilation) build(expression *Expression) {
	expression.size = sizeOfTree(c.tree)
	// The AST is stored first, because planning rewrites it.
	checked, err := packAST(c.tree)
	if err != nil {
		c.fail(err.Error(), "")
		return
	}
	program, err := plan(c.tree)
	if err != nil {
		c.fail(err.Error(), "")
		return
	}
	expression.checked = checked
	expression.program = program
}

// parseAndCheck sets c.tree, or reports why it cannot.
func (c *compilation) parseAndCheck() {
	// cel-go's checker panics on some input, such as [?dyn(x)]. One such policy must not stop a controller.
	defer func() {
		if cause := recover(); cause != nil {
			c.fail(fmt.Sprintf("CEL cannot check this expression: %v", cause),
				"if it has a list or map with a ? before something of type dyn, give that an optional type")
		}
	}()
	if strings.TrimSpace(c.text) == "" {
		c.reportEmpty()
		return
	}
	if len(c.text) > MaxLength {
		message := fmt.Sprintf("the expression has %d bytes, more than the limit of %d", len(c.text), MaxLength)
		c.fail(message, "split it into several rules")
		return
	}

	env := celEnvironments().checking[c.kind]
	parsed, issues := env.Parse(c.text)
	if issues.Err() != nil {
		c.reportIssues(issues)
		return
	}
	c.compiler.complexity += complexityOf(parsed.NativeRep())
	if c.compiler.TooComplex() {
		c.fail(ErrTooComplex.Error(), "write long chains of comparisons as `x in [...]`, or split the policy")
		return
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		c.reportIssues(issues)
		return
	}
	c.tree = checked.NativeRep()
}

var exampleOfKind = map[results.RuleKind]string{
	results.KindAllow:  "attr.name == 'label/topology.kubernetes.io/zone'",
	results.KindDeny:   "attr.name == 'spec/providerID'",
	results.KindExcept: "ns.name == 'ml' && attr.name == 'spec/providerID'",
	results.KindValue:  "node.labels[?'topology.kubernetes.io/zone']",
}

func (c *compilation) reportEmpty() {
	if c.kind == results.KindMatch {
		c.fail("a match is required", `write match: "true" for every namespace`)
		return
	}
	c.fail("an expression is required", "add a line such as `expression: "+exampleOfKind[c.kind]+"`")
}

// reportIssues turns the errors of CEL's parser or checker into problems with hints.
func (c *compilation) reportIssues(issues *cel.Issues) {
	source := common.NewTextSource(c.text)
	for _, issue := range issues.Errors() {
		offset, _ := source.LocationOffset(issue.Location)
		p := c.problemAt(int(offset))
		p.Message = strings.TrimSuffix(issue.Message, " (in container '')")
		p.Hint = c.hintFor(p)
		c.problems = append(c.problems, p)
		if strings.HasPrefix(issue.Message, "Syntax error") {
			return // Whatever follows a syntax error is caused by it.
		}
	}
}

// complexityOf is the square of the number of operations, which is how the time
// of CEL's type checker grows. Logical operators add little, and are not counted.
func complexityOf(tree *ast.AST) int {
	operations := 0
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() != ast.CallKind {
			return
		}
		function := e.AsCall().FunctionName()
		if function != operators.LogicalAnd && function != operators.LogicalOr {
			operations++
		}
	}))
	return operations * operations
}

// checkResultType refuses a condition that cannot give a bool, and a value that
// cannot be written as text.
func (c *compilation) checkResultType() {
	if c.isQuery {
		return
	}
	result := resultType(c.tree)
	if c.kind == results.KindValue {
		if !isDeliverable(withoutOptional(result)) {
			c.fail(fmt.Sprintf("a value must give %s, but gives %s", deliverableTypes, result),
				"convert it, for example with string(...) or .asInteger(); inside a list or map, write [?x] or {?'k': x} for an optional")
		}
		return
	}
	if result.Kind() != types.BoolKind && result.Kind() != types.DynKind {
		c.fail(fmt.Sprintf("the expression must give bool, but gives %s", result),
			"compare it with something; an optional needs .orValue(...) or .hasValue() first")
	}
}
