package command

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"nodeinfo.dev/nodeinfo/internal/apitest"
)

var policiesDigest = regexp.MustCompile(`sha256:[0-9a-f]{12}`)

// oneNodeCluster serves a node, a namespace and the policy allowAll.
func oneNodeCluster(t *testing.T) (url string) {
	cluster := apitest.New()
	cluster.PutNode("n", nil)
	cluster.PutNamespace("team", nil)
	cluster.Put(allowAll)
	return cluster.Listen(t)
}

func TestEachFormatSaysWhatWasAudited(t *testing.T) {
	url := oneNodeCluster(t)
	withPassword := strings.Replace(url, "//", "//someone:hunter2@", 1)
	baseline := writeFile(t, "reviewed.yaml", "{apiVersion: nodeinfo.dev/v1alpha1, kind: NodeInfoBaseline}")
	// A table wraps its lines, and Markdown breaks a URL with a space of no width.
	withoutSpaces := strings.NewReplacer("\n", "", " ", "", "\u200b", "")
	for format := range strings.FieldsSeq("table wide json yaml sarif junit github markdown html") {
		t.Run(format, func(t *testing.T) {
			_, stdout, stderr := run(t, "", "audit", "--server", withPassword, "--baseline", baseline,
				"--attribute", "taint/gpu-*", "-o", format)
			text := withoutSpaces.Replace(html.UnescapeString(stdout))
			for _, want := range []string{url, "reviewed.yaml", "sha256:", "taint/gpu-*"} {
				if !strings.Contains(text, want) {
					t.Errorf("%q is not in:\n%.3000s%s", want, stdout, stderr)
				}
			}
			if !regexp.MustCompile(`(kubectl-nodeinfo|pluginVersion"?:"?)test`).MatchString(text) {
				t.Errorf("the plugin's version is not in:\n%.3000s", stdout)
			}
			if strings.Contains(stdout+stderr, "hunter2") {
				t.Error("the output has the server's password")
			}
		})
	}
}

func TestTheDigestIsOfWhatThePoliciesSay(t *testing.T) {
	url := oneNodeCluster(t)
	digestOf := func(policy string, args ...string) string {
		_, stdout, stderr := run(t, policy, append([]string{"audit", "--server", url, "-o", "json"}, args...)...)
		digest := policiesDigest.FindString(stdout)
		if digest == "" {
			t.Fatalf("no digest in:\n%s%s", stdout, stderr)
		}
		return digest
	}
	stored := digestOf("")
	if inFile := digestOf("# A comment\n"+allowAll, "-p", "-"); inFile != stored {
		t.Errorf("the cluster has %s, and its policy in a file %s", stored, inFile)
	}
	for old, changed := range map[string]string{
		`"match": "true"`:      `"match": "ns.name != ''"`,
		`"allow"`:              `"deny"`,
		`"expression": "true"`: `"expression": "attr.key != ''"`,
		`"fails"`:              `"other"`,
	} {
		if digestOf(strings.Replace(allowAll, old, changed, 1), "-p", "-") == stored {
			t.Errorf("%s has the digest of %s", changed, old)
		}
	}
}
