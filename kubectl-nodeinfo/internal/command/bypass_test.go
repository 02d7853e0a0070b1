package command

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"nodeinfo.dev/nodeinfo/internal/apitest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/audit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
)

// teamCluster has a namespace whose labels a policy reads.
const teamCluster = `---
{apiVersion: v1, kind: Node, metadata: {name: node}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: team}}
---
{apiVersion: nodeinfo.dev/v1alpha1, kind: NodeInfoPolicy, metadata: {name: p},
  spec: {match: "'a' in ns.labels", allow: [{name: all, expression: "true"}]}}
`

// bindingIn binds a ClusterRole to the account "app" of namespace "team", in one namespace or, if that is empty, in all.
func bindingIn(namespace, role string) string {
	kind := "RoleBinding"
	if namespace == "" {
		kind = "ClusterRoleBinding"
	}
	return fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: b, namespace: %q},
  roleRef: {kind: ClusterRole, name: %q}, subjects: [{kind: ServiceAccount, name: app, namespace: team}]}`, kind, namespace, role)
}

// roleWith returns the ClusterRole "r". Its rule is written as "VERB GROUP RESOURCE [NAME]", with "core" for the core group.
func roleWith(rule string) string {
	words := strings.Fields(rule)
	group := strings.TrimPrefix(words[1], "core")
	return fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r},
  rules: [{verbs: [%q], apiGroups: [%q], resources: [%q], resourceNames: %q}]}`, words[0], group, words[2], words[3:])
}

// auditReport is the part of an audit's JSON that these tests read.
type auditReport struct {
	Unlisted []inventory.Unlisted
	Findings []auditFinding
	Skipped  []audit.Skip
}

type auditFinding struct{ Check, Object, Through, Message string }

// auditOf audits teamCluster with more objects.
func auditOf(t *testing.T, objects []string, args ...string) *auditReport {
	t.Helper()
	stdin := strings.Join(append([]string{teamCluster}, objects...), "\n---\n")
	code, stdout, stderr := run(t, stdin, append([]string{"audit", "-f", "-", "-o", "json"}, args...)...)
	var report auditReport
	if err := json.Unmarshal([]byte(stdout), &report); err != nil {
		t.Fatalf("exit code %d: %v\n%s", code, err, stderr)
	}
	return &report
}

func findingsOf(report *auditReport, check string) []auditFinding {
	return slices.DeleteFunc(slices.Clone(report.Findings), func(f auditFinding) bool { return f.Check != check })
}

// routesIn returns what the report's rbac-bypass findings say can be read.
func routesIn(report *auditReport) string {
	var routes []string
	for _, finding := range findingsOf(report, "rbac-bypass") {
		_, rest, _ := strings.Cut(finding.Message, " can read ")
		route, _, _ := strings.Cut(rest, ", through ")
		routes = append(routes, route)
	}
	return strings.Join(routes, "; ")
}

