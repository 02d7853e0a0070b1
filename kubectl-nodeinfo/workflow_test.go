package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

const (
	exampleFolder = "../examples/github-actions"
	workflowFile  = exampleFolder + "/.github/workflows/nodeinfo.yaml"
)

// workflow is the part of the example's workflow that these tests read.
type workflow struct {
	Permissions map[string]string
	Env         map[string]string
	Jobs        map[string]struct{ Steps []struct{ Name, Run string } }
}

func readWorkflow(t *testing.T) (parsed workflow, text string) {
	t.Helper()
	data, err := os.ReadFile(workflowFile)
	if err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal(data, &parsed); err != nil {
		t.Fatal(err)
	}
	return parsed, string(data)
}

// A pull request from a fork gets no variables, no secrets, and a token that can only read.
func TestTheExampleWorkflowNeedsNothingThatAForkLacks(t *testing.T) {
	parsed, text := readWorkflow(t)
	for _, use := range regexp.MustCompile(`\b(vars|secrets)\.\w+( \|\| github\.token)?`).FindAllString(text, -1) {
		if !strings.HasSuffix(use, "github.token") {
			t.Errorf("%s is empty for a fork", use)
		}
	}
	for scope, right := range parsed.Permissions {
		if right != "read" {
			t.Errorf("a fork cannot have %s: %s", scope, right)
		}
	}
}

func TestTheExampleWorkflowJudgesAPullRequest(t *testing.T) {
	const widen = `sed -i.old "s/== 'search'/in ['search', 'analytics']/" policy.yaml`
	for name, test := range map[string]struct{ repository, change, wantFailure string }{
		"a change that exposes nothing passes": {repository: "a/b", change: "echo '# A comment' >> policy.yaml"},
		"a new exposure fails":                 {repository: "a/b", change: widen, wantFailure: "title=new-exposure"},
		"a setting that is left empty fails":   {change: "true", wantFailure: "::error::Set NODEINFO_REPOSITORY"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			parsed, _ := readWorkflow(t)
			parsed.Env["NODEINFO_REPOSITORY"] = test.repository
			parsed.Env["NODEINFO_REF"] = "main"
			output, err := runWorkflow(t, parsed, test.change)
			if (err != nil) != (test.wantFailure != "") || !strings.Contains(output, test.wantFailure) {
				t.Errorf("got error %v, want the failure %q:\n%s", err, test.wantFailure, output)
			}
		})
	}
}

// runWorkflow commits a copy of the example, and then a change to it. It runs the workflow's scripts
// there until one fails. It leaves out the build, since TestMain has put the plugin on the PATH.
func runWorkflow(t *testing.T, parsed workflow, change string) (output string, err error) {
	t.Helper()
	repository, temp := t.TempDir(), t.TempDir()
	if err := os.CopyFS(repository, os.DirFS(exampleFolder)); err != nil {
		t.Fatal(err)
	}
	env := []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + temp, "RUNNER_TEMP=" + temp, "GITHUB_STEP_SUMMARY=" + filepath.Join(temp, "summary"),
	}
	for name, value := range parsed.Env {
		env = append(env, name+"="+value)
	}

	const commit = "git add . && git -c user.name=a -c user.email=a@example.com commit --quiet --allow-empty -m change"
	scripts := []string{"git init --quiet", commit, change, commit}
	for _, step := range parsed.Jobs["policies"].Steps {
		if step.Run != "" && step.Name != "Build the plugin" {
			scripts = append(scripts, step.Run)
		}
	}
	for _, script := range scripts {
		shell := exec.CommandContext(t.Context(), "bash", "-e", "-c", script)
		shell.Dir = repository
		shell.Env = env
		printed, err := shell.CombinedOutput()
		output += string(printed)
		if err != nil {
			return output, fmt.Errorf("%s: %w", script, err)
		}
	}
	return output, nil
}
