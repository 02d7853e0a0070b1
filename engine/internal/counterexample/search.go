package counterexample

import (
	"math/rand/v2"
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
)

// Search looks for an example in a model, and if need be near it.
type Search struct {
	Evaluator *symbolic.Evaluator
	Model     *logic.Model
	// Twin is set if the example is to have two nodes.
	Twin *symbolic.Twin
	// Subject is the attribute that the example is about. It may be nil.
	Subject *symbolic.Subject
	// Related holds entries that may matter though the model does not speak of them.
	Related []*symbolic.Entry
	Test    Test
	// Suits has, for each node of a pair, what must be true of it alone.
	Suits []Test
	// MayGoOn is asked before each try of something other than the model itself.
	MayGoOn func() bool
	// Pay is told the steps that it takes to build each example that is grown.
	Pay func(steps int)
}

// draft is an example that can still be changed.
type draft struct {
	guess *symbolic.Guess
	// extra holds facts that no look-up names, which only a loop can see.
	extra []Fact
}

// change is one small change to a draft.
type change func(*draft)

// The most changes that are tried one at a time, and then the most mixtures of them.
const (
	mostSingleChanges = 800
	mostMixtures      = 300
)

// mend makes a guess agree with more of the opaque comparisons in its model.
type mend func(*symbolic.Guess, *logic.Model)

func putTogether(g *symbolic.Guess, model *logic.Model) { g.PutTogether(model, "") }

// The search goes on from the last of these.
var mends = []mend{
	(*symbolic.Guess).TakeApart,
	putTogether,
	func(g *symbolic.Guess, model *logic.Model) { g.Compute(model); putTogether(g, model) },
	(*symbolic.Guess).TakeApartEarly,
	(*symbolic.Guess).Extend,
	func(g *symbolic.Guess, model *logic.Model) { g.PutTogether(model, "a") },
}

// draftsOf returns one draft for each node.
func (s Search) draftsOf(m mend) []draft {
	models := []*logic.Model{s.Model}
	if s.Twin != nil {
		models = append(models, s.Twin.ModelIn(s.Model))
	}
	var drafts []draft
	for _, model := range models {
		d := draft{guess: s.Evaluator.GuessFrom(model)}
		m(d.guess, model)
		drafts = append(drafts, d)
	}
	return drafts
}

// Run returns an example that passes the test. A model that rests on opaque terms may not be a real
// case. Then it tries the strings that those terms' expressions mention, and texts that real objects have.
func (s Search) Run() (Example, bool) {
	var start []draft
	for _, m := range mends {
		start = s.draftsOf(m)
		x := s.finish(start)
		if x.passes(s.Test) {
			return x, true
		}
		for _, narrower := range x.narrowed() {
			if s.MayGoOn() && narrower.passes(s.Test) {
				return narrower, true
			}
		}
	}

	if !s.MayGoOn() {
		return Example{}, false
	}
	groups := s.changes(start[0].guess)
	for _, group := range groups[:len(groups)-1] {
		if x, isFound := s.pairWithin(group, start); isFound {
			return x, true
		}
	}
	edits := editsOf(slices.Concat(groups...), len(start))
	// The seed is fixed, so that a question always gets the same answer.
	random := rand.New(rand.NewPCG(1, 1))
	if len(edits) > mostSingleChanges {
		random.Shuffle(len(edits), func(i, j int) { edits[i], edits[j] = edits[j], edits[i] })
	}
	singles := min(len(edits), mostSingleChanges)
	for try := 0; try < singles+mostMixtures && s.MayGoOn(); try++ {
		var changed []draft
		for _, d := range start {
			changed = append(changed, draft{guess: d.guess.Clone()})
		}
		if try < singles {
			edits[try](changed)
		} else {
			for range 2 + random.IntN(3) {
				edits[random.IntN(len(edits))](changed)
			}
		}
		if x, isFound := s.tryChanged(changed); isFound {
			return x, true
		}
	}
	return Example{}, false
}

// tryChanged tries some drafts as they are, and then with each input that the model equates with a function of the others brought into line.
func (s Search) tryChanged(drafts []draft) (Example, bool) {
	x := s.finish(drafts)
	if x.passes(s.Test) {
		return x, true
	}
	drafts[0].guess.Compute(s.Model)
	inLine := s.finish(drafts)
	return inLine, !slices.Equal(inLine.Facts, x.Facts) && inLine.passes(s.Test)
}

// pairWithin looks for two nodes that differ in one entry, given the changes of that. Each needs a text of its own,
// so it first finds some that suit either alone.
func (s Search) pairWithin(changes []change, start []draft) (Example, bool) {
	const mostPerNode = 5
	if len(start) < 2 {
		return Example{}, false
	}
	var suitable [2][]draft
	for node := range suitable {
		for i := 0; i < len(changes) && len(suitable[node]) < mostPerNode && s.MayGoOn(); i++ {
			changed := draft{guess: start[node].guess.Clone()}
			changes[i](&changed)
			if s.finish([]draft{changed}).passes(s.Suits[node]) {
				suitable[node] = append(suitable[node], changed)
			}
		}
		if len(suitable[node]) == 0 {
			return Example{}, false
		}
	}
	for _, first := range suitable[0] {
		for _, second := range suitable[1] {
			if x := s.finish([]draft{first, second}); s.MayGoOn() && x.passes(s.Test) {
				return x, true
			}
		}
	}
	return Example{}, false
}

// edit is one change to the drafts of an example.
type edit func([]draft)

// editsOf makes each change to each node, and to both nodes of a pair.
func editsOf(changes []change, nodes int) []edit {
	var edits []edit
	for _, c := range changes {
		edits = append(edits, func(drafts []draft) { c(&drafts[0]) })
		if nodes > 1 {
			edits = append(edits, func(drafts []draft) { c(&drafts[1]) }, func(drafts []draft) { c(&drafts[0]); c(&drafts[1]) })
		}
	}
	return edits
}

// finish writes the drafts out.
func (s Search) finish(drafts []draft) Example {
	guess := drafts[0].guess
	x := Example{NamespaceName: guess.Text(guess.NamespaceName()), NodeName: guess.Text(guess.NodeName()), Facts: drafts[0].facts()}
	if s.Subject != nil {
		x.Attribute = attribute.New(s.Subject.Source, guess.Text(s.Subject.Key))
	}
	if len(drafts) > 1 {
		x.IsPair, x.Facts = true, pairOf(x.Facts, drafts[1].facts())
	}
	return x
}

// facts lists those of a draft. Of two with one key, the first counts.
func (d draft) facts() []Fact {
	var all, facts []Fact
	for _, entry := range d.guess.Entries() {
		all = append(all, Fact{Map: entry.Map, Key: d.guess.Text(entry.Key), Text: d.guess.Text(entry.Text)})
	}
	for _, fact := range slices.Concat(all, d.extra) {
		if !slices.ContainsFunc(facts, fact.isAt) {
			facts = append(facts, fact)
		}
	}
	return facts
}
