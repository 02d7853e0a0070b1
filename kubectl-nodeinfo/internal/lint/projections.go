package lint

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/spell"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
)

// projectionWarnings finds the mistakes that no projection shows alone.
func projectionWarnings(inv *inventory.Inventory) diagnostic.List {
	var values []string
	for _, rule := range inv.Policies.Set().Rules() {
		if rule.Kind == engine.KindValue {
			values = append(values, "value/"+rule.Name)
		}
	}
	type asker struct {
		inventory.Projection
		attribute engine.Attribute
	}
	askersOf := map[engine.Target][]asker{}

	var warnings diagnostic.List
	for _, projection := range inv.Projections.All() {
		for _, want := range projection.Wants() {
			warn := func(message, hint string) {
				problem := engine.Problem{Path: engine.PathOfTarget(want.Target), Message: message, Hint: hint, Warning: true}
				warnings = append(warnings, projection.Document.Diagnose(problem))
			}
			if name := string(want.Attribute); want.Attribute.Source() == "value" && inv.Policies.Len() > 0 && !slices.Contains(values, name) {
				warn("none of these policies defines "+name, spell.Hint(name, values))
			}
			disagrees := func(other asker) bool {
				return other.attribute != want.Attribute && overlap(other.Projection, projection)
			}
			if i := slices.IndexFunc(askersOf[want.Target], disagrees); i >= 0 {
				other := askersOf[want.Target][i]
				warn(fmt.Sprintf("projection %s sets the %s to %s, so a pod that both cover gets neither", other.Name(), want.Target, other.attribute),
					"give the key one attribute, or keep the projections to different pods")
			}
			askersOf[want.Target] = append(askersOf[want.Target], asker{projection, want.Attribute})
		}
	}
	return warnings
}

// overlap reports whether it is plain from their text that two projections are for some of the same pods. An audit finds the rest.
func overlap(a, b inventory.Projection) bool {
	matchOfA, matchOfB := engine.CanonicalExpression(a.Source.Spec.Match), engine.CanonicalExpression(b.Source.Spec.Match)
	isForAll := len(a.SelectorKeys()) == 0 || len(b.SelectorKeys()) == 0
	return (matchOfA == matchOfB || matchOfA == "true" || matchOfB == "true") &&
		(isForAll || equality.Semantic.DeepEqual(a.Source.Spec.PodSelector, b.Source.Spec.PodSelector))
}
