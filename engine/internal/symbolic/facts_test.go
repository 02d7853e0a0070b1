package symbolic

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/budget"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/fixture"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// grammar writes the calls that have facts. A word in capitals stands for one of its own forms, of which the first ends the search.
var grammar = map[string][]string{
	"TEST": {
		"TEXT == WORD", "TEXT == TEXT", "TEXT.startsWith(WORD)", "TEXT.endsWith(WORD)", "TEXT.contains(WORD)", "TEXT.matches(PATTERN)", "TEXT in LIST", "WORD in LIST",
		"LIST.exists(k, ITEM)", "LIST.all(k, ITEM)", "LIST.filter(k, ITEM).size() ORDER SMALL", "LIST.map(k, ITEM, k + 'a').size() > 0", "NUMBER ORDER LIMIT", "NUMBER == LIMIT",
		"node.labels.exists(k, ITEM)", "node.labels.filter(k, ITEM).size() > 0", "node.labels.all(k, ITEM)", "isIP(TEXT)", "cidr(RANGE).containsIP(TEXT)",
		"cidr(RANGE).containsIP(ip(TEXT))", "quantity(TEXT).asApproximateFloat() ORDER FLOAT", "quantity(TEXT).compareTo(quantity(AMOUNT)) ORDER 0", "double(TEXT) ORDER FLOAT",
		"ip(TEXT).isGlobalUnicast()", "quantity(TEXT).isInteger()", "isQuantity(TEXT)", "isSemver(TEXT, true)", "isCIDR(TEXT)", "TEXT.contains(TEXT)",
		"'%d-%s'.format([NUMBER, TEXT]) == '1-a'", "TEXT.lowerAscii() == TEXT.lowerAscii()",
		"sets.contains(LIST, LIST)", "sets.intersects(LIST, LIST)", "sets.equivalent(LIST, LIST)", "LIST.exists_one(k, ITEM)", "size(LIST) ORDER SMALL", "size(LIST) == 0",
		"LIST.exists(i, k, i == 0 && ITEM)", "size(node.labels) > 0", "ns.annotations.exists(j, k, ITEM)", "LIST == LIST", "LIST[?SMALL].hasValue()",
		"cel.bind(l, LIST, TEST || l.exists(k, ITEM))", "cel.bind(s, TEXT, LIST.all(k, k != s))", "cel.bind(s, TEXT, TEST && s.contains('a'))", "(TEST && TEST)", "(TEST || TEST)",
		"['a', 'b'].exists(k, ITEM)", "(TEST ? TEST : TEST)", "TEXT in node.labels", "node.addresses[?TEXT].hasValue()", "{'a': 'b'}[?TEXT].hasValue()",
		"cidr(RANGE).containsCIDR(INPUT)", "cidr(RANGE).containsCIDR(cidr(INPUT))", "LIST == []", "('-' + INPUT + '-').contains('-' + INPUT + '-')", "INPUT.lowerAscii().replace(SEP, WORD) == WORD", "INPUT.split(SEP)[SMALL] == WORD", "INPUT.startsWith(WORD + INPUT)",
		"INPUT.replace(SEP, WORD).replace(SEP, WORD) == TEXT", "INPUT.replace(SEP, WORD).replace(SEP, WORD) == WORD",
		"NUMBER ORDER NUMBER", "NUMBER == NUMBER", "quantity(INPUT).isLessThan(quantity(INPUT))", "semver(INPUT, true).compareTo(semver(VERSION)) ORDER 0", "isURL(INPUT)", "url(INPUT).getHost() == WORD",
		"INPUT == WORD + INPUT + WORD", "INPUT == INPUT + SEP + WORD", "INPUT.startsWith(INPUT + SEP + WORD)", "INPUT.endsWith(WORD + SEP + INPUT)", "INPUT.startsWith(TEXT)", "INPUT == WORD + SEP + INPUT",
		"TEXT ORDER WORD", "WORD ORDER TEXT", "INPUT.endsWith(TEXT)", "INPUT.contains(WORD + INPUT + WORD)", "INPUT == INPUT + WORD + INPUT",
		"INPUT.lowerAscii() == INPUT", "INPUT.upperAscii() == INPUT.lowerAscii()", "INPUT.upperAscii() == INPUT.upperAscii()", "INPUT.replace(SEP, WORD).matches(PATTERN)", "INPUT.trim().matches(PATTERN)",
		"ns.annotations.exists(j, ns.annotations[j] == WORD)", "node.labels.exists(k, node.labels[k] == WORD && ITEM)",
	},
	"TEXT": {
		"INPUT", "INPUT", "INPUT", "INPUT", "LIST[SMALL]", "LIST[?SMALL].orValue('a')", "LIST.last().orValue('')", "cel.bind(l, LIST, l[size(l) - 1])", "TEXT.substring(SMALL)",
		"TEXT.substring(SMALL, SMALL)", "INPUT.substring(SMALL, INPUT.indexOf(SEP))", "INPUT.substring(INPUT.indexOf(SEP) + SMALL)", "INPUT.substring(SMALL, size(INPUT))",
		"INPUT.substring(INPUT.lastIndexOf(SEP) + SMALL)", "TEXT.trim()", "TEXT.replace(WORD, WORD)", "TEXT.replace(SEP, WORD, SMALL)", "TEXT.lowerAscii()", "TEXT.upperAscii()",
		"INPUT.substring(size(INPUT) - SMALL)", "INPUT.substring(SMALL, size(INPUT) - SMALL)", "INPUT.substring(size(INPUT) - SMALL, size(INPUT) - SMALL)",
		"INPUT.substring(INPUT.indexOf(SEP) + 1, size(INPUT) - SMALL)", "TEXT.charAt(SMALL)", "LIST.join(WORD)", "LIST.join()", "TEXT.find(PATTERN)",
		"(TEXT + WORD)", "(INPUT + SEP + INPUT)", "INPUT.charAt(size(INPUT) - SMALL)", "INPUT.find(PATTERN)", "optional.of(TEXT).optMap(s, s.trim()).value()",
	},
	"NUMBER": {
		"int(INPUT)", "int(TEXT)", "size(TEXT)", "size(LIST)", "TEXT.indexOf(WORD)", "TEXT.lastIndexOf(WORD)", "quantity(TEXT).asInteger()",
		"semver(TEXT, true).minor()", "ip(TEXT).family()", "(NUMBER + SMALL)", "(NUMBER - SMALL)", "(NUMBER * SMALL)", "(NUMBER / SMALL)",
		"(SMALL * NUMBER)", "(NUMBER + NUMBER)", "(int(INPUT) / SMALL / SMALL)", "size(bytes(TEXT))", "semver(INPUT, true).major()",
	},
	"INPUT": {"ns.annotations.a", "ns.annotations.a", "ns.annotations.a", "ns.annotations.b"},
	"LIST": {
		"INPUT.split(SEP)", "TEXT.split(SEP)", "TEXT.split(SEP, SMALL)", "INPUT.split(SEP, -1)",
		"INPUT.split(SEP)", "LIST.filter(k, ITEM)", "LIST.map(k, k.trim())", "LIST.map(k, ITEM, k.substring(SMALL))", "[TEXT, WORD]", "['a', 'b']", "INPUT.findAll(PATTERN)",
		"ns.annotations.map(k, k)", "node.labels.filter(k, ITEM)", "node.addresses[?'ExternalIP'].orValue([])", "LIST.transformList(i, k, i > 0, k)",
		"INPUT.split(SEP).slice(SMALL, SMALL)", "INPUT.split(SEP).sort()", "INPUT.split(SEP).distinct()", "INPUT.split(SEP).reverse()",
	},
	"ITEM":    {"k == WORD", "k == TEXT", "k.startsWith(WORD)", "k.matches(PATTERN)", "k != WORD", "int(k) > 1", "k.trim() == WORD", "k in LIST", "LIST.exists(j, j == k)", "(k.contains(WORD) && k.matches(PATTERN))"},
	"SEP":     {"'-'", "'-'", "'-'", "','", "'.'", "'a'", "'--'", "'--'", "'-,'", "''", "'é'"},
	"WORD":    {"'a'", "'b'", "''", "'a-'", "'-'", "'ab'", "'A'", "'é'", "'1'", "'a-b'"},
	"PATTERN": {"'^a'", "'^[a-z]+$'", "'a|^b$'", "'.'", "'^$'", "'(?i)^a.?$'", "'[^a]'", "'(?m)^b'", "'^(a|b$)'", `'\\bb'`, "'a.b'", "'(?P<n>a)-?'", "'^[-a]{2}'", "'^[^-]+'", "'[^-]*$'", "'[^.]+$'", "'[^-]+'", "'a*'"},
	"VERSION": {"'1.2.3'", "'1.2.0'", "'1.3.0'", "'2.0.0'", "'1.2.3-a'"},
	"SMALL":   {"0", "1", "1", "2", "3"},
	"LIMIT":   {"0", "1", "2", "3", "-1", "-2", "9", "10", "12", "-12", "100", "400", "1024"},
	"ORDER":   {"<", "<=", ">", ">="},
	"FLOAT":   {"1.0", "1.5", "12.0", "1024.0", "0.0", "-1.0", "1e10"},
	"AMOUNT":  {"'1'", "'1Ki'", "'12'", "'1500m'", "'2'"},
	"RANGE":   {"'10.20.0.0/16'", "'10.20.0.0/15'", "'10.21.3.4/23'", "'0.0.0.0/0'", "'10.20.0.1/32'", "'fd00::/8'", "'fd00:1::/32'", "'::/0'"},
}