func TestEachRouteAroundThePoliciesIsFound(t *testing.T) {
	const (
		mutating   = "get admissionregistration.k8s.io mutatingwebhookconfigurations "
		validating = "get admissionregistration.k8s.io validatingwebhookconfigurations "
		webhooks   = "the webhook configurations"
		secret     = "the controller's Secret"
	)
	for _, test := range []struct{ rule, boundIn, want string }{
		{rule: "deletecollection core nodes", want: "nodes"},
		{rule: "patch core nodes/status", want: "nodes/status"},
		{rule: "get core nodes/pods", want: "nodes/pods"},
		{rule: "get core */configz", want: "nodes/configz"},
		{rule: "get core nodes/log", want: "nodes/log"},
		{rule: "watch storage.k8s.io csinodes", want: "csinodes"},
		{rule: "list metrics.k8s.io *", want: "nodes.metrics.k8s.io"},
		{rule: "get * nodes", want: "nodes, nodes.metrics.k8s.io"},
		{rule: "list cilium.io ciliumnodes", want: "ciliumnodes"},
		{rule: "list karpenter.sh nodeclaims", want: "nodeclaims"},
		{rule: "delete core nodes", want: "nodes"},
		{rule: "patch karpenter.sh nodeclaims/status", want: "nodeclaims/status"},
		{rule: "get cilium.io */status", want: "ciliumnodes/status"},
		{rule: "update storage.k8s.io csinodes/status", want: "csinodes/status"},
		{rule: "watch resource.k8s.io resourceslices", want: "resourceslices"},
		{rule: "list nfd.k8s-sigs.io nodefeatures", want: "nodefeatures"},
		{rule: "watch nfd.k8s-sigs.io *", boundIn: "hardware", want: "nodefeatures"},
		{rule: "get * nodefeatures", boundIn: "team", want: "nodefeatures"},
		{rule: "* * *", boundIn: "node-feature-discovery", want: "nodefeatures"},
		{rule: "impersonate-on:user-info:get nfd.k8s-sigs.io nodefeatures", boundIn: "hardware", want: "nodefeatures by impersonation"},
		{rule: "impersonate-on:associated-node:get core nodes", want: "nodes by impersonation"},
		{rule: "impersonate-on:arbitrary-node:patch core nodes/status", want: "nodes/status by impersonation"},
		{rule: "impersonate-on:user-info:list resource.k8s.io *", want: "resourceslices by impersonation"},
		{rule: "impersonate-on:serviceaccount:get core secrets", boundIn: "nodeinfo-system", want: secret + " by impersonation"},
		{rule: "impersonate core users", want: "about nodes as the user system:kube-controller-manager"},
		{rule: "impersonate core groups system:nodes", want: "about nodes as the group system:nodes"},
		{rule: "impersonate core serviceaccounts", boundIn: "kube-system", want: "about nodes as a service account of kube-system"},
		{rule: "list * *", want: "nodes and every other resource"},
		{rule: mutating, want: webhooks},
		{rule: mutating + "zzzzzz-nodeinfo", want: webhooks},
		{rule: validating + "nodeinfo", want: webhooks},
		{rule: "list core secrets", want: secret},
		{rule: "get core secrets nodeinfo", boundIn: "nodeinfo-system", want: secret},
		{rule: "* * *", boundIn: "nodeinfo-system", want: secret},

		{rule: "* * *", boundIn: "team"},
		{rule: "list nfd.k8s-sigs.io nodefeaturerules", boundIn: "hardware"},
		{rule: "list karpenter.sh nodeclaims", boundIn: "hardware"},
		{rule: "get core secrets other"},
		{rule: "create core secrets"},
		{rule: validating + "other"},
		{rule: "list metrics.k8s.io pods"},
		{rule: "list storage.k8s.io csidrivers"},
		{rule: "get core nodes/healthz"},
		{rule: "list resource.k8s.io deviceclasses"},
		{rule: "update karpenter.sh nodeclaims/finalizers"},
		{rule: "impersonate-on:associated-node:list core pods"},
		{rule: "impersonate-on:associated-node:* core nodes"},
		{rule: "impersonate-on:associated-node:get core nodes", boundIn: "team"},
		{rule: "impersonate:associated-node authentication.k8s.io nodes"},
		{rule: "impersonate core users alice"},
		{rule: "impersonate core users", boundIn: "kube-system"},
	} {
		report := auditOf(t, []string{roleWith(test.rule), bindingIn(test.boundIn, "r")}, "--local")
		if got := routesIn(report); got != test.want {
			t.Errorf("%q, bound in %q, opens %q, want %q", test.rule, test.boundIn, got, test.want)
		}
	}
}

