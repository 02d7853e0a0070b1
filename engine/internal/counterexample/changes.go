package counterexample

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
)

// clues gathers what is worth varying: the entries of the model, and what its inexact expressions touch.
func (s Search) clues() symbolic.Clues {
	all := symbolic.Clues{Entries: slices.Clone(s.Related)}
	isSeen := map[string]bool{}
	for _, literal := range s.Model.Literals {
		for _, origin := range slices.Concat(s.Evaluator.InexactOrigins(literal), s.Evaluator.CostlyOrigins(literal)) {
			if isSeen[origin.Source()] {
				continue
			}
			isSeen[origin.Source()] = true
			clues := origin.Clues()
			all.Entries = append(all.Entries, clues.Entries...)
			all.Maps = append(all.Maps, clues.Maps...)
			all.Functions = append(all.Functions, clues.Functions...)
			all.Texts = append(all.Texts, clues.Texts...)
			all.Numbers = append(all.Numbers, clues.Numbers...)
		}
	}
	all.Entries = append(all.Entries, s.Evaluator.GuessFrom(s.Model).Entries()...)
	return symbolic.Clues{Entries: distinct(all.Entries), Maps: distinct(all.Maps), Texts: distinct(all.Texts), Numbers: distinct(all.Numbers), Functions: all.Functions}
}

// changes lists the changes to try: those of each entry, and then the others. There is always at least one.
func (s Search) changes(guess *symbolic.Guess) [][]change {
	clues := s.clues()
	words := slices.Clone(clues.Texts)
	for _, text := range clues.Texts {
		words = append(words, text+"a", "a"+text, "a"+text+"a")
	}

	edges := edgesOf(clues)
	var groups [][]change
	for _, entry := range clues.Entries {
		changes := []change{func(d *draft) { d.guess.SetPresent(entry, false) }, func(d *draft) {
			d.guess.SetPresent(entry, true)
			d.guess.SetText(entry.Key, d.guess.Text(entry.Key)+"a")
		}}
		for _, text := range slices.Concat(typicalTexts(entry.Map, guess.Text(entry.Key)), clues.Texts, edges) {
			changes = append(changes, func(d *draft) {
				d.guess.SetPresent(entry, true)
				d.guess.SetText(entry.Text, text)
			})
		}
		groups = append(groups, changes)
	}
	var changes []change
	for _, m := range clues.Maps {
		for _, key := range slices.Concat([]string{"a", "b", "c"}, attribute.FixedKeys(m.Source), words) {
			changes = append(changes, adding(Fact{Map: m, Key: key, Text: typicalTexts(m, key)[0]}))
		}
		for _, text := range clues.Texts {
			changes = append(changes, adding(Fact{Map: m, Key: "d", Text: text}))
		}
		for _, start := range append(startsOfKeys(clues), "e") {
			for _, count := range append(countsOf(clues), 2) {
				changes = append(changes, adding(Fact{Map: m, Key: start, Text: typicalTexts(m, start)[0], Copies: count}))
			}
		}
	}

	names := []*symbolic.Term{guess.NamespaceName(), guess.NodeName()}
	if s.Subject != nil && s.Subject.Entry != nil {
		names = append(names, s.Subject.Key)
		for _, key := range attribute.FixedKeys(s.Subject.Source) {
			changes = append(changes, func(d *draft) { d.guess.SetText(s.Subject.Key, key) })
		}
	}
	for _, name := range names {
		for _, text := range slices.Concat([]string{"a", "b", "a-b", "1"}, words, edges) {
			changes = append(changes, func(d *draft) { d.guess.SetText(name, text) })
		}
	}
	return append(groups, append(changes, copies(clues.Entries, names)...))
}

func adding(fact Fact) change { return func(d *draft) { d.extra = append(d.extra, fact) } }

// distinct returns the first of each item, in order.
func distinct[T comparable](items []T) []T {
	isSeen := map[T]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		wasSeen := isSeen[item]
		isSeen[item] = true
		return wasSeen
	})
}
