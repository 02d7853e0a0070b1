package prove

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/counterexample"
	"nodeinfo.dev/nodeinfo/engine/internal/decision"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// To withhold an attribute can tell a namespace something too. A change gives something away if there are two nodes
// of one name that look alike to a namespace under the old policies, and one of them now loses an attribute that the
// other keeps. In the questions here, the first node is the one that loses it, and the twin keeps it.

// addGiveaways adds to a claim what the changes give away. It passes over the rules that the claim already objects to.
func (c *comparison) addGiveaways(claim results.Claim) results.Claim {
	changes := slices.DeleteFunc(slices.Clone(c.changes), func(ch change) bool { return objectsTo(claim, ch.place()) })
	q := &inquiry{
		Prover:     c.Prover,
		other:      c.old,
		claim:      claim,
		violation:  c.tellsApart,
		isViolated: c.reallyTellsApart,
		sentence:   c.giveawayInWords,
	}
	for _, ch := range changes {
		if ch.withholdsNothing() {
			continue
		}
		q.suspects = append(q.suspects, &suspect{
			Place:     ch.place(),
			blame:     func(t target) logic.Formula { return c.blameForLoss(ch, t) },
			isToBlame: func(inputs counterexample.Inputs) bool { return c.isToBlameForLoss(ch, inputs) },
		})
	}
	isUntouched := func(t target) bool {
		return !slices.ContainsFunc(changes, func(ch change) bool { return c.mayWithhold(ch, t) })
	}
	return q.run(slices.DeleteFunc(c.old.targets(), isUntouched))
}

func objectsTo(c results.Claim, place results.Place) bool {
	return slices.ContainsFunc(c.Counterexamples, func(x results.Counterexample) bool { return x.Place == place }) ||
		slices.ContainsFunc(c.Doubts, func(d results.Doubt) bool { return d.Place == place })
}

// withholdsNothing reports whether a change only adds an allow.
func (c change) withholdsNothing() bool { return c.before == nil && c.after.Ref.Kind == kindAllow }

// mayWithhold reports whether a change could withhold a target that was visible.
func (p *Prover) mayWithhold(c change, t target) bool {
	switch ref := c.place().Rule; ref.Kind {
	case kindAllow:
		return !c.withholdsNothing() && !t.isValue()
	case kindValue:
		return t.isValue() && t.valueName == ref.Name
	default:
		// Without a deny, a value that reads a whole map sees other keys, and may fail on them.
		return c.after != nil || t.isValue() && p.readsWholeMap(t.valueName)
	}
}

// tellsApart says where the target is lost on the first node and kept on a twin that looked the same.
func (c *comparison) tellsApart(t target) question {
	was, is := c.old.shows(t), c.current.shows(t)
	if is == logic.False || c.isImpossible(c.graph.And(was, is.Not())) {
		return question{formula: logic.False}
	}
	twin := c.evaluator.NewTwin()
	differs := c.graph.And(twin.Both(was), is.Not(), twin.Copy(is))
	if differs == logic.False {
		return question{formula: logic.False}
	}
	differs = c.graph.And(differs, twin.WithinMargin(differs))
	twin.CompareLoops(differs)
	formula := c.graph.And(differs, c.lookAlike(twin, t))
	return question{formula: c.graph.And(formula, twin.Axioms(formula)), twin: twin, suits: []counterexample.Test{c.loses, c.keeps}}
}

// lookAlike is true of two nodes on which the old policies show the same, including a target. It speaks only of
// what the twin's formulas test, and of the values that are made from that.
func (c *comparison) lookAlike(twin *symbolic.Twin, t target) logic.Formula {
	var conditions []logic.Formula
	if t.isValue() {
		conditions = append(conditions, c.deniesSeeSameText(twin, t.valueName))
	}
	tested := twin.Subjects()
	for _, subject := range tested {
		if c.graph.Steps.IsSpent() {
			break
		}
		if hasSameKey := twin.IsSame(subject.Key); hasSameKey != logic.False {
			isShown := c.old.shows(target{Subject: subject})
			looksAlike := c.graph.And(twin.Agree(isShown), c.graph.Implies(isShown, twin.EntryIsSame(subject.Entry)))
			conditions = append(conditions, c.graph.Implies(hasSameKey, looksAlike))
		}
	}

	tested = slices.DeleteFunc(tested, func(subject *symbolic.Subject) bool { return subject == t.Subject })
	for _, name := range slices.Sorted(maps.Keys(c.old.definitions)) {
		if name == t.valueName || c.old.mayRead(name, tested) {
			conditions = append(conditions, c.valueLooksAlike(twin, name))
		}
	}
	return c.graph.And(conditions...)
}

