package regular

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func patternWithAnchors(random *rand.Rand, depth int) string {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	if depth == 0 {
		return pick("a", "b", "-", "ab", ".", "[^a]", "[a-]", "(?i:a)", `\d`, "^", "$", `\b`, "(?m:^)", "(?s:.)")
	}
	first, second := patternWithAnchors(random, depth-1), patternWithAnchors(random, random.IntN(depth))
	return pick(first+second, first+second, "("+first+"|"+second+")", "(?:"+first+")"+pick("*", "+", "?", "*?", "{2}", "{1,}", "{0,2}?"))
}

func TestPatternsThatAreMadeFromOthersMeanWhatTheySay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	texts := []string{"", "a", "A", "b", "-", "1", "ab", "a-", "-a", "a-b", "aa", "ba", "a\nb", "--", "abab", "b-a-"}
	entirely := func(pattern string) *regexp.Regexp { return regexp.MustCompile(`\A(?:` + pattern + `)\z`) }
	for range 1000 {
		pattern := patternWithAnchors(random, random.IntN(4))
		original, normal, unanchored := regexp.MustCompile(pattern), regexp.MustCompile(Normal(pattern)), entirely(Unanchored(pattern))
		whole, isExact := Whole(pattern, NoRune)
		lacking, _ := Whole(pattern, '-')
		withoutDash, replaced, takenOut := entirely(lacking), entirely(BeforeReplacing(whole, '-', 'a')), entirely(BeforeReplacing(whole, '-', NoRune))
		for _, text := range texts {
			found, matches := original.FindString(text), original.MatchString(text)
			for name, holds := range map[string]bool{
				"Normal":     normal.FindString(text) == found && normal.MatchString(text) == matches,
				"Unanchored": !matches || unanchored.MatchString(found),
				"Whole":      !isExact || withoutDash.MatchString(text) == (matches && !strings.Contains(text, "-")),
				"replaced":   !isExact || replaced.MatchString(text) == original.MatchString(strings.ReplaceAll(text, "-", "a")),
				"taken out":  !isExact || takenOut.MatchString(text) == original.MatchString(strings.ReplaceAll(text, "-", "")),
			} {
				if !holds {
					t.Fatalf("%s is wrong for %s on %q", name, pattern, text)
				}
			}
		}
	}
}
