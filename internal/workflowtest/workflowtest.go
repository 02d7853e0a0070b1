// Package workflowtest runs a policy repository's GitHub Actions workflow in a test.
//
// It runs the workflow's scripts, as a runner would. It leaves out the steps that
// use an action, and those with a condition, which build the plugin from source.
//
// Imports: none.
package workflowtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// Workflow is the part of a workflow that tests read.
type Workflow struct {
	Permissions map[string]string
	Env         map[string]string
	Jobs        map[string]struct{ Steps []struct{ If, Run string } }
}

// Repository is a Git repository that has the workflow.
type Repository struct {
	// Workflow may be changed, to give it other settings.
	Workflow Workflow

	t   *testing.T
	dir string
}

// Open reads a folder's workflow, and makes the folder the first commit of a Git repository.
func Open(t *testing.T, dir string) *Repository {
	t.Helper()
	r := &Repository{t: t, dir: dir}
	text, err := os.ReadFile(filepath.Join(dir, ".github/workflows/nodeinfo.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal(text, &r.Workflow); err != nil {
		t.Fatal(err)
	}
	r.Commit("git init --quiet")
	return r
}

// Commit runs a script in the repository, and commits what it has changed.
func (r *Repository) Commit(script string) {
	r.t.Helper()
	const commit = "git add . && git -c user.name=a -c user.email=a@example.com commit --quiet --allow-empty -m change"
	if output, err := r.run(script+"\n"+commit, "PATH="+os.Getenv("PATH"), "HOME="+r.t.TempDir()); err != nil {
		r.t.Fatalf("%v\n%s", err, output)
	}
}

// Check runs the workflow on the last commit, as a pull request against the one before, until a step fails.
// The steps have no kubeconfig.
func (r *Repository) Check() (output string, err error) {
	temp := r.t.TempDir()
	pathFile := filepath.Join(temp, "path")
	env := []string{"HOME=" + temp, "RUNNER_TEMP=" + temp, "GITHUB_PATH=" + pathFile, "GITHUB_STEP_SUMMARY=" + filepath.Join(temp, "summary")}
	for name, value := range r.Workflow.Env {
		env = append(env, name+"="+value)
	}

	steps := r.Workflow.Jobs["policies"].Steps
	if len(steps) == 0 {
		r.t.Fatal("the workflow has no job named policies")
	}
	for _, step := range steps {
		if step.Run == "" || step.If != "" {
			continue
		}
		// The file exists only once a step has added a folder to the PATH.
		added, _ := os.ReadFile(pathFile)
		path := strings.ReplaceAll(string(added), "\n", ":") + os.Getenv("PATH")
		printed, err := r.run(step.Run, append(env, "PATH="+path)...)
		output += printed
		if err != nil {
			return output, err
		}
	}
	return output, nil
}

func (r *Repository) run(script string, env ...string) (string, error) {
	shell := exec.CommandContext(r.t.Context(), "bash", "-e", "-c", script)
	shell.Dir = r.dir
	shell.Env = env
	printed, err := shell.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w", script, err)
	}
	return string(printed), err
}
