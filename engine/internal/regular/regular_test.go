package regular

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"nodeinfo.dev/nodeinfo/engine/internal/budget"
)

func oneOf[T any](random *rand.Rand, options ...T) T { return options[random.IntN(len(options))] }

func randomPattern(random *rand.Rand, depth int) string {
	if depth == 0 {
		return oneOf(random, "a", "k", "K", ".", `\n`, "[^a]", "[a-z]", "^", "$", `\b`, `\B`, "(?m:^)", "(?m:$)", "(?i:k)", "(?s:.)", `\pL`, "")
	}
	a := randomPattern(random, depth-1)
	b := randomPattern(random, random.IntN(depth))
	return oneOf(random, a+b, a+b, b+a, "("+a+"|"+b+")", "("+a+")*", "("+a+")+?"+b, "("+a+"){1,2}")
}

// shortStrings holds every string of up to three runes that the random patterns treat differently.
func shortStrings() []string {
	all := []string{""}
	for i := 0; len([]rune(all[i])) < 3; i++ {
		for _, r := range "akK\u212a\n-" {
			all = append(all, all[i]+string(r))
		}
	}
	return all
}

func TestFindAgreesWithGoRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	texts := shortStrings()
	outcomes := map[Outcome]int{}
	for range 600 {
		catalog := NewCatalog()
		steps := budget.Of(10_000_000)
		var constraints []Constraint
		var oracles []func(string) bool
		var patterns []string
		for range 1 + random.IntN(3) {
			pattern := randomPattern(random, 3)
			frame := Frame{oneOf(random, "", "", "a", "\n"), oneOf(random, SameCase, LowerCase, UpperCase), oneOf(random, "", "", "k")}
			language, err := catalog.Matching(pattern, frame, steps)
			if err != nil {
				t.Fatal(err)
			}
			constraint := Constraint{Language: language, IsIn: random.IntN(3) > 0}
			compiled := regexp.MustCompile(pattern)
			oracle := func(text string) bool {
				return compiled.MatchString(frame.Prefix+frame.Case.Apply(text)+frame.Suffix) == constraint.IsIn
			}
			for _, text := range texts {
				if constraint.Allows(text, steps) != oracle(text) {
					t.Fatalf("%q in %+v: differs from regexp on %q", pattern, frame, text)
				}
			}
			constraints = append(constraints, constraint)
			oracles = append(oracles, oracle)
			patterns = append(patterns, pattern)
		}

		answer := Find(constraints, nil, steps)
		outcomes[answer.Outcome]++
		for i, oracle := range oracles {
			if answer.Outcome == Found && !oracle(answer.Text) {
				t.Fatalf("%q: found %q, which breaks constraint %d", patterns, answer.Text, i)
			}
		}
		for _, text := range texts {
			breaksCore := slices.ContainsFunc(answer.Core, func(i int) bool { return !oracles[i](text) })
			if answer.Outcome == Impossible && !breaksCore {
				t.Fatalf("%q: the core %v is said to be impossible, but %q meets it", patterns, answer.Core, text)
			}
		}
	}
	if outcomes[Found] < 100 || outcomes[Impossible] < 100 || outcomes[GaveUp] > 0 {
		t.Errorf("the outcomes are lopsided: %v", outcomes)
	}
}

func TestDotStopsAtLineBreak(t *testing.T) {
	catalog := NewCatalog()
	constraints := []Constraint{{catalog.MustMatch("x"), true}, {catalog.MustMatch("^.*x.*$"), false}}
	if got := Find(constraints, nil, budget.Of(100_000)); got.Text != "x\n" {
		t.Errorf("got %+v, want x and a line break", got)
	}
}

func TestPatternWithMillionStates(t *testing.T) {
	catalog := NewCatalog()
	huge := Constraint{catalog.MustMatch("a.{20}$"), true}
	if got := Find([]Constraint{huge}, nil, budget.Of(100_000)); len(got.Text) != 21 {
		t.Errorf("a match is easy to find, but got %+v", got)
	}
	same := Constraint{catalog.MustMatch("a.{10}.{10}$"), false}
	if got := Find([]Constraint{huge, same}, nil, budget.Of(100_000)); got.Outcome != GaveUp {
		t.Errorf("got %+v, want to give up", got)
	}
}
