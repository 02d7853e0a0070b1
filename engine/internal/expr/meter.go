package expr

import (
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// plan turns a checked expression into a program whose work is bounded, and whose
// result is the same on every machine. It rewrites tree.
func plan(tree *ast.AST) (cel.Program, error) {
	isFree := freeCalls(tree)
	meter := func(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		return meterCall(step, isFree[step.ID()])
	}
	markLoops(tree) // This comes first, since a loop's price is the size of its body as CEL expands it.
	markBinds(tree)
	markHiddenGlobals(tree)
	markKeys(tree)
	env := celEnvironments().planning
	if hasNullaryCall(tree) {
		env = celEnvironments().planningWithNullary
	}
	return env.PlanProgram(tree, cel.CustomDecoratorV2(meter), cel.EvalOptions(cel.OptOptimize))
}

func hasNullaryCall(tree *ast.AST) bool {
	found := false
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.CallKind && !e.AsCall().IsMemberFunction() && len(e.AsCall().Args()) == 0 {
			found = true
		}
	}))
	return found
}

// meteredCall is a call that is paid for before it runs. It takes the place of CEL's own
// call, so it must also find and run the function as CEL would. A differential test holds
// it to Kubernetes' interpreter.
type meteredCall struct {
	id       int64
	function string
	// implementation is nil for == and !=, and for beginLoopFunction and keyFunction.
	implementation *functions.Overload
	args           []interpreter.InterpretableV2
	// isConstant marks the arguments whose cost is already in constantCost.
	isConstant   []bool
	constantCost int
	// isFree marks one of [freeCalls].
	isFree bool
	// regex is set if the function takes a regular expression, and that is a constant.
	regex *regex
}

// meterCall is given each step of a program as it is planned. It replaces the calls.
func meterCall(step interpreter.InterpretableV2, isFree bool) (interpreter.InterpretableV2, error) {
	call, isCall := step.(interpreter.InterpretableCall)
	if !isCall {
		return step, nil
	}
	if call.Function() == bindFunction {
		return newBind(call), nil
	}
	metered := &meteredCall{
		id:             call.ID(),
		function:       call.Function(),
		implementation: implementationOf(call.Function(), call.OverloadID()),
		args:           call.Args(),
		isFree:         isFree,
	}
	metered.isConstant = make([]bool, len(metered.args))
	for i, arg := range metered.args {
		constant, isConstant := arg.(interpreter.InterpretableConst)
		if !isConstant {
			continue
		}
		if err := metered.prepareConstant(i, constant.Value()); err != nil {
			return nil, err
		}
	}
	return metered, nil
}

// implementationOf finds the overload that the type checker chose. Where it could not
// choose, as with dyn arguments, it finds the code that chooses when the call runs.
func implementationOf(function, overloadID string) *functions.Overload {
	implementations := celEnvironments().implementations
	if overload, ok := implementations[overloadID]; ok {
		return overload
	}
	return implementations[function]
}

// prepareConstant does once what would otherwise be done for an argument on every call.
func (c *meteredCall) prepareConstant(index int, value ref.Val) error {
	c.isConstant[index] = true
	if !c.isFree {
		c.constantCost += costOfReading(value, costLimit) / constantDiscount
	}

	pattern, isString := value.(types.String)
	if !isString || index != regexArgument || !isRegexFunction(c.function) {
		return nil
	}
	compiled, err := compileRegex(string(pattern))
	if err != nil {
		return err
	}
	c.regex = compiled
	return nil
}

func (c *meteredCall) ID() int64 { return c.id }

func (c *meteredCall) Eval(variables interpreter.Activation) ref.Val {
	return c.Exec(interpreter.AsFrame(variables))
}

// Exec evaluates the arguments, pays for the call, and makes it.
func (c *meteredCall) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	// An argument is evaluated even after another has failed, so that the screen sees every look-up.
	args := make([]ref.Val, len(c.args))
	for i, arg := range c.args {
		args[i] = arg.Exec(frame)
	}
	acceptsErrors := c.implementation != nil && c.implementation.NonStrict
	if len(args) == 0 || acceptsErrors {
		return c.dispatch(args)
	}
	for _, arg := range args {
		if types.IsUnknownOrError(arg) {
			return arg
		}
	}

	found, _ := frame.ResolveName(evaluationVariable)
	return c.payAndCall(found.(*evaluation), args)
}

// payAndCall makes the call on arguments of which none is an error.
func (c *meteredCall) payAndCall(state *evaluation, args []ref.Val) ref.Val {
	switch c.function {
	case beginLoopFunction:
		return state.beginLoop(args[0], int(args[1].(types.Int)))
	case keyFunction:
		return checkKey(args[0])
	}
	readsCollection := c.pay(state, args)
	if err := checkArguments(c.function, args); err != nil {
		return types.WrapErr(err)
	}
	if isRegexFunction(c.function) {
		return state.callRegexFunction(c.function, c.regex, args)
	}

	isKeyLookup := c.function == operators.In && args[1].Type() == types.MapType
	state.inWholeMapCall = readsCollection && !isKeyLookup
	copyQuantities(args)
	result := c.dispatch(args)
	state.inWholeMapCall = false
	return checkText(c.function, args, withoutLocalZone(result))
}

// pay charges for the call, and reports whether it reads all of some list, map or optional.
func (c *meteredCall) pay(state *evaluation, args []ref.Val) (readsCollection bool) {
	state.charge(c.constantCost)
	for i, arg := range args {
		if c.isConstant[i] || c.isFree && arg.Type() == types.StringType {
			continue
		}
		if isCollection(arg) {
			if !readsAllOf(c.function, i, arg) {
				continue
			}
			readsCollection = true
		}
		state.charge(costOfReading(arg, costLimit))
	}
	state.charge(extraCost(c.function, args))
	return readsCollection
}

func isCollection(v ref.Val) bool {
	switch v.(type) {
	case traits.Lister, traits.Mapper, *types.Optional:
		return true
	default:
		return false
	}
}

// dispatch runs the function as CEL's interpreter would.
func (c *meteredCall) dispatch(args []ref.Val) (result ref.Val) {
	defer failOnPanic(c.function, &result)
	switch c.function {
	case operators.Equals:
		return types.Equal(args[0], args[1])
	case operators.NotEquals:
		return types.Bool(types.Equal(args[0], args[1]) != types.True)
	}
	if c.accepts(args) {
		switch {
		case len(args) == 1 && c.implementation.Unary != nil:
			return c.implementation.Unary(args[0])
		case len(args) == 2 && c.implementation.Binary != nil:
			return c.implementation.Binary(args[0], args[1])
		case c.implementation.Function != nil:
			return c.implementation.Function(args...)
		}
	}
	return types.NewErr("no such overload: %s", c.function)
}

// accepts reports whether there is an implementation, and the first argument has the trait that it asks for.
func (c *meteredCall) accepts(args []ref.Val) bool {
	if c.implementation == nil {
		return false
	}
	trait := c.implementation.OperandTrait
	return trait == 0 || args[0].Type().HasTrait(trait)
}

// withoutLocalZone fixes a timestamp to its offset. When Go parses an offset that the
// machine's zone uses, it picks that zone, and sums would then follow its summer time.
func withoutLocalZone(v ref.Val) ref.Val {
	timestamp, isTimestamp := v.(types.Timestamp)
	if !isTimestamp || timestamp.Location() != time.Local {
		return v
	}
	_, offset := timestamp.Zone()
	return types.Timestamp{Time: timestamp.In(time.FixedZone("", offset))}
}
