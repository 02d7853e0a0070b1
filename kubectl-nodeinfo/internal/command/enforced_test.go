package command

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/apitest"
)

const (
	// approvedSpec gives the rack as it is on the node. storedSpec redefines it, and adds the row.
	approvedSpec = `{match: "true", values: [{name: rack, expression: "node.labels[?'rack']"}]}`
	storedSpec   = `{match: "true", allow: [{name: row, expression: "attr.name == 'label/row'"}],
		values: [{name: rack, expression: "node.labels[?'rack'].optMap(r, 'new-' + r)"}]}`
)

func policyYAML(spec string) string {
	return "{apiVersion: nodeinfo.dev/v1alpha1, kind: NodeInfoPolicy, metadata: {name: place}, spec: " + spec + "}"
}

// enforcingCluster has a policy that shows more than its baseline, and a pod that has what the controller would give it.
func enforcingCluster() *apitest.Server {
	cluster := apitest.New()
	cluster.PutNode("a", map[string]string{"rack": "r1", "row": "w1", "secret": "payroll"})
	cluster.PutNode("b", map[string]string{"rack": "r1", "row": "w1", "secret": "payroll"})
	cluster.PutNamespace("team", nil)
	cluster.PutPolicy("place", storedSpec)
	cluster.PutBaseline(map[string]string{"place": approvedSpec})
	putAppPod(cluster, map[string]string{engine.KeyMissing: "label/row"})
	return cluster
}

func putAppPod(cluster *apitest.Server, annotations map[string]string) {
	annotations[engine.EnvPrefix+"RACK"], annotations[engine.EnvPrefix+"ROW"] = "value/rack", "label/row"
	annotations[engine.KeyOptional] = "label/row"
	annotations["value.nodeinfo.dev/rack"], annotations[engine.KeyReady] = "r1", "true"
	cluster.Put(apitest.Encode(apitest.Pod("team", "app", "a", annotations)))
}

func withoutBaseline(cluster *apitest.Server) { cluster.Delete("nodeinfobaselines", "", "baseline") }

