package policytest

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Coverage says how much of the policies the cases have exercised. Each match,
// allow and deny should be seen true and false, and each value produced.
type Coverage struct {
	// Percent is rounded down, so that 100 means all.
	Percent float64        `json:"percent"`
	Covered int            `json:"covered"`
	Total   int            `json:"total"`
	Rules   []RuleCoverage `json:"rules"`
}

// RuleCoverage is one expression's part of it.
type RuleCoverage struct {
	Name     string              `json:"name"`
	Kind     engine.RuleKind     `json:"kind"`
	Position diagnostic.Position `json:"position"`
	// Seen and Unseen hold "true", "false" and "produced".
	Seen   []string `json:"seen"`
	Unseen []string `json:"unseen"`
}

// coverage is keyed by place, since several tests may load one policy, and
// several policies may have one name.
type coverage map[place]*RuleCoverage

type place struct {
	file string
	rule engine.RuleRef
}

func placeOf(policies *input.Policies, rule engine.RuleRef) place {
	file, _ := filepath.Abs(policies.Locate(rule).File) // without a working folder, all paths fail alike
	return place{file, rule}
}

func (c coverage) expect(policies *input.Policies) {
	for _, rule := range policies.Set().Rules() {
		goals := []string{"true", "false"}
		if text := strings.TrimSpace(policies.Rule(rule).Expression); rule.Kind == engine.KindValue {
			goals = []string{"produced"}
		} else if slices.Contains(goals, text) { // a constant has one side only
			goals = []string{text}
		}
		if at := placeOf(policies, rule); c[at] == nil {
			c[at] = &RuleCoverage{Name: rule.String(), Kind: rule.Kind, Position: policies.Locate(rule), Unseen: goals}
		}
	}
}

// observe counts what the rules gave on the attributes that a case looked at.
func (c coverage) observe(policies *input.Policies, d *engine.Decision, node *workload.Node, outcomes map[engine.Attribute]engine.Outcome) {
	looked := slices.Collect(maps.Values(outcomes))
	if _, all := outcomes[engine.All]; all {
		looked = append(looked, d.Outcomes()...)
	}
	steps := map[engine.Step]bool{}
	for _, step := range d.Matches() {
		if step.Err == nil {
			steps[step] = true
		}
	}
	for _, o := range looked {
		if o.Attribute == engine.All {
			continue
		}
		for i, a := range append([]engine.Attribute{o.Attribute}, o.DerivedFrom...) {
			_, present := node.Get(a)
			for _, step := range d.Trace(a) {
				// No allow has a say on a value's input, or on what the node lacks.
				if step.Err == nil && (step.Rule.Kind != engine.KindAllow || i == 0 && present) {
					steps[step] = true
				}
			}
		}
	}
	for step := range steps {
		goal := strconv.FormatBool(step.Holds)
		if step.Rule.Kind == engine.KindValue && step.Holds {
			goal = "produced"
		}
		if r := c[placeOf(policies, step.Rule)]; slices.Contains(r.Unseen, goal) {
			r.Seen, r.Unseen = append(r.Seen, goal), slices.DeleteFunc(r.Unseen, func(g string) bool { return g == goal })
		}
	}
}

func (c coverage) summary() Coverage {
	var sum Coverage
	for _, r := range c {
		slices.Sort(r.Seen)
		sum.Rules, sum.Covered, sum.Total = append(sum.Rules, *r), sum.Covered+len(r.Seen), sum.Total+len(r.Seen)+len(r.Unseen)
	}
	slices.SortFunc(sum.Rules, func(a, b RuleCoverage) int {
		return cmp.Or(a.Position.Compare(b.Position), cmp.Compare(a.Name, b.Name))
	})
	sum.Percent = float64(1000*sum.Covered/max(sum.Total, 1)) / 10
	return sum
}