func TestImpersonatingAReaderIsABypass(t *testing.T) {
	for _, test := range []struct{ reader, rule, boundIn, want string }{
		{reader: "{kind: User, name: alice}", rule: "users alice", want: "the user alice"},
		{reader: "{kind: Group, name: ops}", rule: "groups ops", want: "the group ops"},
		{reader: "{kind: ServiceAccount, name: agent, namespace: tools}", rule: "serviceaccounts", boundIn: "tools", want: "a service account of tools"},
		{reader: "{kind: Group, name: 'system:serviceaccounts:tools'}", rule: "serviceaccounts any", want: "a service account of tools"},

		{reader: "{kind: User, name: alice}", rule: "users bob"},
		{reader: "{kind: ServiceAccount, name: agent, namespace: tools}", rule: "serviceaccounts other", boundIn: "tools"},
		{reader: "{kind: ServiceAccount, name: agent, namespace: tools}", rule: "serviceaccounts", boundIn: "shop"},
		{reader: "{kind: ServiceAccount, name: agent, namespace: team}", rule: "serviceaccounts", boundIn: "team"},
	} {
		reader := `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: reader},
  roleRef: {kind: ClusterRole, name: "system:heapster"}, subjects: [` + test.reader + `]}`
		report := auditOf(t, []string{reader, roleWith("impersonate core " + test.rule), bindingIn(test.boundIn, "r")}, "--local")
		report.Findings = slices.DeleteFunc(report.Findings, func(f auditFinding) bool { return f.Object == "ClusterRoleBinding/reader" })
		if got := strings.TrimPrefix(routesIn(report), "about nodes as "); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestBuiltInRolesOpenRoutes(t *testing.T) {
	const plainView = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: view}}`
	chartBinding := strings.NewReplacer("name: b", "name: nodeinfo", "namespace: team", "namespace: tools").Replace(bindingIn("", "x"))
	for name, test := range map[string]struct {
		objects []string
		want    string
	}{
		"view is taken to have the metrics of nodes": {[]string{bindingIn("", "view")}, "nodes.metrics.k8s.io"},
		"a view that is given counts as it is":       {[]string{bindingIn("", "view"), plainView}, ""},
		"edit reads secrets":                         {[]string{bindingIn("nodeinfo-system", "edit")}, "the controller's Secret"},
		"the kubelet's admin has each of its routes": {
			[]string{bindingIn("", "system:kubelet-api-admin")},
			"nodes, nodes/proxy, nodes/configz, nodes/pods, nodes/log, nodes/metrics, nodes/stats",
		},
		"monitoring reads the kubelet's metrics": {[]string{bindingIn("", "system:monitoring")}, "nodes/metrics"},
		"a worker's binding tells where the NodeFeatures are": {
			[]string{
				roleWith("create nfd.k8s-sigs.io nodefeatures"),
				strings.Replace(bindingIn("gpus", "r"), "name: b", "name: worker", 1),
				bindingIn("gpus", "cluster-admin"),
			},
			"nodefeatures",
		},
		"the chart's binding tells where the controller is": {
			[]string{bindingIn("tools", "admin"), chartBinding}, "the controller's Secret",
		},
	} {
		if got := routesIn(auditOf(t, test.objects, "--local")); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestEachWayToEditANamespaceIsFound(t *testing.T) {
	for rule, want := range map[string]int{
		"patch core namespaces":                 1,
		"update core namespaces/status":         1,
		"update core namespaces/finalize":       1,
		"update core */finalize team":           1,
		"update core namespaces/finalize other": 0,
		"update core namespaces/finalizers":     0,
	} {
		for _, boundIn := range []string{"", "team"} {
			report := auditOf(t, []string{roleWith(rule), bindingIn(boundIn, "r")}, "--local")
			if got := len(findingsOf(report, "namespace-writable")); got != want {
				t.Errorf("%q, bound in %q, gives %d findings, want %d", rule, boundIn, got, want)
			}
		}
	}
}

func TestABypassSaysWhenItMayLackWorkloads(t *testing.T) {
	for forbidden, want := range map[string]string{
		"":     "; no workload has that right",
		"pods": "; no workload that the audit saw has that right",
	} {
		cluster := apitest.New()
		cluster.Intercept(func(r apitest.Request) error {
			if forbidden != "" && r.Resource == forbidden {
				return apierrors.NewForbidden(schema.GroupResource{Resource: r.Resource}, "", errors.New("no"))
			}
			return nil
		})
		report := auditOf(t, []string{bindingIn("", "cluster-admin")}, "--server", cluster.Listen(t))
		if message := findingsOf(report, "rbac-bypass")[0].Message; !strings.HasSuffix(message, want) {
			t.Errorf("with %q forbidden, got %q", forbidden, message)
		}
		isSkipped := slices.ContainsFunc(report.Skipped, func(s audit.Skip) bool { return s.Check == "rbac-bypass" && s.Reason == "you may not list pods" })
		if isSkipped != (forbidden != "") {
			t.Errorf("with %q forbidden, the audit skips %v", forbidden, report.Skipped)
		}
	}
}

func TestAClustersJobSetsAreSearchedForCopiedLabels(t *testing.T) {
	cluster := apitest.New()
	cluster.PutNode("racked", map[string]string{"rack": "r1"})
	cluster.PutPolicy("no-racks", `{match: "true", deny: [{name: rack, expression: "attr.name == 'label/rack'"}]}`)
	cluster.Put(`{apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet,
  metadata: {name: train, namespace: team, annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}}}`)
	var objects []string
	for _, finding := range findingsOf(auditOf(t, nil, "--server", cluster.Listen(t)), "copied-label") {
		objects = append(objects, finding.Object)
	}
	if want := []string{"CustomResourceDefinition/jobsets.jobset.x-k8s.io", "JobSet/train"}; !slices.Equal(objects, want) {
		t.Errorf("got %v, want %v", objects, want)
	}
}
