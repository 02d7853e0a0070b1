package architecture

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestPackagesImportOnlyWhatTheirCommentsName(t *testing.T) {
	for _, problem := range importProblems(readModule(t)) {
		t.Error(problem)
	}
}

func importProblems(packages []goPackage) []string {
	exists := map[string]bool{}
	for _, pkg := range packages {
		exists[path.Base(pkg.dir)] = true
	}

	var problems []string
	for _, pkg := range packages {
		allowed, err := allowedImports(pkg.comment)
		if err != nil {
			problems = append(problems, fmt.Sprintf("%s: %v", pkg.dir, err))
			continue
		}
		for _, name := range allowed {
			if !exists[name] {
				problems = append(problems, fmt.Sprintf(`%s: "Imports:" names %q, but there is no such package`, pkg.dir, name))
			}
		}
		for _, imported := range pkg.imports {
			if isWithin(imported, modulePath) && !slices.Contains(allowed, path.Base(imported)) {
				problems = append(problems, fmt.Sprintf(`%s: it imports %s, which "Imports:" does not name`, pkg.dir, imported))
			}
		}
	}
	return problems
}

// allowedImports returns the names in a package comment's "Imports:" paragraph.
func allowedImports(comment string) ([]string, error) {
	for paragraph := range strings.SplitSeq(comment, "\n\n") {
		text, found := strings.CutPrefix(paragraph, "Imports:")
		if !found {
			continue
		}
		list, _, found := strings.Cut(text, ".")
		if !found {
			return nil, errors.New(`the list after "Imports:" must end with a full stop`)
		}
		if strings.TrimSpace(list) == "none" {
			return nil, nil
		}
		var names []string
		for name := range strings.SplitSeq(list, ",") {
			names = append(names, strings.TrimSpace(name))
		}
		return names, nil
	}
	return nil, errors.New(`the package comment needs a paragraph such as "Imports: engine, spell." or "Imports: none."`)
}

func TestImportProblems(t *testing.T) {
	const code = "package main\nimport (\"os\"; \"" + modulePath + "/internal/a\")"
	tests := map[string]struct{ comment, want string }{
		"a list may wrap, and prose may follow": {comment: "// Imports: b,\n// a. Never c, though."},
		"an import is not named":                {comment: "// Imports: b.", want: "internal/a, which"},
		"none allows nothing":                   {comment: "// Imports: none.", want: "internal/a, which"},
		"a name is no package":                  {comment: "// Imports: a, c.", want: `names "c", but`},
		"the list has no end":                   {comment: "// Imports: a", want: "full stop"},
		"the list starts no paragraph":          {comment: "// It runs.\n// Imports: a.", want: "needs a paragraph"},
		"there is no comment":                   {want: "needs a paragraph"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			packages, err := readPackages(fstest.MapFS{
				"cmd/main.go":          {Data: []byte(test.comment + "\n" + code)},
				"internal/a/a.go":      {Data: []byte("// Imports: none.\npackage a")},
				"internal/a/a_test.go": {Data: []byte(code)},
				"internal/b/b.go":      {Data: []byte("// Imports: none.\npackage b")},
				"other/go.mod":         {},
				"other/main.go":        {Data: []byte(code)},
			})
			if err != nil {
				t.Fatal(err)
			}
			got := strings.Join(importProblems(packages), "\n")
			if test.want == "" && got != "" {
				t.Errorf("got %q, want no problem", got)
			}
			if !strings.Contains(got, test.want) {
				t.Errorf("got %q, want a problem that contains %q", got, test.want)
			}
		})
	}
}
