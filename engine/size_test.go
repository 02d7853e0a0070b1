package engine

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// sizedRules are conditions whose size comes from different things. Each takes a number, to tell copies apart.
var sizedRules = map[string]string{
	"comparison": "attr.name == 'label/example.com/key-%d'",
	"look-ups":   "attr.key.startsWith('a%d') && node.labels[?'pool'].orValue('') == ns.labels[?'team'].orValue('-')",
	"loop":       "node.labels.exists(k, k == 'a%d')",
	"chain":      strings.Repeat("attr.key == 'a' || ", 50) + "attr.key == '%d'",
	"text":       "attr.key == '" + strings.Repeat("a", 8000) + "%d'",
	"pattern":    "attr.value.matches('i-[0-9a-f]{17}%d')",
	"repeat":     "matches(attr.value, 'a{1000}%d')",
	"class":      `attr.value.matches(r'^\pL{100}-%d$')`,
}

// A stored set of policies must stay on the same side of its limit in every release.
func TestSizesAreStable(t *testing.T) {
	for name, want := range map[string]int64{
		"comparison": 6832, "look-ups": 8682, "loop": 7978, "chain": 39759, "text": 14809, "pattern": 10223, "repeat": 103945, "class": 1072093,
	} {
		policy, _ := compileSpec("p", spec("allow: "+fmt.Sprintf(sizedRules[name], 0)))
		if policy.Size() != want {
			t.Errorf("%s: got %d, want %d", name, policy.Size(), want)
		}
	}
}

// BenchmarkSize reports the memory that policies take, as a share of their size.
func BenchmarkSize(b *testing.B) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	compileSpec("p", spec("allow: true")) // The first compilation builds the environments.
	for name, rule := range sizedRules {
		b.Run(name, func(b *testing.B) {
			var policies []*Policy
			var size int64
			before := heap()
			for b.Loop() {
				var lines []string
				for i := range 20 {
					lines = append(lines, "allow: "+fmt.Sprintf(rule, len(policies)*20+i))
				}
				policy, _ := compileSpec("p", spec(lines...))
				policies = append(policies, policy)
				size += policy.Size()
			}
			b.ReportMetric(float64(heap()-before)/float64(size), "memory/size")
			runtime.KeepAlive(policies)
		})
	}
}
