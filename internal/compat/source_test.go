//go:build compat

package compat

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	modulePath = "nodeinfo.dev/nodeinfo"
	enginePath = modulePath + "/engine"

	// consumerPath is the module path that the release's source is given, so that it can depend on today's module.
	consumerPath = "nodeinfo.test/released"
)

func TestReleasedSourceBuildsAgainstTodaysEngine(t *testing.T) {
	consumer := writeConsumer(t)
	goCommand := func(args ...string) string {
		cmd := exec.Command("go", args...)
		cmd.Dir = consumer
		cmd.Env = append(os.Environ(), "GOWORK="+filepath.Join(consumer, "go.work"))
		return string(output(t, cmd, 0))
	}
	goCommand("work", "init", ".", root)

	for _, program := range []string{"./kubectl-nodeinfo", "./controller"} {
		folders := goCommand("list", "-deps", "-f", "{{.Dir}}", program)
		if !strings.Contains(folders, filepath.Join(root, "engine")+"\n") {
			t.Fatalf("%s does not import today's engine. It imports:\n%s", program, folders)
		}
	}
	goCommand("build", "-o", t.TempDir(), "./kubectl-nodeinfo", "./controller")

	// This compiles the tests without linking them. Vet would take minutes longer, to analyze every dependency.
	goCommand("list", "-export", "-test", "-tags", "e2e", "./...")

	examples := goCommand("test", "-v", "-vet=off", "./engine")
	if !strings.Contains(examples, "--- PASS: Example") {
		t.Errorf("the released engine's example did not run:\n%s", examples)
	}
}

// writeConsumer turns the release into a module that uses today's engine, as another project would, and returns its
// folder. It keeps its own dependencies and internal packages, which today's code is free to change or drop.
func writeConsumer(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for _, folder := range []string{"controller", "internal", "kubectl-nodeinfo", "policies"} {
		check(t, os.CopyFS(filepath.Join(dir, folder), os.DirFS(filepath.Join(release, folder))))
	}
	// The example is the only test of the released engine that uses just its exported names.
	check(t, os.Mkdir(filepath.Join(dir, "engine"), 0o755))
	for _, file := range []string{"go.mod", "go.sum", "engine/example_test.go"} {
		data, err := os.ReadFile(filepath.Join(release, file))
		check(t, err)
		check(t, os.WriteFile(filepath.Join(dir, file), data, 0o644))
	}
	check(t, filepath.WalkDir(dir, renameModule))
	return dir
}

// renamer changes the module's path everywhere but in imports of the engine. The first pair that matches is used.
var renamer = strings.NewReplacer(
	`"`+enginePath+`"`, `"`+enginePath+`"`,
	`"`+modulePath+"/", `"`+consumerPath+"/",
	"module "+modulePath, "module "+consumerPath,
)

// renameModule is an [fs.WalkDirFunc] that applies renamer to go.mod and to Go source.
func renameModule(path string, entry fs.DirEntry, err error) error {
	if err != nil {
		return err
	}
	if entry.Name() != "go.mod" && filepath.Ext(path) != ".go" {
		return nil
	}
	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(renamer.Replace(string(source))), 0o644)
}
