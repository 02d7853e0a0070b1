package command

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"nodeinfo.dev/nodeinfo/internal/apitest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diff"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
)

const (
	rackTemplate = `{metadata: {annotations: {env.nodeinfo.dev/RACK: value/rack}}, spec: {containers: [{name: app, image: app}]}}`
	rackRule     = `{match: "true", values: [{name: rack, expression: "node.labels[?'rack']"}]}`
)

// operatedCluster has a node with a rack and one without, and the namespace "team".
type operatedCluster struct{ *apitest.Server }

func newOperatedCluster() operatedCluster {
	c := operatedCluster{apitest.New()}
	c.PutNode("racked", map[string]string{"rack": "r1"})
	c.PutNode("bare", nil)
	c.PutNamespace("team", nil)
	c.PutPolicy("rack", rackRule)
	return c
}

// put stores an object in "team". Its type and its owner are each written as APIVERSION KIND NAME, and the owner may be empty.
func (c operatedCluster) put(object, owner, rest string) {
	owners := ""
	if parts := strings.Fields(owner); len(parts) > 0 {
		owners = fmt.Sprintf("{apiVersion: %s, kind: %s, name: %s, controller: true}", parts[0], parts[1], parts[2])
	}
	parts := strings.Fields(object)
	c.Put(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: team, ownerReferences: [%s]}, %s}",
		parts[0], parts[1], parts[2], owners, rest))
}

// putPod stores a pod that asks for the rack, and has been answered.
func (c operatedCluster) putPod(name, owner, node string) {
	annotations := map[string]string{"env.nodeinfo.dev/RACK": "value/rack", "nodeinfo.dev/missing": "value/rack"}
	if node == "racked" {
		annotations = map[string]string{"env.nodeinfo.dev/RACK": "value/rack", "value.nodeinfo.dev/rack": "r1", "nodeinfo.dev/ready": "true"}
	}
	c.put("v1 Pod "+name, owner, "spec: "+apitest.Encode(apitest.Pod("team", name, node, annotations).Spec))
	c.Patch("pods", "team", name, `{"metadata": {"annotations": `+apitest.Encode(annotations)+`}}`)
}

// putRollout stores a custom resource with a template, an old and a current ReplicaSet, and two pods.
func (c operatedCluster) putRollout() {
	const rollout = "apps.example.com/v1 Rollout cart"
	c.put(rollout, "", "spec: {template: "+rackTemplate+"}")
	c.put("apps/v1 ReplicaSet cart-old", rollout, "spec: {replicas: 0, template: "+strings.ReplaceAll(rackTemplate, "value/rack", "value/old")+"}")
	c.put("apps/v1 ReplicaSet cart-new", rollout, "spec: {replicas: 2, template: "+rackTemplate+"}")
	c.putPod("cart-new-a", "apps/v1 ReplicaSet cart-new", "racked")
	c.putPod("cart-new-b", "apps/v1 ReplicaSet cart-new", "bare")
}

// putDatabase stores a custom resource that shows no request, and whose operator adds one to its pods.
func (c operatedCluster) putDatabase() {
	c.put("db.example.com/v1 Database orders", "", "spec: {size: 2}")
	c.put("db.example.com/v1 PodSet orders", "db.example.com/v1 Database orders", "spec: {}")
	c.putPod("orders-0", "db.example.com/v1 PodSet orders", "bare")
	c.putPod("orders-1", "db.example.com/v1 PodSet orders", "bare")
}

func (c operatedCluster) audit(t *testing.T) *auditReport {
	t.Helper()
	_, stdout, stderr := run(t, "", "audit", "-o", "json", "--server", c.Listen(t))
	var report auditReport
	if err := json.Unmarshal([]byte(stdout), &report); err != nil {
		t.Fatalf("%v\n%s", err, stderr)
	}
	return &report
}

func unmetObjects(report *auditReport) []string {
	var objects []string
	for _, finding := range findingsOf(report, "unmet-request") {
		objects = append(objects, strings.TrimSpace(finding.Object+" "+finding.Through))
	}
	return objects
}

