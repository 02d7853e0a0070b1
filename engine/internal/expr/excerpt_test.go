package expr

import (
	"slices"
	"testing"

	"github.com/google/cel-go/common/ast"

	"nodeinfo.dev/nodeinfo/engine/results"
)

func TestExcerptOfEachCall(t *testing.T) {
	for source, want := range map[string][]string{
		"int(ns.name) > 1":                             {"int(ns.name)", "int(ns.name) > 1"},
		"('é(' + ns.name).trim() == ')'":               {"'é(' + ns.name", "('é(' + ns.name).trim()", "('é(' + ns.name).trim() == ')'"},
		"isIP( // why (\n  ns.labels[?'a'].value()\n)": {"ns.labels[?'a']", "ns.labels[?'a'].value()", "isIP( // why (\n  ns.labels[?'a'].value()\n)"},
		"!sets.contains(['a'], ['b'])":                 {"sets.contains(['a'], ['b'])", "!sets.contains(['a'], ['b'])"},
		`ns.name.split(r'\') != ["""a"b"""]`:           {`ns.name.split(r'\')`, `ns.name.split(r'\') != ["""a"b"""]`},
	} {
		expression, problems := new(Compiler).Compile(results.KindMatch, source)
		if expression.Err() != nil {
			t.Fatal(source, problems)
		}
		tree := expression.AST()
		var got []string
		for _, call := range ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.CallKind)) {
			excerpt := ExcerptOf(source, tree, call)
			got = append(got, excerpt.Text)
			if at := string([]rune(source)[excerpt.Offset:]); at[:len(excerpt.Text)] != excerpt.Text {
				t.Errorf("%q is not at offset %d of %q", excerpt.Text, excerpt.Offset, source)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