// mayRead reports whether some definition of a value may read one of some attributes.
func (w *world) mayRead(valueName string, subjects []*symbolic.Subject) bool {
	for _, r := range w.definitions[valueName] {
		for _, part := range r.Dependencies().Node {
			w.graph.Steps.Spend(len(subjects))
			if slices.ContainsFunc(subjects, func(subject *symbolic.Subject) bool { return subject.MayBeIn(part) }) {
				return true
			}
		}
	}
	return false
}

func (c *comparison) valueLooksAlike(twin *symbolic.Twin, name string) logic.Formula {
	isShown, texts := c.old.shows(c.valueTarget(name)), c.old.value(name).texts
	conditions := []logic.Formula{twin.Agree(isShown)}
	for _, first := range texts {
		if c.graph.Steps.IsSpent() {
			break
		}
		for _, second := range texts {
			both := c.graph.And(isShown, first.When, twin.Copy(second.When))
			conditions = append(conditions, c.graph.Implies(both, twin.MayBeEqual(first.Term, second.Term)))
		}
	}
	return c.graph.And(conditions...)
}

// deniesSeeSameText says that the changed denies are asked about one text on both nodes, however a value that
// was shown on both came by it.
func (c *comparison) deniesSeeSameText(twin *symbolic.Twin, name string) logic.Formula {
	shown := twin.SharedValue(name)
	var conditions []logic.Formula
	for _, ch := range c.changes {
		if ch.after == nil || ch.after.Ref.Kind != kindDeny || !ch.after.excepted().Dependencies().Reads().AttrValue {
			continue
		}
		for _, text := range c.old.value(name).texts {
			agrees := c.graph.Same(c.objects(*ch.after, c.evaluator.Value(name, text.Term)), c.objects(*ch.after, shown))
			conditions = append(conditions, c.graph.Implies(text.When, agrees))
		}
	}
	return twin.Both(c.graph.And(conditions...))
}

// reallyTellsApart asks the real engine what [comparison.tellsApart] asks the solver.
func (c *comparison) reallyTellsApart(first counterexample.Inputs) bool {
	second := first.OnSecond()
	return c.loses(first) && c.keeps(second) && maps.Equal(c.old.allVisible(first), c.old.allVisible(second))
}

func (c *comparison) loses(inputs counterexample.Inputs) bool {
	return c.old.outcome(inputs).Visible && !c.keeps(inputs)
}

func (c *comparison) keeps(inputs counterexample.Inputs) bool {
	return c.current.outcome(inputs).Visible
}

// allVisible returns the text of each attribute that the real engine shows.
func (w *world) allVisible(inputs counterexample.Inputs) map[attribute.Attribute]string {
	d := decision.New(w.selection(inputs.Namespace), inputs.Node)
	texts := map[attribute.Attribute]string{}
	for _, outcome := range d.Outcomes() {
		if outcome.Visible {
			texts[outcome.Attribute] = outcome.Value
		}
	}
	w.graph.Steps.Spend(stepsPerCostUnit * d.Cost)
	return texts
}

// blameForLoss says where a change has a part in withholding a target.
func (c *comparison) blameForLoss(ch change, t target) logic.Formula {
	switch {
	case !c.mayWithhold(ch, t):
		return logic.False
	case ch.place().Rule.Kind == kindAllow:
		return c.graph.And(c.old.gives(*ch.before, t), c.current.allowance(t.Subject).IsTrue.Not())
	case ch.place().Rule.Kind == kindValue:
		return logic.True
	default:
		return c.graph.Or(c.wouldDeny(ch.after, t), c.changesView(ch, c.old, t))
	}
}

// isToBlameForLoss asks the real engine whether the first node would keep the attribute without a change, or
// else loses it through that rule among others.
func (c *comparison) isToBlameForLoss(ch change, inputs counterexample.Inputs) bool {
	isChanged := func(cause results.Cause) bool { return ch.after != nil && cause.Rule == ch.after.Ref }
	if ch.place().Rule.Kind == kindDeny && slices.ContainsFunc(c.current.outcome(inputs).Causes, isChanged) {
		return true
	}
	return c.outcomeOf(withRule(withoutRule(c.current.set, ch.after), ch.before), inputs).Visible
}

func (c *comparison) giveawayInWords(x counterexample.Example) string {
	inputs, _ := x.Inputs()
	var hidden []string
	for _, a := range x.Differences() {
		hidden = append(hidden, counterexample.Quoted(string(a)))
	}
	return fmt.Sprintf("%s could now learn about %s, which it may not see: it would lose %s on %s%s, and keep it on %s",
		x.NamespaceInWords(), strings.Join(hidden, " and "), counterexample.Quoted(string(x.Attribute)), x.NodeInWords(),
		c.current.runningOutInWords(inputs), x.OnSecond().NodeInWords())
}
