//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/checkout"
)

// TestDeployingAsTheDocsSay runs the scripts of docs/tasks/pull-requests.md. They prune every policy, so it runs alone.
func TestDeployingAsTheDocsSay(t *testing.T) {
	team := newTeamWithoutPolicy(t)
	team.setRack(cluster.Node, "r1")
	repository := newRepository(t)
	repository.write("cluster.yaml", plugin(t, 0, "", "snapshot").Stdout)

	policy := func(name string, spec engine.PolicySpec) string {
		return strings.Replace(team.manifestOf(spec), "name: "+team.name, "name: "+name, 1)
	}
	denyOnly := team.denying()
	denyOnly.Values = nil

	repository.write("policies/teams/racks.yaml", policy("racks", team.policy()))
	repository.approve()
	repository.deploy(0, "racks")
	team.create(team.asking("app", nil))
	team.await("app", havingRack("r1"))

	// A deny in a subfolder takes effect, and deleting its file takes it back.
	repository.write("policies/security/deep/deny.yaml", policy("deny", denyOnly))
	repository.deploy(0, "deny", "racks")
	team.await("app", lackingRack)
	repository.remove("policies/security")
	repository.deploy(0, "racks")
	team.await("app", havingRack("r1"))

	// A projection comes and goes with its file.
	repository.write("policies/projection.yaml", team.projectionManifest(team.projection()))
	repository.deploy(0, "racks")
	team.awaitProjected("app", "r1")
	repository.remove("policies/projection.yaml")
	repository.deploy(0, "racks")
	team.awaitProjected("app", "")

	// What is deployed with no approval shows nothing more, and a baseline that was edited in the cluster is put back.
	redefined := team.policy()
	redefined.Values[0].Expression = "'unapproved'"
	repository.write("policies/teams/racks.yaml", policy("racks", redefined))
	kubectl(t, "", "patch", "nodeinfobaseline", "baseline", "--type=merge", "-p", `{"digest": null, "policies": []}`)
	check(t, contains(repository.deploy(0, "racks").Stderr, "the baseline withholds"))
	wantFromAdmission(t, team.place(team.asking("new", nil), cluster.Node), havingRack("r1"))

	// One file that the cluster refuses keeps all the others out.
	repository.write("policies/deny.yaml", policy("deny", denyOnly))
	repository.write("policies/z.yaml", policy("broken", engine.PolicySpec{Match: "ns.nme == 'a'"}))
	repository.deploy(1, "racks")
	repository.write("policies/z.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: bystander}}")
	check(t, contains(repository.deploy(1, "racks").Stderr, "forbidden"))
	repository.remove("policies/z.yaml")

	// Deleting the file of the policy that gives a value revokes the value.
	repository.write("policies/deny.yaml", policy("other", engine.PolicySpec{Match: "false", Deny: denyOnly.Deny}))
	repository.remove("policies/teams")
	repository.deploy(0, "other")
	team.await("app", lackingRack)

	// Pruning misses a policy that was not applied. The last step has to find it, though it matches no namespace yet.
	byHand := team.policy()
	byHand.Match = "ns.name.startsWith('pr-')"
	kubectl(t, policy("by-hand", byHand), "create", "-f", "-")
	check(t, contains(repository.deploy(1, "by-hand", "other").Stdout, string(rack)))
	kubectl(t, "", "delete", "nodeinfopolicy", "by-hand")

	// Applying keeps a list of rules that the file does not have, until the policy is replaced.
	repository.write("policies/open.yaml", policy("open", byHand))
	repository.deploy(0, "open", "other")
	const allowAll = `{"spec": {"allow": [{"name": "all", "expression": "true"}]}}`
	kubectl(t, "", "patch", "nodeinfopolicy", "open", "--type=merge", "-p", allowAll)
	check(t, contains(repository.deploy(1, "open", "other").Stdout, "open/all"))
	kubectl(t, "", "replace", "-f", filepath.Join(repository.dir, "policies/open.yaml"))
	repository.deploy(0, "open", "other")
}

// repository is a folder that is deployed with the docs' script, by a user who has the docs' role.
type repository struct {
	t           *testing.T
	dir, script string
}

func newRepository(t *testing.T) *repository {
	t.Helper()
	page := string(must(os.ReadFile(checkout.Path("docs/tasks/pull-requests.md")))(t))
	section := regexp.MustCompile(`(?s)\n## \d+\. Deploy\n.*`).FindString(page)
	scripts := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1)
	if len(scripts) < 2 {
		t.Fatalf("found %d scripts, want one that deploys and one that makes the role", len(scripts))
	}
	r := &repository{t: t, dir: t.TempDir(), script: scripts[0][1]}

	kubectl(t, "", "delete", "nodeinfopolicies", "--all")
	must(cluster.Run("", "sh", "-ec", scripts[1][1]))(t)
	t.Cleanup(func() {
		deleteAllRules(t)
		kubectl(t, "", "delete", "clusterrole,clusterrolebinding", "nodeinfo-deployer")
	})
	eventually(t, func() error {
		_, err := cluster.Run("", "kubectl", "get", "nodeinfopolicies", "--as=deployer")
		return err
	})

	kubeconfig := must(clientcmd.LoadFromFile(os.Getenv("KUBECONFIG")))(t)
	for _, user := range kubeconfig.AuthInfos {
		user.Impersonate = "deployer"
	}
	check(t, clientcmd.ResolveLocalPaths(kubeconfig))
	check(t, clientcmd.WriteToFile(*kubeconfig, filepath.Join(r.dir, "kubeconfig")))
	return r
}

func (r *repository) write(path, content string) {
	r.t.Helper()
	path = filepath.Join(r.dir, path)
	check(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(r.t, os.WriteFile(path, []byte(content), 0o600))
}

func (r *repository) remove(path string) {
	r.t.Helper()
	check(r.t, os.RemoveAll(filepath.Join(r.dir, path)))
}

func (r *repository) approve() {
	r.t.Helper()
	must(cluster.Run("", "env", "-C", r.dir, "kubectl", "nodeinfo", "audit", "--local", "-f", "cluster.yaml", "-p", "policies",
		"--baseline", "baseline.yaml", "--update-baseline"))(r.t)
}

// deploy runs the script, and checks its exit code and the policies that the cluster then has.
func (r *repository) deploy(wantCode int, wantPolicies ...string) cluster.Output {
	r.t.Helper()
	out, _ := cluster.Run("", "env", "-C", r.dir, "KUBECONFIG=kubeconfig", "TMPDIR="+r.dir, "sh", "-c", r.script)
	if out.Code != wantCode {
		r.t.Fatalf("the script exited %d, want %d:\n%s%s", out.Code, wantCode, out.Stdout, out.Stderr)
	}
	equal(r.t, wantPolicies, storedPolicies(r.t))
	return out
}