var awkwardTexts = []string{
	"", "a", "b", "A", "ab", "a-b", "a-", "-", "-a", "a-b-a", "b-a-a-b", "a--b", "a---b", "a--b--a", "--", "a-,b", "a,b", "b, a", " a", "a\u00a0", "\u2028a", "a\u200b", "\u0085", "a\nb", "é-é", "aé", "A-b", "a.b",
	"0", "1", "2", "-0", "-1", "+2", "02", "010", "12", "-12", "-13", "1-2", "1,2", "100", "1024", "1Ki", "1025", "1500m", "0e999", "1e400", "NaN", "9223372036854775807", "9223372036854775808",
	"10.20.0.1", "10.21.2.255", "10.22.0.0", "10.020.0.1", "::ffff:10.20.0.1", "fd00::1", "FD00:1::", "fe80::1%a", "::", "v1.2.3", "1.3.0-a", "18446744073709551615.0.0", "1.18446744073709551615.0", "https://a/b", "/a#%zz", "/a?b#%", "a-a", "b-a", "B", "10.0.0.0/8", "10.20.0.1/16", "10.21.0.0/15", "10.20.0.0/032", "fd00::/8", "1e" + strings.Repeat("0", 600), strings.Repeat("a", 401),
}

func derive(random *rand.Rand, symbol string, depth int) string {
	form := grammar[symbol][0]
	if depth > 0 || !slices.Contains([]string{"TEST", "TEXT", "NUMBER", "LIST", "ITEM"}, symbol) {
		form = fixture.Pick(random, grammar[symbol]...)
	}
	return symbols.ReplaceAllStringFunc(form, func(inner string) string {
		if grammar[inner] == nil {
			return inner
		}
		return derive(random, inner, depth-1)
	})
}

