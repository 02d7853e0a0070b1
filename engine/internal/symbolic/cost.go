package symbolic

import (
	"cmp"
	"fmt"
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// An evaluation that runs out of cost fails, whatever it would have given. Most cannot, since the API server limits
// their inputs. For each of the rest there is a flag, of which two things are known. It is false unless some costly
// part is reached. And if one evaluation runs out, so does any that does all the same work, and perhaps more.

// costs is what an evaluator knows of cost.
type costs struct {
	// reached holds, by source, the lengths of what the covered definitions can reach, other than those still unmeasured.
	reached    map[string]lengths
	isCovered  map[*expr.Expression]bool
	unmeasured []*expr.Expression

	lengthsOf  map[*Subject]lengths
	estimators map[*program]*expr.Estimator
	isCheap    map[costKey]bool
	runsOut    map[runKey]logic.Formula
	// flagOfBill has a flag for each list of charges, and bills leads back from it.
	flagOfBill map[string]logic.Formula
	bills      map[logic.Formula]*bill
	// originalOf leads back from the copy that a [Twin] has of such a flag.
	originalOf map[logic.Formula]logic.Formula
	// isUsed has a flag for each variable of which it cannot be told where it is used.
	isUsed map[string]logic.Formula
}

type costKey struct {
	program *program
	attr    lengths
}

func newCosts() costs {
	return costs{
		reached:    map[string]lengths{},
		isCovered:  map[*expr.Expression]bool{},
		lengthsOf:  map[*Subject]lengths{},
		estimators: map[*program]*expr.Estimator{},
		isCheap:    map[costKey]bool{},
		runsOut:    map[runKey]logic.Formula{},
		flagOfBill: map[string]logic.Formula{},
		bills:      map[logic.Formula]*bill{},
		originalOf: map[logic.Formula]logic.Formula{},
		isUsed:     map[string]logic.Formula{},
	}
}

// bill is the work of an evaluation that may run out of cost.
type bill struct {
	runKey
	expression *expr.Expression
	charges    []charge
	// mayRunOut is true wherever it does.
	mayRunOut logic.Formula
	// origins holds the parts of each expression that has this bill, the costliest first.
	origins []Origin
}

// TestWithCost is [Evaluator.Test] for all inputs, including those on which the condition runs out of cost.
func (e *Evaluator) TestWithCost(condition *expr.Expression, subject *Subject) Truth {
	truth := e.Test(condition, subject)
	if !condition.ReadsAttr() {
		subject = nil
	}
	runsOut := e.runsOut(condition, subject, noView)
	if runsOut == logic.False {
		return truth
	}
	return Truth{IsTrue: e.graph.And(truth.IsTrue, runsOut.Not()), Fails: e.graph.Or(truth.Fails, runsOut)}
}

// DefineWithCost is the same for [Evaluator.Define].
func (e *Evaluator) DefineWithCost(definition *expr.Expression, view View) Result {
	result := e.Define(definition, view)
	runsOut := e.runsOut(definition, nil, view)
	if runsOut == logic.False {
		return result
	}
	// Where the text would be too long to deliver, it is withheld either way, and such text is taken to be visible.
	runsOut = e.graph.And(runsOut, e.needsMoreThan(result.Texts, runKey{program: e.programOf(definition), view: view}))
	result.Fails = e.graph.Or(result.Fails, runsOut)
	for i, text := range result.Texts {
		result.Texts[i].When = e.graph.And(text.When, runsOut.Not())
	}
	return result
}

// runsOut says where an evaluation runs out of cost.
func (e *Evaluator) runsOut(expression *expr.Expression, subject *Subject, view View) logic.Formula {
	if expression.Err() != nil {
		return logic.False
	}
	key := runKey{program: e.programOf(expression), subject: subject, view: view}
	root, most := key.program.tree.Expr(), e.lengthsOf(subject)
	isCheap := func(attr lengths) bool {
		cacheKey := costKey{key.program, attr}
		if _, ok := e.costs.isCheap[cacheKey]; !ok {
			e.costs.isCheap[cacheKey] = e.estimate(key.program, attr, e.longestText).Total(root) <= expr.CostLimit
		}
		return e.costs.isCheap[cacheKey]
	}
	// One estimate for a generous length serves most subjects.
	generous := lengths{key: max(most.key, attribute.MaxSize), text: max(most.text, attribute.MaxSize)}
	if isCheap(generous) || isCheap(most) {
		return logic.False
	}
	if _, ok := e.costs.runsOut[key]; !ok {
		e.costs.runsOut[key] = e.flagOf(e.billOf(expression, key))
	}
	return e.costs.runsOut[key]
}

func (e *Evaluator) billOf(expression *expr.Expression, key runKey) *bill {
	root := key.program.tree.Expr()
	b := &biller{Evaluator: e, estimate: e.estimate(key.program, e.lengthsOf(key.subject), e.longestText), prints: e.fingerprintsOf(key)}
	allSteps := e.graph.Steps
	e.graph.Steps = allSteps.Part(stepsPerExpression)
	e.run = &run{runKey: key, part: root}
	// The conditions under which parts are reached mean nothing if the whole is not followed.
	e.eval(root)
	b.add(root, logic.True)
	if b.estimate.HasComputedPattern || e.hasGivenUp() {
		b.charges = nil
		b.addWhole(root, logic.True)
	}
	e.run = nil
	e.graph.Steps = allSteps

	// The cheapest charges cannot pass the limit by themselves.
	var isCostlyReached []logic.Formula
	sum := 0
	for _, c := range slices.SortedStableFunc(slices.Values(b.charges), compareCharges) {
		if sum = min(sum+c.bound(), expr.Unbounded); sum > expr.CostLimit {
			isCostlyReached = append(isCostlyReached, c.isReached)
		}
	}
	result := &bill{runKey: key, expression: expression, charges: b.charges, mayRunOut: e.graph.Or(isCostlyReached...)}
	if result.mayRunOut != logic.False {
		result.mayRunOut = e.graph.And(result.mayRunOut, e.needsLongInput(key))
	}
	return result
}

func compareCharges(a, b charge) int { return cmp.Compare(a.bound(), b.bound()) }

// flagOf returns one flag for all the bills that have the same charges.
func (e *Evaluator) flagOf(b *bill) logic.Formula {
	if b.mayRunOut == logic.False {
		return logic.False
	}
	lines := []string{fmt.Sprint(e.lengthsOf(b.subject))}
	for _, c := range b.charges {
		lines = append(lines, c.String())
	}
	slices.Sort(lines)
	text := fmt.Sprint(lines)
	flag, ok := e.costs.flagOfBill[text]
	if !ok {
		flag = e.graph.NewFlag()
		e.costs.flagOfBill[text], e.costs.bills[flag] = flag, b
	}
	first := e.costs.bills[flag]
	for _, c := range slices.Backward(slices.SortedStableFunc(slices.Values(b.charges), compareCharges)) {
		first.origins = append(first.origins, Origin{program: b.program, part: c.part})
	}
	return flag
}

// WithinCost says where none of the evaluations in a formula runs out of cost.
func (e *Evaluator) WithinCost(f logic.Formula) logic.Formula {
	if len(e.costs.bills) == 0 {
		return logic.True
	}
	flags := slices.DeleteFunc(e.graph.Atoms(f), func(atom logic.Formula) bool { return e.CostlyOrigins(atom) == nil })
	return e.graph.Or(flags...).Not()
}

// CostlyOrigins returns the parts of expressions that run out of cost, if a literal says that some do.
func (e *Evaluator) CostlyOrigins(literal logic.Formula) []Origin {
	if b := e.costs.bills[cmp.Or(e.costs.originalOf[literal], literal)]; b != nil {
		return b.origins
	}
	return nil
}

// costAxioms says what is known of the flags of bills among some atoms.
func (e *Evaluator) costAxioms(atoms []logic.Formula) []logic.Formula {
	flags := e.billedAmong(atoms)
	axioms := e.compareBills(flags, func(*bill, charge) logic.Formula { return logic.False })
	for _, flag := range flags {
		axioms = append(axioms, e.graph.Implies(flag, e.costs.bills[flag].mayRunOut))
	}
	return axioms
}

func (e *Evaluator) billedAmong(atoms []logic.Formula) []logic.Formula {
	return slices.DeleteFunc(slices.Clone(atoms), func(atom logic.Formula) bool { return e.costs.bills[atom] == nil })
}