func requiringMissingBaseline(cluster *apitest.Server) {
	withoutBaseline(cluster)
	cluster.Put(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration,
		metadata: {name: nodeinfo, annotations: {nodeinfo.dev/require-baseline: "true"}}}`)
}

func failing(resource string, failure error) func(*apitest.Server) {
	return func(cluster *apitest.Server) {
		cluster.Intercept(func(r apitest.Request) error {
			if r.Resource == resource {
				return failure
			}
			return nil
		})
	}
}

func both(first, second func(*apitest.Server)) func(*apitest.Server) {
	return func(cluster *apitest.Server) {
		first(cluster)
		second(cluster)
	}
}

func storing(stored, approved string) func(*apitest.Server) {
	return func(cluster *apitest.Server) {
		cluster.PutPolicy("place", stored)
		cluster.PutBaseline(map[string]string{"place": approved})
	}
}

var (
	errForbidden      = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))
	forbiddenBaseline = failing("nodeinfobaselines", errForbidden)
	hiddenRequirement = both(withoutBaseline, failing("mutatingwebhookconfigurations", errForbidden))
)

const (
	rowSpec       = `{match: "true", allow: [{name: row, expression: "attr.name == 'label/row'"}]}`
	deniesRowSpec = `{match: "true", allow: [{name: row, expression: "attr.name == 'label/row'"}], deny: [{name: secret, expression: "attr.key in ['row', 'secret']"}]}`
)

// liveCases has commands against an [enforcingCluster]. Each of says and omits is a pattern for all that is printed, on one line.
var liveCases = map[string]struct {
	change      func(*apitest.Server)
	args, stdin string
	code        int
	says, omits []string
}{
	"a preview has the baseline's text, and explains it": {
		args: "preview pod/app --explain",
		says: []string{
			"RACK r1", "why label/row is NotApproved", "no rule in the cluster's baseline shows it",
			"its text comes from the cluster's baseline: value place/rack", "own definition gives other text",
		},
		omits: []string{"new-r1", "w1", "now differs"},
	},
	"an explanation names the baseline's deny": {
		change: storing(rowSpec, deniesRowSpec), args: "preview --explain",
		says: []string{"it is Denied, by deny place/secret", "withheld until a baseline approves it: label/row"},
	},
	"a baseline that equals the policies needs no explaining": {
		change: storing(storedSpec, storedSpec), args: "preview --explain",
		says: []string{"new-r1", "w1"}, omits: []string{"comes from", "differ"},
	},
	"with no baseline the policies decide": {
		change: withoutBaseline, args: "preview", says: []string{"new-r1", "w1"}, omits: []string{"baseline"},
	},
	"a cluster without the CRD has no baseline": {
		change: failing("nodeinfobaselines", apierrors.NewNotFound(schema.GroupResource{}, "")),
		args:   "preview", says: []string{"new-r1"}, omits: []string{"baseline"},
	},
	"even for a user who is told Forbidden": {
		change: both(withoutBaseline, forbiddenBaseline), args: "preview", says: []string{"new-r1"}, omits: []string{"baseline"},
	},
	"a required baseline that is missing approves nothing": {
		change: requiringMissingBaseline, args: "preview -o json",
		says: []string{"requires a baseline and has none"}, omits: []string{"r1", "w1"},
	},
	"nor does one that does not compile": {
		change: storing(storedSpec, `{match: "nss"}`), args: "preview pod/app -o json", code: 1,
		says: []string{"has an error, so it approves nothing", `"reason": "NotApproved"`}, omits: []string{"new-r1", "w1"},
	},
	"a baseline that cannot be fetched is not taken for none": {
		change: failing("nodeinfobaselines", apierrors.NewInternalError(errors.New("down"))),
		args:   "preview", code: 2, omits: []string{"r1"},
	},
	"each result says that the baseline may not be read": {
		change: forbiddenBaseline, args: "preview pod/app -o json", says: []string{`"a pod may not get this: you may not list nodeinfobaselines`},
	},
	"or that one may be required": {
		change: hiddenRequirement, args: "preview", says: []string{"note: a pod may not get this: the cluster has no baseline"},
	},
	"policies in files show what they would give once approved": {
		args: "preview -p -", stdin: policyYAML(storedSpec), says: []string{"new-r1", "w1", "does not yet approve place"},
	},
	"and so do those that are laid over the cluster's": {
		args: "preview -f -", stdin: policyYAML(storedSpec), says: []string{"new-r1", "does not yet approve place"},
	},
	"those that are approved get no warning": {
		args: "preview -p -", stdin: policyYAML(approvedSpec), says: []string{"r1"}, omits: []string{"warning"},
	},
	"a list follows the baseline": {args: "list", says: []string{"value/rack"}, omits: []string{"label/row"}},
	"a list asks the controller if it may not read the baseline": {
		change: forbiddenBaseline, args: "list", code: 2, says: []string{"did not answer"}, omits: []string{"label/row"},
	},
	"what the baseline withholds is no drift": {args: "audit", says: []string{"value/rack"}, omits: []string{"drift", "label/row"}},
	"nor under policies from files": {
		args: "audit -p -", stdin: policyYAML(storedSpec), says: []string{"label/row"}, omits: []string{"drift"},
	},
	"nor if the baseline may not be read": {
		change: forbiddenBaseline, args: "audit", says: []string{`Not checked: [a-z, -]*drift \(you may not list nodeinfobaselines`},
	},
	"but what no baseline could give is": {
		change: both(storing(rowSpec, rowSpec), forbiddenBaseline), args: "audit", code: 1, says: []string{"differs from the policies' answer in value.nodeinfo.dev/rack"},
	},
	"and so is what a pod has against the baseline": {
		change: func(cluster *apitest.Server) {
			putAppPod(cluster, map[string]string{engine.Attribute("label/row").AnnotationKey(): "w1"})
		},
		args: "audit", code: 1, says: []string{"differs from the policies' answer"},
	},
	"approving the stored policies is a gain": {
		args: "diff -p -", stdin: policyYAML(storedSpec), code: 1,
		says: []string{"gained label/row", `"r1" becomes "new-r1"`, "once the allow place/row is approved", "within the cluster's baseline"},
	},
	"even where no given node shows it": {
		change: storing(strings.ReplaceAll(rowSpec, "label/row", "label/gpu"), `{match: "true"}`),
		args:   "diff -p -", stdin: policyYAML(strings.ReplaceAll(rowSpec, "label/row", "label/gpu")), code: 1,
		says: []string{"would now see label/gpu"}, omits: []string{"Nor could any gain"},
	},
	"a first baseline gives everything": {
		change: requiringMissingBaseline, args: "diff -p -", stdin: policyYAML(storedSpec), code: 1, says: []string{"2 gained, 0 lost"},
	},
	"removing what was never approved loses nothing": {
		change: storing(rowSpec, `{match: "true"}`), args: "diff -p -", stdin: policyYAML(`{match: "true"}`), says: []string{"Nor could any gain"},
	},
	"going back to the baseline's text changes none": {
		args: "diff -p -", stdin: policyYAML(approvedSpec), code: 1, says: []string{"Nothing changes for the given objects"}, omits: []string{"would now"},
	},
	"a stored deny that screens the baseline's definition counts": {
		change: storing(
			`{match: "true", values: [{name: v, expression: "'x'"}], deny: [{name: d, expression: "attr.name == 'label/gpu'"}]}`,
			`{match: "true", values: [{name: v, expression: "node.name == 'z' && 'gpu' in node.labels ? 'x' : 'x'"}]}`),
		args:  "diff -p -",
		stdin: policyYAML(`{match: "true", values: [{name: v, expression: "'x'"}], deny: [{name: d, expression: "attr.name == 'label/gpu'"}]}`),
		code:  1, says: []string{"would now see value/v on a node named z"},
	},
	"a diff says that it may not read the baseline": {
		change: forbiddenBaseline, args: "diff -p -", stdin: policyYAML(storedSpec), says: []string{"Not checked: you may not list nodeinfobaselines"},
	},
	"no policy is suggested for what only lacks approval": {
		args: "suggest -f -", stdin: podAsking("new", map[string]string{engine.EnvPrefix + "ROW": "label/row"}), code: 1,
		says: []string{"baseline does not approve it", "kubectl apply --server-side", "no policy to suggest"},
	},
	"a snapshot masks what the baseline denies": {
		change: storing(rowSpec, deniesRowSpec), args: "snapshot", says: []string{"row: masked"}, omits: []string{"payroll"},
	},
}