var symbols = regexp.MustCompile(`\b[A-Z]{3,}\b`)

// Several tests of the same inputs are compared at once, since a fact may be about two of them.
func TestFactsAllowWhatTheRealEvaluatorDoes(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*expressionCount; seed++ {
		random := rand.New(rand.NewPCG(3, uint64(seed)))
		kind, compare := results.KindDeny, trial.condition
		if seed%3 == 0 {
			kind, compare = results.KindValue, trial.definition
		}
		var expressions []*expr.Expression
		for len(expressions) < 3 {
			if expression, _ := new(expr.Compiler).Compile(kind, derive(random, "TEST", 1+seed%3)); expression.Err() == nil {
				expressions = append(expressions, expression)
			}
		}
		evaluator := New(logic.NewGraph(budget.Of(1_000_000_000)), Known{})
		for range 12 {
			input := withTexts(randomInput(random), fixture.Pick(random, awkwardTexts...), fixture.Pick(random, awkwardTexts[:12]...))
			compareTogether(t, trial{Evaluator: evaluator, input: input}, compare, expressions)
		}
	}
}

func withTexts(input expr.Input, a, b string) expr.Input {
	input.Namespace = &attribute.Namespace{Name: "a", Labels: map[string]string{"kubernetes.io/metadata.name": "a"}, Annotations: map[string]string{"a": a, "b": b}}
	return input
}

