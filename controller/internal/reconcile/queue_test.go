package reconcile

import (
	"strings"
	"testing"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
)

func TestQueueOrder(t *testing.T) {
	// The first letter is the namespace, and "!" marks a held pod.
	for name, test := range map[string]struct{ pushed, popped string }{
		"namespaces take turns":                 {"a1 a2 a3 b1 c1 c2", "a1 b1 c1 a2 c2 a3"},
		"held pods go first":                    {"a1 a2 b1! a3!", "b1! a3! a1 a2"},
		"held pods of namespaces take turns":    {"a1! a2! a3! b1!", "a1! b1! a2! a3!"},
		"held pods cannot put off a withdrawal": {"b1 a1! a2! a3! a4! a5! a6!", "a1! a2! a3! a4! b1 a5! a6!"},
	} {
		q := &fairQueue{isHeld: func(key state.Key) bool { return strings.HasSuffix(key.Name, "!") }}
		for name := range strings.FieldsSeq(test.pushed) {
			q.Push(state.Key{Namespace: name[:1], Name: name})
		}
		var popped []string
		for q.Len() > 0 {
			popped = append(popped, q.Pop().Name)
		}
		if got := strings.Join(popped, " "); got != test.popped {
			t.Errorf("%s: got %s, want %s", name, got, test.popped)
		}
	}
}
