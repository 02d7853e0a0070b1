package architecture

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEngineDoesNoIO(t *testing.T) {
	forbidden := []string{"os", "os/exec", "net", "net/http", "log", "log/slog"}
	for _, pkg := range readModule(t) {
		if !isWithin(pkg.dir, "engine") {
			continue
		}
		for _, imported := range pkg.imports {
			if slices.Contains(forbidden, imported) || isWithin(imported, "k8s.io/client-go") {
				t.Errorf("%s imports %s, but the engine does no I/O: leave that to its callers", pkg.dir, imported)
			}
		}
	}
}

// A program that only reads or writes policies should not have to link what evaluates them.
func TestAPITypesBringInNoEvaluator(t *testing.T) {
	const apiTypes = modulePath + "/engine/api/v1alpha1"
	dependencies := dependenciesOf(t, apiTypes)
	for _, forbidden := range []string{"github.com/google/cel-go", "k8s.io/apiserver", "github.com/prometheus"} {
		i := slices.IndexFunc(dependencies, func(dependency string) bool { return isWithin(dependency, forbidden) })
		if i >= 0 {
			t.Errorf("%s must not depend on %s, but brings in %s", apiTypes, forbidden, dependencies[i])
		}
	}
}

// dependenciesOf returns every package that a package imports, directly or not.
func dependenciesOf(t *testing.T, importPath string) []string {
	t.Helper()
	// Reading the files that decide the answer makes `go test` discard its cached result when one of them changes.
	readModule(t)
	if _, err := os.ReadFile(filepath.Join(moduleRoot, "go.mod")); err != nil {
		t.Fatal(err)
	}

	var stderr strings.Builder
	cmd := exec.Command("go", "list", "-deps", importPath)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, &stderr)
	}
	return strings.Fields(string(stdout))
}
