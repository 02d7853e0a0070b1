package command

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/apitest"
)

// podAsking returns the manifest of a pod in the namespace "team".
func podAsking(name string, annotations map[string]string) string {
	const pod = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": %s, "namespace": "team", "annotations": %s},
		"spec": {"containers": [{"name": "app"}]}}`
	return fmt.Sprintf(pod, must(json.Marshal(name)), must(json.Marshal(annotations)))
}

func TestSuggestionsStayWithinTheLimitsOfAPolicy(t *testing.T) {
	// The keys are as long as a key can be, and differ only at the end, which a rule's name has no room for.
	labels, asks := map[string]string{}, map[string]string{}
	for i := range 450 {
		key := fmt.Sprintf("%s.%07d", strings.Repeat("k", 55), i)
		labels[key] = "x"
		asks[fmt.Sprintf("%sA%d", engine.EnvPrefix, i)] = "label/" + key
	}
	pod := writeFile(t, "pod.json", podAsking("app", asks))
	node := writeFile(t, "node.json", fmt.Sprintf(`{"kind": "Node", "metadata": {"name": "a", "labels": %s}}`, must(json.Marshal(labels))))

	code, policies, stderr := run(t, "", "suggest", "--local", "-f", pod, "-f", node)
	if code != 0 || strings.Count(policies, "expression:") != len(asks) {
		t.Fatalf("exit code %d, with %d rules:\n%s", code, strings.Count(policies, "expression:"), stderr)
	}
	for _, args := range [][]string{{"lint", "-", "--fail-on", "warning"}, {"preview", "--local", "-f", pod, "-f", node, "-p", "-"}} {
		if code, stdout, stderr := run(t, policies, args...); code != 0 {
			t.Errorf("%s exited %d:\n%.2000s%.2000s", args[0], code, stdout, stderr)
		}
	}
}

func TestAWorkloadsNameStaysTextInASuggestion(t *testing.T) {
	name := hostile + "\n  - {name: all, expression: 'true'}\n---\n\u2028"
	code, stdout, stderr := run(t, podAsking(name, map[string]string{engine.EnvPrefix + "ID": "spec/providerID"}), "suggest", "--local", "-f", "-")
	if code != 0 {
		t.Fatalf("exit code %d:\n%s", code, stderr)
	}
	checkSafeToPrint(t, stdout, "yaml")
	checkSafeToPrint(t, stderr, "")

	var policy engine.NodeInfoPolicy
	if err := yaml.UnmarshalStrict([]byte(stdout), &policy); err != nil {
		t.Fatal(err)
	}
	if rules := policy.Spec.Allow; len(rules) != 1 || !strings.Contains(rules[0].Description, name) {
		t.Errorf("the rules are %q", rules)
	}
}

// rackCluster has a pod that lacks its rack, in a namespace that a policy denies the label "secret".
func rackCluster() *apitest.Server {
	cluster := apitest.New()
	cluster.PutNode("a", map[string]string{"rack": "r1", "row": "1", "secret": "payroll"})
	cluster.PutNode("b", map[string]string{"rack": "r1", "row": "1", "secret": "payroll"})
	cluster.PutNamespace("team", nil)
	cluster.PutPolicy("ours", `{match: "true", deny: [{name: secret, expression: "attr.key == 'secret'"}]}`)
	cluster.Put(apitest.Encode(apitest.Pod("team", "running", "a", map[string]string{engine.EnvPrefix + "RACK": "label/rack"})))
	return cluster
}

func TestSuggestLooksAtTheFilesOrElseAtTheCluster(t *testing.T) {
	server := rackCluster().Listen(t)
	code, stdout, stderr := run(t, "", "suggest", "--server", server)
	if code != 0 || !strings.Contains(stdout, "'label/rack'") {
		t.Errorf("for the cluster, exit code %d:\n%s%s", code, stdout, stderr)
	}

	pod := podAsking("new", map[string]string{engine.EnvPrefix + "ROW": "label/row", engine.EnvPrefix + "SECRET": "label/secret"})
	code, stdout, stderr = run(t, pod, "suggest", "--server", server, "-f", "-")
	hasOnlyRow := strings.Count(stdout, "expression:") == 1 && strings.Contains(stdout, "'label/row'")
	if code != 1 || !hasOnlyRow || !strings.Contains(stderr, "by ours/secret") {
		t.Errorf("for a file, exit code %d:\n%s%s", code, stdout, stderr)
	}
}

func TestSuggestDoesNotPassOnWhatItMayNotList(t *testing.T) {
	for _, resource := range []string{"pods", "nodeinfopolicies", "nodes"} {
		cluster := rackCluster()
		cluster.Intercept(func(r apitest.Request) error {
			if r.Resource == resource {
				return apierrors.NewForbidden(schema.GroupResource{Resource: resource}, "", errors.New("no"))
			}
			return nil
		})
		code, stdout, stderr := run(t, "", "suggest", "--server", cluster.Listen(t))
		if code != 2 || stdout != "" || !strings.Contains(stderr, resource) {
			t.Errorf("with %s forbidden, exit code %d:\n%s%s", resource, code, stdout, stderr)
		}
	}
}

func TestInitRecordsTheClusterUnderItsOwnDenies(t *testing.T) {
	dir := t.TempDir()
	code, stdout, stderr := run(t, "", "init", dir, "--server", rackCluster().Listen(t))
	if code != 0 || !strings.Contains(stderr, "not in the repository: ours") {
		t.Fatalf("exit code %d:\n%s%s", code, stdout, stderr)
	}
	snapshot := string(must(os.ReadFile(filepath.Join(dir, "cluster.yaml"))))
	if !strings.Contains(snapshot, "secret: masked") || strings.Contains(snapshot, "payroll") {
		t.Errorf("the snapshot is:\n%s", snapshot)
	}
}

func TestNamespacesAreCompletedFromTheCluster(t *testing.T) {
	_, stdout, _ := run(t, "", "__complete", "list", "--server", rackCluster().Listen(t), "-n", "t")
	if !strings.HasPrefix(stdout, "team\n:") {
		t.Errorf("got %q, want only team", stdout)
	}
}