func TestPodsAndTheirOwnersCountAsOneWorkload(t *testing.T) {
	c := newOperatedCluster()
	c.putRollout()
	c.putDatabase()
	c.put("apps.example.com/v1 Rollout idle", "", "spec: {replicas: 0, template: "+rackTemplate+"}")
	c.put("batch/v1 Job done", "", `spec: {template: `+rackTemplate+`}, status: {conditions: [{type: Complete, status: "True"}]}`)

	want := []string{"Database/orders Pod/orders-0", "Rollout/cart", "Rollout/idle"}
	if diff := cmp.Diff(want, unmetObjects(c.audit(t))); diff != "" {
		t.Error(diff)
	}

	nothing := writeFile(t, "p.yaml", `{apiVersion: nodeinfo.dev/v1alpha1, kind: NodeInfoPolicy, metadata: {name: p},
  spec: {match: "true", allow: [{name: none, expression: "false"}]}}`)
	_, stdout, _ := run(t, "", "diff", "-p", nothing, "-o", "json", "--server", c.Listen(t))
	var report struct{ Held []diff.Held }
	if err := json.Unmarshal([]byte(stdout), &report); err != nil {
		t.Fatal(err)
	}
	if len(report.Held) != 2 || report.Held[0].Workload != "Rollout/cart" || report.Held[1].Workload != "Rollout/idle" {
		t.Errorf("newly held: %+v", report.Held)
	}
}

func TestPreviewTakesAnyTypeThatTheClusterServes(t *testing.T) {
	c := newOperatedCluster()
	c.putRollout()
	c.putDatabase()
	c.put("other.example.com/v1 Database second", "", "spec: {}")
	c.put("apps.example.com/v1 StatefulSet db", "", "spec: {template: "+rackTemplate+"}")
	server := c.Listen(t)

	for target, want := range map[string]struct {
		code int
		text string
	}{
		"rollout/cart":                      {1, "Rollout/cart in namespace team: HELD on 1 of 2"},
		"rol/cart":                          {1, "Rollout/cart in namespace team: HELD on 1 of 2"},
		"rollouts.v1.apps.example.com/cart": {1, "Rollout/cart in namespace team: HELD on 1 of 2"},
		"statefulsets.apps.example.com/db":  {1, "StatefulSet/db in namespace team (apps.example.com): HELD"},
		"database.db.example.com/orders":    {1, "Pod/orders-0 in namespace team: HELD"},
		"database/orders":                   {2, "write databases.db.example.com or databases.other.example.com"},
		"database.other.example.com/second": {2, "that has a pod template or a request"},
		"rollout/basket":                    {2, "there is no rollout/basket in namespace team"},
		"deploymnet/cart":                   {2, `did you mean "deployment"?`},
		"node/bare":                         {2, "nodes are in no namespace"},
	} {
		code, stdout, stderr := run(t, "", "preview", target, "-n", "team", "--server", server)
		if got := strings.Join(strings.Fields(stdout+stderr), " "); code != want.code || !strings.Contains(got, want.text) {
			t.Errorf("%s: exit code %d, want %d and %q:\n%s", target, code, want.code, want.text, got)
		}
	}
}

func TestAnAuditChecksTheWorkloadsOfFilesAndOfTheClusterTogether(t *testing.T) {
	c := newOperatedCluster()
	c.put("apps.example.com/v1 Rollout cart", "", "spec: {template: "+rackTemplate+"}")
	file := "{apiVersion: apps.example.com/v1, kind: Rollout, metadata: {name: basket, namespace: team}, spec: {template: " + rackTemplate + "}}"
	_, stdout, _ := run(t, file, "audit", "-f", "-", "--server", c.Listen(t))
	for _, name := range []string{"Rollout/basket", "Rollout/cart"} {
		if !strings.Contains(stdout, name+" is held") {
			t.Errorf("%s is not reported:\n%s", name, stdout)
		}
	}
}

func TestPreviewFindsAClustersWorkloadThatTheFilesLack(t *testing.T) {
	c := newOperatedCluster()
	c.putDatabase()
	file := "{apiVersion: apps.example.com/v1, kind: Rollout, metadata: {name: basket, namespace: team}, spec: {template: " + rackTemplate + "}}"
	code, stdout, stderr := run(t, file, "preview", "database/orders", "-n", "team", "-f", "-", "--server", c.Listen(t))
	if code != 1 || !strings.Contains(stdout, "Pod/orders-0") {
		t.Errorf("exit code %d:\n%s%s", code, stdout, stderr)
	}
}

func TestAFileTakesThePlaceOfOnlyTheCustomResourceOfItsOwnGroup(t *testing.T) {
	c := newOperatedCluster()
	c.put("apps.example.com/v1 Rollout cart", "", "spec: {template: "+rackTemplate+"}")
	for group, wantCode := range map[string]int{"apps.example.com": 0, "other.example.com": 1} {
		mended := "{apiVersion: " + group + "/v1, kind: Rollout, metadata: {name: cart, namespace: team}, spec: {}}"
		if code, stdout, _ := run(t, mended, "audit", "-f", "-", "--server", c.Listen(t)); code != wantCode {
			t.Errorf("with a file of %s, exit code %d:\n%s", group, code, stdout)
		}
	}
}

