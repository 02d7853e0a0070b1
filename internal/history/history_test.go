package history

import (
	"strings"
	"testing"
	"time"

	"nodeinfo.dev/nodeinfo/engine"
)

const rack engine.Attribute = "value/rack"

func second(n int) time.Time { return time.Date(2030, 1, 1, 0, 0, n, 0, time.UTC) }

// recorded gives the rack each text in turn, ten seconds apart from second 0, and reads the record back.
func recorded(h History, texts ...string) History {
	fingerprint := func(text string) string { return Fingerprint([]byte("key"), "team", rack, text) }
	for i := 1; i < len(texts); i++ {
		at := second(10 * i)
		condition := h.Condition([]Change{{At: at, Attribute: rack, Old: fingerprint(texts[i-1]), New: fingerprint(texts[i])}})
		h = Parse(condition.Message, at.Format(time.RFC3339))
	}
	return h
}

func TestCompare(t *testing.T) {
	long := strings.Split(strings.Repeat("ab", maxChanges)+"a", "")
	for name, test := range map[string]struct {
		history   History
		attribute engine.Attribute
		started   int
		want      Comparison
	}{
		"nothing ever changed":                     {Parse("", ""), rack, 5, Same},
		"it changed since":                         {recorded(History{}, "a", "b"), rack, 5, Different},
		"it changed before":                        {recorded(History{}, "a", "b"), rack, 15, Same},
		"it changed in the same second":            {recorded(History{}, "a", "b"), rack, 10, TooClose},
		"an awaited value came in the same second": {recorded(History{}, "", "b"), rack, 10, Same},
		"it changed and changed back":              {recorded(History{}, "a", "b", "a"), rack, 5, Same},
		"the container started in between":         {recorded(History{}, "a", "b", "a"), rack, 15, Different},
		"only another attribute changed":           {recorded(History{}, "a", "b"), "value/zone", 5, Same},
		"the oldest changes were dropped":          {recorded(History{}, long...), rack, 5, Unrecorded},
		"the newest changes are kept":              {recorded(History{}, long...), rack, 10*len(long) - 15, Different},
		"a change with no record came after":       {Parse("", second(10).Format(time.RFC3339)), rack, 5, Unrecorded},
		"a change with no record came before":      {Parse("", second(10).Format(time.RFC3339)), rack, 15, Same},
		"a record begun late keeps its beginning":  {recorded(Parse("", second(7).Format(time.RFC3339)), "a", "b", "a"), rack, 5, Unrecorded},
		"a record that missed the last change": {
			Parse(History{}.Condition([]Change{{At: second(1), Attribute: rack}}).Message, second(10).Format(time.RFC3339)), rack, 5, Unrecorded,
		},
	} {
		if got := test.history.Compare(test.attribute, second(test.started), true); got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
	}
}

func TestFingerprintsDependOnTheKeyAndTheNamespace(t *testing.T) {
	ours := Fingerprint([]byte("key"), "team", rack, "a")
	if ours == Fingerprint([]byte("other"), "team", rack, "a") || ours == Fingerprint([]byte("key"), "other", rack, "a") {
		t.Error("a fingerprint can be made without the key, or compared across namespaces")
	}
}
