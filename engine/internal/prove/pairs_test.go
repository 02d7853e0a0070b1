//go:build !race

package prove

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/fixture"
)

// editable is a random expression, from the templates or from the declarations.
type editable struct {
	text    string
	changed func() *editable
}

func (e *editable) String() string { return e.text }

func newEditable[E interface {
	fmt.Stringer
	Changed(*rand.Rand) E
}](random *rand.Rand, expression E) *editable {
	return &editable{text: expression.String(), changed: func() *editable { return newEditable(random, expression.Changed(random)) }}
}

var language = sync.OnceValue(func() *fixture.Language { return fixture.NewLanguage(expr.Environment()) })

// randomExpression takes most from the templates, which are like what people write.
func randomExpression(random *rand.Rand, sort fixture.Sort, scope fixture.Scope, depth int) *editable {
	if random.IntN(5) > 0 {
		return newEditable(random, fixture.RandomExpression(random, sort, scope, depth))
	}
	result := types.BoolType
	if sort == fixture.Result {
		result = fixture.Pick(random, types.StringType, types.IntType, types.BoolType, types.NewOptionalType(types.StringType))
	}
	writer := language().Writer(random, scope)
	return newEditable(random, writer.As(result, writer.Any(1)))
}

// randomRule is one policy with one rule, so that every rule has a match of its own.
type randomRule struct {
	kind              string
	match, expression *editable
	// exception is nil unless the rule is a deny.
	exception *editable
}

func randomException(random *rand.Rand) *editable {
	return randomExpression(random, fixture.Bool, fixture.Scope{Node: true, Attr: true}, random.IntN(2)-1)
}

func newRandomRule(random *rand.Rand) randomRule {
	r := randomRule{kind: fixture.Pick(random, "allow", "deny", "deny", "value v", "value v")}
	if random.IntN(3) == 0 {
		r.match = randomExpression(random, fixture.Bool, fixture.Scope{}, -1)
	}
	if r.kind == "value v" {
		r.expression = randomExpression(random, fixture.Result, fixture.Scope{Node: true}, random.IntN(3))
	} else {
		r.expression = randomExpression(random, fixture.Bool, fixture.Scope{Node: true, Attr: true}, random.IntN(3)-1)
	}
	if r.kind == "deny" && random.IntN(3) == 0 {
		r.exception = randomException(random)
	}
	return r
}

func (r randomRule) String() string {
	text := fmt.Sprintf("%s: %s", r.kind, r.expression)
	if r.match != nil {
		text = fmt.Sprintf("match: %s\n%s", r.match, text)
	}
	if r.exception != nil {
		text += "\nexcept: " + r.exception.String()
	}
	return text
}

// randomPair returns some policies, and the same after an edit or two.
func randomPair(random *rand.Rand) (before, after []string) {
	var rules []randomRule
	for range 1 + random.IntN(4) {
		rules = append(rules, newRandomRule(random))
	}
	texts := func() []string {
		var all []string
		for _, r := range rules {
			all = append(all, r.String())
		}
		return all
	}
	before = texts()
	for edits := 0; len(rules) > 0 && (edits == 0 || random.IntN(4) == 0); edits++ {
		i := random.IntN(len(rules))
		switch edit := random.IntN(8); {
		case edit == 0:
			rules = slices.Delete(rules, i, i+1)
		case edit == 1:
			rules = append(rules, newRandomRule(random))
		case edit == 7 && rules[i].kind == "deny" && rules[i].exception == nil:
			rules[i].exception = randomException(random)
		case edit >= 6 && rules[i].exception != nil:
			rules[i].exception = fixture.Pick(random, nil, rules[i].exception.changed(), rules[i].exception.changed())
		case edit <= 4 && rules[i].match != nil:
			rules[i].match = rules[i].match.changed()
		default:
			rules[i].expression = rules[i].expression.changed()
		}
	}
	after = texts()
	if random.IntN(2) == 0 {
		// Denies matter only where something is allowed.
		return append(before, "allow: true"), append(after, "allow: true")
	}
	return before, after
}

// subtleEdits are edits that look harmless, and that chance alone would seldom make. In each, «a|b» is a
// on one side and b on the other.
var subtleEdits = [][]string{
	{"allow: true", "deny: attr.value.matches('[0-9a-f]{«64|32»}')"},
	{"allow: true", "deny: attr.value.«contains('x')|matches('^.*x.*$')»"},
	{"allow: true", "deny: ns.labels«['a']|[?'a'].orValue('')» == 'b'"},
	{"allow: true", "match: ns.labels«['a']|[?'a'].orValue('')» == 'b'\ndeny: true"},
	{"allow: true", "deny: true\nexcept: ns.labels«['a']|[?'a'].orValue('')» != 'b'"},
	{"value v: node.labels[?'a']", "deny: attr.source == 'label'\nexcept: attr.name == '«label/a|value/v»'"},
	{"value v: size(node.labels)", "deny: attr.name == 'label/«a|b»'"},
	{"value v: '«a|b»' in node.labels || '«b|a»' in node.labels", "deny: attr.name == 'label/a'"},
	{"value v: cel.bind(x, node.labels[?'a'], «x.hasValue() ? 1 : 1|1»)", "deny: attr.name == 'label/a'"},
	{"value v: node.labels[?'a']", "value «v|w»: node.labels[?'b']"},
	{"value v: node.labels[?'a b'].orValue('a')", "deny: attr.source == 'label' && «attr.key.contains(' ')|false»"},
}

// subtlePair makes one of those edits, in either direction, among some random rules.
func subtlePair(random *rand.Rand) (before, after []string) {
	for _, text := range fixture.Pick(random, subtleEdits...) {
		before = append(before, edited.ReplaceAllString(text, "$1"))
		after = append(after, edited.ReplaceAllString(text, "$2"))
	}
	for range random.IntN(3) {
		other := newRandomRule(random).String()
		before, after = append(before, other), append(after, other)
	}
	if random.IntN(2) == 0 {
		return after, before
	}
	return before, after
}
