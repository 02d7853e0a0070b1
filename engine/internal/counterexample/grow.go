package counterexample

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"unicode/utf8"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
)

// growth makes an example larger in one way.
type growth struct {
	scale
	apply func(x *Example, size int)
}

// scale is what a size counts.
type scale struct {
	// probe is a size that is cheap to try, and at which a rule has begun to pay. No larger one than most is tried.
	probe, most int
	// stepsPerProbe is what it takes to build an example of that size.
	stepsPerProbe int
}

var (
	// annotationBytes goes up to the API server's limit on the annotations of one object.
	annotationBytes = scale{probe: 2048, most: 260_000, stepsPerProbe: 500}
	// fieldBytes is for the texts of a node's spec and status, which have no limit. To read the longest once is past the cost limit.
	fieldBytes = scale{probe: 2048, most: 1_700_000, stepsPerProbe: 500}
	// The most of these are too many for any loop, and for any look-up.
	entryCount   = scale{probe: 50, most: 15_000, stepsPerProbe: 7500}
	addressCount = scale{probe: 50, most: 60_000, stepsPerProbe: 1000}
)

// Load is what the real engine spends on an example.
type Load struct {
	// Cost is that of all the rules together.
	Cost       int
	OneRunsOut bool
}

// grower tries one example at many sizes.
type grower struct {
	Search
	growth
	start  Example
	loadOf func(Inputs) Load
	// size is the next to try. No rule runs out at within, and one does at past, unless that is zero.
	size, within, past int
}

func (g *grower) at(size int) (x Example, inputs Inputs, isValid bool) {
	g.Pay(size * g.stepsPerProbe / g.probe)
	x = g.start
	x.Facts = slices.Clone(x.Facts)
	g.apply(&x, size)
	inputs, isValid = x.Inputs()
	return x, inputs, isValid
}

// Grow looks for an example in a model in which some rule runs out of cost. The model does not say how large the input must be. So
// it finds the ways to grow it that the rules pay for, and follows each in turn to where they come to the limit, the cheapest first.
func (s Search) Grow(loadOf func(Inputs) Load) (Example, bool) {
	var growers []*grower
	start := s.finish(s.draftsOf(putTogether))
	for _, way := range s.growths(start) {
		g := &grower{Search: s, growth: way, start: start, loadOf: loadOf}
		_, small, _ := g.at(g.probe)
		_, large, isValid := g.at(2 * g.probe)
		if !isValid || !s.MayGoOn() {
			continue
		}
		if rise := loadOf(large).Cost - loadOf(small).Cost; rise > 0 {
			g.size, growers = min(2*g.probe*expr.CostLimit/rise, g.most), append(growers, g)
		}
	}
	slices.SortStableFunc(growers, func(a, b *grower) int { return a.size*a.stepsPerProbe/a.probe - b.size*b.stepsPerProbe/b.probe })
	for ; len(growers) > 0 && s.MayGoOn(); growers = growers[1:] {
		g := growers[0]
		if x, isFound := g.try(); isFound {
			return x, true
		}
		if g.size > g.within {
			growers = append(growers, g)
		}
	}
	return Example{}, false
}

// try also chooses the next size. That doubles until a rule runs out. Two rules that cost nearly the same differ only where the first
// of them does, so it then closes in on that very size.
func (g *grower) try() (x Example, isFound bool) {
	x, inputs, isValid := g.at(g.size)
	if isValid && !g.loadOf(inputs).OneRunsOut {
		g.within = g.size
	} else {
		g.past, isFound = g.size, isValid && g.Test(inputs)
	}
	g.size = (g.within + g.past) / 2
	if g.past == 0 {
		g.size = min(2*g.within, g.most)
	}
	return x, isFound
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
			fillers = append(fillers, text, text+strings.Repeat("z", 40))
		}
	}
	for i, fact := range x.Facts {
		if isLong(fact) == hasLong {
			growths = append(growths, longerTexts(i, fact, fillers)...)
		}
	}
	for _, m := range clues.Maps {
		if hasLong || attribute.FixedKeys(m.Source) != nil {
			continue
		}
		// A loop may stop at the first key that it is looking for, so these sort before most, and after. Or it may do more for such a key.
		for _, key := range append([]string{"0-", "z-"}, startsOfKeys(clues)...) {
			filler := Fact{Map: m, Key: key, Text: typicalTexts(m, key)[0]}
			if x.IsPair && !m.OfNamespace {
				filler.Side = First
			}
			growths = append(growths, growth{entryCount, func(x *Example, count int) {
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
	bytes := fieldBytes
	add := func(s scale, text func(size int) string) {
		growths = append(growths, growth{s, func(x *Example, size int) {
			// The second node of a pair has to stay within the limit.
			if kept := x.Facts[index]; x.IsPair && kept.Side == Both && !kept.Map.OfNamespace {
				kept.Side, x.Facts[index].Side = Second, First
				x.Facts = append(x.Facts, kept)
			}
			x.Facts[index].Text = text(size)
		}})
	}
	switch fact.Map.Source {
	case attribute.SourceLabel, attribute.SourceTaint, attribute.SourceCapacity, attribute.SourceAllocatable:
		return nil // No long text would be valid.
	case attribute.SourceAnnotation:
		bytes = annotationBytes
	case attribute.SourceAddress:
		first, _, _ := strings.Cut(fact.Text, ",")
		add(addressCount, func(count int) string { return manyAddresses(first, count) })
		add(addressCount, func(count int) string { return fact.Text + strings.ReplaceAll(","+manyAddresses("", count), ",", ",a") })
		fact.Text = "192.0.2.1,"
	// A rule may take a version, or the end of a path.
	case attribute.SourceInfo:
		add(bytes, func(size int) string { return "v1.2.3-" + strings.Repeat("z", size) })
	case attribute.SourceSpec:
		add(bytes, func(size int) string { return strings.Repeat("z", size) + "/a" })
	}
	for _, filler := range fillers {
		add(bytes, func(size int) string { return fact.Text + strings.Repeat(filler, size/len(filler)) })
	}
	return growths
}

// manyAddresses counts up from the first, if that is an address.
func manyAddresses(first string, count int) string {
	address, err := netip.ParseAddr(first)
	if err != nil {
		address = netip.MustParseAddr("10.0.0.1")
	}
	addresses := make([]string, count)
	for i := range addresses {
		addresses[i], address = address.String(), address.Next()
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