func TestAnAuditReadsOnePageOfEachKindAndSaysWhichItDidNotList(t *testing.T) {
	c := newOperatedCluster()
	for i := range 200 {
		c.put(fmt.Sprintf("g%d.example.com/v1 Gadget%d one", i%20, i), "", "spec: {}")
	}
	for i := range 700 {
		c.put(fmt.Sprintf("scans.example.com/v1 Report r%03d", i), "", "spec: {passed: true}")
	}
	for i := range 150 {
		c.put(fmt.Sprintf("games.example.com/v1 Server s%03d", i), "", "spec: {template: {spec: {containers: [{name: app}]}}}")
	}
	c.put("games.example.com/v1 Server zz", "", "spec: {template: "+rackTemplate+"}")
	c.put("games.example.com/v1 Oddment odd", "", "spec: {template: "+strings.Replace(rackTemplate, "image: app", "env: 3", 1)+"}")
	c.put("vault.example.com/v1 Safe hidden", "", "spec: {}")
	c.put("flaky.example.com/v1 Hook broken", "", "spec: {}")
	c.put("silent.example.com/v1 Thing unseen", "", "spec: {}")
	c.Put("{apiVersion: infra.example.com/v1, kind: Pool, metadata: {name: global}}")
	c.Intercept(func(r apitest.Request) error {
		switch {
		case r.Resource == "safes":
			return apierrors.NewForbidden(schema.GroupResource{Resource: r.Resource}, "", errors.New("no"))
		case r.Resource == "hooks", r.Verb == "discover" && r.Name == "silent.example.com/v1":
			return apierrors.NewServiceUnavailable("down")
		}
		return nil
	})

	report := c.audit(t)
	if diff := cmp.Diff([]string{"Server/zz"}, unmetObjects(report)); diff != "" {
		t.Error(diff)
	}
	if found := findingsOf(report, "unchecked-workload"); len(found) != 1 || found[0].Object != "Oddment/odd" {
		t.Errorf("unchecked: %+v", found)
	}
	want := []inventory.Unlisted{
		{Kinds: []string{"silent.example.com/v1", "hooks.flaky.example.com"}, Reason: "the cluster did not answer"},
		{Kinds: []string{"pools.infra.example.com"}, Reason: "they are in no namespace"},
		{Kinds: []string{"reports.scans.example.com"}, Reason: "they have many objects, and the first 100 show no sign of making pods"},
		{Kinds: []string{"safes.vault.example.com"}, Reason: "you may not list them"},
	}
	if diff := cmp.Diff(want, report.Unlisted); diff != "" {
		t.Error(diff)
	}
	if skipped := fmt.Sprint(report.Skipped); !strings.Contains(skipped, "safes.vault.example.com were not listed") {
		t.Errorf("skipped: %s", skipped)
	}
	for _, resource := range []string{"gadget7s", "reports"} {
		if lists := c.Count(resource, "list"); lists != 1 {
			t.Errorf("%s were listed %d times", resource, lists)
		}
	}
}

func TestAClustersRuntimeClassChoosesNodesIfItMayBeRead(t *testing.T) {
	c := newOperatedCluster()
	c.Put("{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: sandbox}, handler: x, scheduling: {nodeSelector: {rack: r1}}}")
	c.put("apps/v1 Deployment web", "", "spec: {template: "+strings.Replace(rackTemplate, "spec: {", "spec: {runtimeClassName: sandbox, ", 1)+"}")
	args := []string{"preview", "deploy/web", "-n", "team", "--server", c.Listen(t)}
	if code, stdout, _ := run(t, "", args...); code != 0 || !strings.Contains(stdout, "starts on 1 node") {
		t.Errorf("exit code %d:\n%s", code, stdout)
	}

	c.Intercept(func(r apitest.Request) error {
		if r.Resource == "runtimeclasses" {
			return apierrors.NewForbidden(schema.GroupResource{Resource: r.Resource}, "", errors.New("no"))
		}
		return nil
	})
	if code, stdout, _ := run(t, "", args...); code != 1 || !strings.Contains(stdout, "RuntimeClass sandbox is not known") {
		t.Errorf("exit code %d:\n%s", code, stdout)
	}
}
