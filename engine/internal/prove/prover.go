// Package prove answers questions about policies for every namespace and node at once. It builds
// each question as a formula, from package symbolic's view of the rules and package combine's
// tables. If the formula has no model, the claim is proved. If it has one, an example is made from
// it, which counts only once package decision agrees. Otherwise the answer is a doubt.
package prove

import (
	"nodeinfo.dev/nodeinfo/engine/internal/budget"
	"nodeinfo.dev/nodeinfo/engine/internal/counterexample"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// The budgets, in steps.
const (
	// stepsPerClaim bounds one claim, and stepsPerRule the warnings of one rule.
	stepsPerClaim = 60_000_000
	stepsPerRule  = 20_000_000
	// mostRemembered bounds the steps whose results are kept from one claim to the next, and so their memory.
	mostRemembered = 60_000_000
	// stepsPerQuestion bounds one formula, so that a hard one leaves steps for the others.
	stepsPerQuestion = 8_000_000
	// stepsPerSearch bounds the tries near one model.
	stepsPerSearch = 1_500_000
	// stepsPerGrowth bounds the tries at making one model large enough to run out of cost, and stepsForGrowth all of them.
	stepsPerGrowth = 12_000_000
	stepsForGrowth = 24_000_000
)

// Prover answers questions about one set of policies. It is not safe for concurrent use.
type Prover struct {
	graph     *logic.Graph
	evaluator *symbolic.Evaluator
	current   *world
	known     symbolic.Known
	// granted is the steps that were spent since the start, with those that are left.
	granted int
	// worlds counts those that were made.
	worlds int
	votes  map[ballot]symbolic.Truth
	// grown counts the steps that this claim has spent on growing examples.
	grown int
	// longestSearch bounds the steps of any search near a model. It has no part in what is proved.
	longestSearch int
}

// New returns a prover for a set of policies.
func New(set policy.Set) *Prover { return newProver(set, symbolic.Known{}) }

// newProver returns a prover whose questions are about the namespaces and nodes that agree with what is known.
func newProver(set policy.Set, known symbolic.Known) *Prover {
	p := &Prover{known: known, longestSearch: stepsPerClaim}
	p.start(set)
	return p
}

// start leaves the prover with no formulas.
func (p *Prover) start(set policy.Set) {
	p.graph = logic.NewGraph(budget.Of(stepsPerClaim))
	p.evaluator, p.votes, p.granted = symbolic.New(p.graph, p.known), map[ballot]symbolic.Truth{}, stepsPerClaim
	p.current = p.newWorld(set, rulesOf(set))
}

// cover makes the questions about any key that a value could look up take in the values of a set.
func (p *Prover) cover(set policy.Set) {
	for _, owner := range set {
		for _, definition := range owner.Values {
			p.evaluator.Cover(definition.Expression)
		}
	}
}

// startClaim forgets an earlier claim that has given up on a search, which the next might finish with steps of its own.
func (p *Prover) startClaim() {
	if p.graph.Languages.HasGivenUp() {
		p.start(p.current.set)
	}
	p.renewBudget(stepsPerClaim)
}

// renewBudget starts a piece of work. Formulas that were made as the steps ran out say next to nothing, so it then forgets them all.
func (p *Prover) renewBudget(steps int) {
	if p.graph.Steps.IsSpent() || p.granted-p.graph.Steps.Left() > mostRemembered {
		p.start(p.current.set)
	}
	p.granted += steps - p.graph.Steps.Left()
	p.graph.Steps, p.grown = budget.Of(steps), 0
}

func caseOf(x counterexample.Example, sentence string) results.Case {
	namespace, node, _ := x.Objects()
	c := results.Case{Attribute: x.Attribute, Namespace: namespace, Node: node, Sentence: sentence}
	if x.IsPair {
		_, c.OtherNode, _ = x.OnSecond().Objects()
		c.Hidden = x.Differences()
	}
	return c
}
