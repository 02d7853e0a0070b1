package prove

import (
	"fmt"
	"testing"

	"nodeinfo.dev/nodeinfo/engine/results"
)

func TestARuleThatAnotherOnlySeemsToRepeatIsNeeded(t *testing.T) {
	for name, test := range map[string]struct {
		policies []string
		// tried names the candidates, in order.
		tried []string
		want  string
	}{
		"the other definition misses one namespace": {
			policies: []string{"match: ns.name.startsWith('a')\nvalue v: 'x'", "match: ns.name != 'ab-7'\nvalue v: 'x'"},
			tried:    []string{"p0/v"},
			want:     "[]",
		},
		"a deny has taken over from another, since its exception went": {
			policies: []string{"allow: true", "deny both: attr.key in ['a', 'b']\nexcept e: attr.key == 'b'", "deny a: attr.key == 'a'\ndeny b: attr.key == 'b'"},
			tried:    []string{"p1/e", "p2/b", "p1/both"},
			want:     "[p1/e p2/b]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			set := setOf(test.policies...)
			refOf := map[string]results.RuleRef{}
			for _, ref := range set.Rules() {
				refOf[ref.String()] = ref
			}
			var candidates []results.RuleRef
			for _, name := range test.tried {
				candidates = append(candidates, refOf[name])
			}
			if redundant, unknown := New(set).Redundant(candidates); fmt.Sprint(redundant) != test.want || unknown != nil {
				t.Errorf("got %v and the unknown %v, want %s", redundant, unknown, test.want)
			}
		})
	}
}