func TestLiveCommandsFollowTheClustersBaseline(t *testing.T) {
	for name, test := range liveCases {
		t.Run(name, func(t *testing.T) {
			cluster := enforcingCluster()
			if test.change != nil {
				test.change(cluster)
			}
			code, stdout, stderr := run(t, test.stdin, append(strings.Fields(test.args), "-n", "team", "--server", cluster.Listen(t))...)
			printed := strings.Join(strings.Fields(stdout+stderr), " ")
			isPrinted := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(printed) }
			lacking := slices.DeleteFunc(slices.Clone(test.says), isPrinted)
			if code != test.code || len(lacking) > 0 || slices.ContainsFunc(test.omits, isPrinted) {
				t.Errorf("exit code %d, want %d; should say %q, and none of %q:\n%s%s", code, test.code, lacking, test.omits, stderr, stdout)
			}
		})
	}
}

func TestALiveAuditComparesItsBaselineWithTheClusters(t *testing.T) {
	cluster := enforcingCluster()
	path := writeFile(t, "baseline.yaml", "")
	audit := []string{"audit", "--server", cluster.Listen(t), "--baseline", path, "--fail-on", "warning", "-o", "wide"}
	expect := func(wantCode int, text string, args ...string) {
		t.Helper()
		if code, stdout, stderr := run(t, "", append(audit, args...)...); code != wantCode || !strings.Contains(stdout, text) {
			t.Errorf("exit code %d, want %d and %q:\n%s%s", code, wantCode, text, stderr, stdout)
		}
	}
	expect(1, "the cluster's baseline has other policies", "--update-baseline")
	written := string(must(os.ReadFile(path)))
	if !strings.Contains(written, "- label/row") {
		t.Errorf("the update left out what the cluster's baseline withholds:\n%s", written)
	}
	expect(1, "0 errors, 1 warning")

	cluster.Delete("pods", "team", "app")
	cluster.Put(written)
	expect(0, "label/row")
	forbiddenBaseline(cluster)
	expect(0, "other-baseline")
	cluster.Intercept(nil)
	withoutBaseline(cluster)
	expect(1, "the cluster has no baseline")
}