func compareTogether(t *testing.T, current trial, compare func(trial, *expr.Expression) (logic.Formula, error), expressions []*expr.Expression) {
	t.Helper()
	all, sources := logic.True, ""
	for _, expression := range expressions {
		happened, _ := compare(current, expression)
		all, sources = current.graph.And(all, happened), sources+expression.Source()+"\n"
	}
	if !current.allows(all) {
		t.Fatalf("the formulas of\n%srule out what they do for %.40q", sources, current.input.Namespace.Annotations)
	}
}

// Chance seldom puts these together, with the one text on which a fact could be wrong.
func TestFactsAllowWhatNearMissesDoOnEveryAwkwardText(t *testing.T) {
	input := randomInput(rand.New(rand.NewPCG(1, 1)))
	for _, group := range [][]string{
		{"X.split('--')[0] == 'a-'", "X.split('--')[0] == 'a'", "X.split('--')[1] == '-b'", "X.split('--')[1] == 'a'", "size(X.split('--')) > 2"},
		{"X.replace('-', ',').replace(',', 'b') == X.replace(',', 'b').replace('-', ',')", "X.replace('-', '.').replace(',', '-') == X.replace(',', '-').replace('-', '.')"},
		{"X.replace('-', '') == 'ab'", "X.replace('-', 'a').startsWith('aa')", "X.trim() == ' a'", "X.trim() == 'a'", "X.trim().endsWith('a')", "X.upperAscii().trim() == 'A'"},
		{"X.find('^[^-]+') == 'a'", "X.find('[^-]+$') == ''", "X.find('a*') == ''", `X.find('\\bb') != ''`, "X.findAll('a*').size() > 0"},
		{"cidr('10.20.0.0/15').containsCIDR(X)", "cidr('10.20.0.0/16').containsCIDR(X)", "cidr('10.20.0.0/15').containsIP(X)", "ip(X).family() == 4", "isCIDR(X)"},
		{"semver(X, true).isLessThan(semver('1.3.0'))", "semver(X, true).major() == 1", "semver(X, true).minor() < 3", "semver(X, true).major() < 1"},
		{"X.lowerAscii().replace('a', '-') == '-'", "X.replace('a', '-').lowerAscii() == '-'", "X.upperAscii().replace('-', ',') == 'A,B'", "X.replace('-', 'a').upperAscii() == 'AAB'"},
		{"('-' + X + '-').contains('-' + ns.name + '-')", "('-' + X + '-').contains('-' + X + '-')", "X in X.split('-')", "ns.name in X.split('-')"},
		{"X.split('-').slice(0, 1).exists(k, k == 'a')", "'a' in X.split('-')", "X.split('-').reverse().exists(i, k, i == 0 && k == 'a')", "X.split('-').exists(i, k, i == 0 && k == 'a')"},
		{"X >= 'a-'", "X > 'a'", "X <= 'a-b'", "'1' < X", "X < ''", "X > ''", "X.upperAscii() < 'B'", "X + '-' > 'a-'", `X > '\x7f'`},
		{"X == ns.name + '-b'", "X.startsWith(ns.name + '-')", "X == 'b-' + ns.name", "X.endsWith(ns.name)", "X.endsWith('-' + ns.name)", "X == ns.name + '-' + ns.name"},
		{"X.contains('-' + ns.name)", "X.contains(ns.name + '-')", "X.contains(ns.name)", "X.endsWith(ns.name + '-')", "X.endsWith(ns.name)", "X.startsWith(ns.name)"},
		{"isURL(X)", "url(X).getScheme() == ''", "quantity(X).isInteger()", "quantity(X).asInteger() / 2 / 3 == 2", "size(bytes(X)) <= 2", "size(X) <= 2"},
	} {
		var expressions []*expr.Expression
		for _, source := range group {
			expression, problems := new(expr.Compiler).Compile(results.KindDeny, strings.ReplaceAll(source, "X", "ns.annotations.a"))
			if expressions = append(expressions, expression); expression.Err() != nil {
				t.Fatal(source, problems)
			}
		}
		evaluator := New(logic.NewGraph(budget.Of(1_000_000_000)), Known{})
		for _, text := range awkwardTexts {
			compareTogether(t, trial{Evaluator: evaluator, input: withTexts(input, text, "")}, trial.condition, expressions)
		}
	}
}
