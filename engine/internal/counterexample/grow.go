package counterexample

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
)

// growth makes an example larger in one way.
type growth struct {
	// sizes has those that are worth a try, in order, and steps says what it takes to build an example of one.
	sizes []int
	steps func(size int) int
	apply func(x *Example, size int)
}

func stepsForText(bytes int) int    { return bytes / bytesPerStep }
func stepsForEntries(count int) int { return count * stepsPerEntry }

var (
	// grownTexts holds lengths in bytes, up to the API server's limit on the annotations of one object.
	grownTexts = []int{1000, 2000, 3000, 5000, 7000, 10_000, 15_000, 20_000, 30_000, 45_000, 65_000, 100_000, 150_000, 250_000}
	// grownFields goes on, for the texts of a node's spec and status, which have no limit. To read the last once is past the cost limit.
	grownFields = append(slices.Clip(grownTexts), 600_000, 1_000_000, 1_700_000)
	// grownCounts holds numbers of entries. The last is too many for any loop.
	grownCounts = []int{300, 1000, 2000, 5000, 15_000}
)

const bytesPerStep, stepsPerEntry = 4, 150

// Grow looks for an example in a model in which some rule runs out of cost. The model does not say how large the input
// must be, so it tries longer and longer texts, and more and more keys. Two rules that cost nearly the same differ only where the
// first of them runs out, which runsOut tells. So it then looks for that very size.
func (s Search) Grow(runsOut Test) (Example, bool) {
	start := s.finish(s.draftsOf(mends[1]))
	grown := func(g *growth, size int) (Example, Inputs, bool) {
		s.Pay(g.steps(size))
		x := start
		x.Facts = slices.Clone(start.Facts)
		g.apply(&x, size)
		inputs, isValid := x.Inputs()
		return x, inputs, isValid
	}
	type try struct {
		*growth
		within, size int
	}
	var tries, edges []try
	for _, g := range s.growths(start) {
		for i, size := range g.sizes {
			tries = append(tries, try{&g, append([]int{0}, g.sizes...)[i], size})
		}
	}
	slices.SortStableFunc(tries, func(a, b try) int { return a.steps(a.size) - b.steps(b.size) })
	for _, t := range tries {
		if slices.ContainsFunc(edges, func(edge try) bool { return edge.growth == t.growth && edge.size < t.within }) || !s.MayGoOn() {
			continue
		}
		x, inputs, isValid := grown(t.growth, t.size)
		if isValid && s.Test(inputs) {
			return x, true
		}
		if isValid && !slices.ContainsFunc(edges, func(edge try) bool { return edge.growth == t.growth }) && runsOut(inputs) {
			edges = append(edges, t)
		}
	}
	for _, t := range edges {
		for t.size-t.within > 1 && s.MayGoOn() {
			middle := (t.size + t.within) / 2
			x, inputs, isValid := grown(t.growth, middle)
			switch {
			case !isValid || !runsOut(inputs):
				t.within = middle
			case s.Test(inputs):
				return x, true
			default:
				t.size = middle
			}
		}
	}
	return Example{}, false
}

// growths lists the ways to grow. If the model made some texts long, it is those that matter.
func (s Search) growths(x Example) []growth {
	isLong := func(f Fact) bool { return utf8.RuneCountInString(f.Text) >= symbolic.LongRunes }
	hasLong := slices.ContainsFunc(x.Facts, isLong)
	var growths []growth
	clues := s.clues()
	fillers := []string{"z"}
	for _, text := range clues.Texts {
		if withSeparator(text) != nil {
			fillers = append(fillers, text)
		}
	}
	for i, fact := range x.Facts {
		if isLong(fact) == hasLong {
			growths = append(growths, longerTexts(i, fact, fillers)...)
		}
	}
	for _, m := range clues.Maps {
		if hasLong || m.Source != attribute.SourceLabel && m.Source != attribute.SourceAnnotation {
			continue
		}
		// A loop may stop at the first key that it is looking for, so these sort before most, and after.
		for _, key := range []string{"0-", "z-"} {
			filler := Fact{Map: m, Key: key, Text: "a"}
			if x.IsPair && !m.OfNamespace {
				filler.Side = First
			}
			growths = append(growths, growth{grownCounts, stepsForEntries, func(x *Example, count int) {
				filler.Copies = count
				x.Facts = append(x.Facts, filler)
			}})
		}
	}
	return growths
}

// longerTexts lists the ways to grow the fact at an index, by repeating some texts after its own.
func longerTexts(index int, fact Fact, fillers []string) []growth {
	var growths []growth
	add := func(sizes []int, steps func(int) int, text func(size int) string) {
		growths = append(growths, growth{sizes, steps, func(x *Example, size int) { x.Facts[index].Text = text(size) }})
	}
	switch fact.Map.Source {
	case attribute.SourceLabel, attribute.SourceTaint, attribute.SourceCapacity, attribute.SourceAllocatable:
		return nil // No long text would be valid.
	case attribute.SourceAddress:
		add(grownCounts, stepsForEntries, manyAddresses)
		fact.Text = "192.0.2.1,"
	}
	sizes := grownFields
	if fact.Map.Source == attribute.SourceAnnotation {
		sizes = grownTexts
	}
	for _, filler := range fillers {
		add(sizes, stepsForText, func(bytes int) string { return fact.Text + strings.Repeat(filler, bytes/len(filler)) })
	}
	return growths
}

func manyAddresses(count int) string {
	addresses := make([]string, count)
	for i := range addresses {
		addresses[i] = fmt.Sprintf("10.0.%d.%d", i>>8, i&0xff)
	}
	return strings.Join(addresses, ",")
}

// entries returns the facts that one with copies stands for.
func (f Fact) entries() []Fact {
	if f.Copies == 0 {
		return []Fact{f}
	}
	entries := make([]Fact, f.Copies)
	for i := range entries {
		entries[i] = Fact{Map: f.Map, Key: fmt.Sprint(f.Key, i), Text: f.Text}
	}
	return entries
}
