package main

import (
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// The old API is all in one package. The new one has the same names, with the types one and two imports away.
const (
	oldAPI = `package api
type Kind string
type Rule struct{ Name string; Kind Kind }
func (Rule) Matches(string) bool { return false }
func Parse(string) Rule { return Rule{} }`

	newAPI = `package api
import "example.test/m/rules"
type Kind = rules.Kind
type Rule = rules.Rule
func Parse(string) Rule { return Rule{} }`

	newRules = `package rules
import "example.test/m/kinds"
type Kind = kinds.Kind
type Rule struct{ Name string; Kind Kind }
func (Rule) Matches(string) bool { return false }`

	newKinds = `package kinds
type Kind string`
)

func TestCompareSeesThroughAliases(t *testing.T) {
	tests := map[string]struct {
		// The new API is edited by replacing from with to.
		from, to string
		want     []string
	}{
		"a move changes nothing": {},
		"a field is added": {
			from: "Name string;", to: "Name, Note string;",
			want: []string{"compatible: Rule.Note: added"},
		},
		"a field is removed": {
			from: "Name string;", to: "",
			want: []string{"incompatible: Rule.Name: removed"},
		},
		"a method's signature changes": {
			from: "Matches(string)", to: "Matches(int)",
			want: []string{"incompatible: Rule.Matches: changed from func(string) bool to func(int) bool"},
		},
		"a type changes two imports away": {
			from: "type Kind string", to: "type Kind int",
			want: []string{"incompatible: Kind: changed from string to int"},
		},
		"a field gets another type of the same name": {
			from: "type Kind = rules.Kind", to: "type Kind rules.Kind",
			want: []string{"incompatible: Rule.Kind: changed from Kind to Kind"},
		},
	}
	oldDir := writeModule(t, map[string]string{"api": oldAPI})
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			edit := strings.NewReplacer(test.from, test.to).Replace
			newDir := writeModule(t, map[string]string{"api": edit(newAPI), "rules": edit(newRules), "kinds": edit(newKinds)})
			changes, err := compare(oldDir, newDir, "./api")
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, change := range changes {
				verdict := "incompatible: "
				if change.Compatible {
					verdict = "compatible: "
				}
				got = append(got, verdict+change.Message)
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestCompareRefusesAPackageThatDoesNotCompile(t *testing.T) {
	oldDir := writeModule(t, map[string]string{"api": oldAPI})
	newDir := writeModule(t, map[string]string{"api": oldAPI + "\nvar broken Missing"})
	_, err := compare(oldDir, newDir, "./api")
	if err == nil || !strings.Contains(err.Error(), "undefined: Missing") {
		t.Errorf("got the error %v, want the compiler's", err)
	}
}

// writeModule takes each package's source by its name, and returns the module's folder.
func writeModule(t *testing.T, sources map[string]string) string {
	t.Helper()
	files := fstest.MapFS{"go.mod": {Data: []byte("module example.test/m\n\ngo 1.26.0\n")}}
	for name, source := range sources {
		files[name+"/"+name+".go"] = &fstest.MapFile{Data: []byte(source)}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}
