package suggest

import (
	"errors"
	"fmt"
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/setlimit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Options says which workloads to suggest policies for.
type Options struct {
	Inventory *inventory.Inventory
	// Namespace, if set, is the only one whose workloads count.
	Namespace string
	// SetLimit bounds the inventory's policies and the suggested ones together.
	SetLimit setlimit.Limit
}

// Report is the suggested policies, and what to know before applying them.
type Report struct {
	// Policies is in order of namespace. None has the name of a policy in the inventory.
	Policies []Policy
	// Workloads counts those that ask for something.
	Workloads int
	// Findings has an error for each required attribute that is missing even with Policies. It has a
	// warning for each such optional one, and for each suggested rule that needs a second look.
	Findings diagnostic.List
	// NotChecked says, a sentence each, what could not be looked at.
	NotChecked []string
}

// suggester is the state of one run.
type suggester struct {
	Options
	// nodes may be empty. Wherever a node is given as an int, that is an index into it.
	nodes []*workload.Node
	// existing is the inventory's policies, compiled.
	existing []*engine.Policy
	// marks remembers the distinctive content of denied attributes.
	marks map[nodeAttribute][]string
	// copies remembers, for each attribute and node, what its text has copies of.
	copies map[engine.Attribute][]copies
	// fitting remembers the nodes that each placement fits.
	fitting map[string][]int
	report  *Report
}

// Run suggests policies. It fails if the policies read something of a namespace that is unknown,
// or if the suggested ones would take the set past its limit.
func Run(options Options) (*Report, error) {
	nodes, err := options.Inventory.Nodes()
	if err != nil && !errors.Is(err, inventory.ErrNoNodes) {
		return nil, err
	}
	s := &suggester{Options: options, nodes: nodes, marks: map[nodeAttribute][]string{}, report: &Report{}}
	s.copies, s.fitting = map[engine.Attribute][]copies{}, map[string][]int{}
	s.existing = options.Inventory.Policies.Compiled()

	needs, err := s.findNeeds()
	if err != nil {
		return nil, err
	}
	grants, err := s.tryOut(s.propose(needs))
	if err != nil {
		return nil, err
	}

	policies, err := s.writePolicies(grants)
	if err != nil {
		return nil, err
	}
	if err := s.checkSize(policies); err != nil {
		return nil, err
	}
	s.report.Policies = policies
	s.reportFlags(grants)
	s.reportUnmet(needs, s.newDecider(policies))
	s.reportUnapproved(needs)
	return s.report, nil
}

// propose returns a grant for each need that is withheld, on some node, only because nothing allows it.
func (s *suggester) propose(needs []*need) []*grant {
	current := s.newDecider(nil)
	var grants []*grant
	for _, n := range needs {
		n.before = current.answer(n)
		if n.before.gap(engine.NotAllowed) == nil {
			continue
		}
		proposed, refused := s.newGrant(n)
		if refused != nil {
			n.refusal = refused
			continue
		}
		grants = append(grants, proposed)
	}
	return grants
}

// tryOut has the engine decide with the grants in place, and returns those that are fit to suggest.
// No rule can read what another gives, so dropping one grant changes nothing for the rest.
func (s *suggester) tryOut(grants []*grant) ([]*grant, error) {
	policies, err := s.writePolicies(grants)
	if err != nil {
		return nil, err
	}
	trial := s.newDecider(policies)
	var kept []*grant
	for _, g := range grants {
		g.refusal = s.judge(g, trial)
		if g.refusal == nil {
			g.flagSensitive(trial)
			kept = append(kept, g)
		}
	}
	return kept, nil
}

// judge returns the reason why a grant must not be suggested, or nil if there is none.
func (s *suggester) judge(g *grant, trial *decider) *obstacle {
	after := trial.answer(g.need)
	if after.visible <= g.before.visible {
		// Where the attribute was not allowed, it is now withheld for some other reason. That may be a new one.
		isNew := func(other *gap) bool { return g.before.gap(other.outcome.Reason) == nil }
		i := max(0, slices.IndexFunc(after.gaps, isNew))
		return s.describe(after.gaps[i], trial)
	}
	if copied := s.findDeniedCopy(g, trial); copied != nil {
		return copied
	}
	return s.findDenyLeftBehind(g)
}

func (s *suggester) checkSize(suggested []Policy) error {
	if len(suggested) == 0 {
		return nil
	}
	var size int64
	for _, compiled := range s.withExisting(suggested) {
		size += compiled.Size()
	}
	if problem := s.SetLimit.Check(size); problem != nil {
		return fmt.Errorf("with the suggested ones, %s\nsuggest for one namespace at a time with -n, or %s", problem.Message, problem.Hint)
	}
	return nil
}
