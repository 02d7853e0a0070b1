package command

import (
	"strings"
	"testing"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/apitest"
)

func TestAPodsPinsAreTakenToHaveBeenMadeUnderTheClustersPolicies(t *testing.T) {
	cluster := apitest.New()
	cluster.PutNode("a", map[string]string{"rack": "TYPO"})
	cluster.PutNamespace("team", nil)
	cluster.PutPolicy("place", approvedSpec)
	cluster.Put(apitest.Encode(apitest.Pod("team", "db", "a", map[string]string{
		engine.EnvPrefix + "RACK": "value/rack", "value.nodeinfo.dev/rack": "r1", engine.KeyReady: "true",
		engine.KeyPinned: "value/rack", engine.KeyPinBasis: "value/rack=basis.seal",
	})))
	server := cluster.Listen(t)

	respaced := strings.Replace(approvedSpec, "node.labels", "node . labels", 1)
	for _, flag := range []string{"-p", "-f"} {
		for spec, want := range map[string]string{respaced: `"RACK": "r1"`, storedSpec: `"reason": "Pinned"`} {
			_, stdout, stderr := run(t, policyYAML(spec), "preview", "pod/db", "-n", "team", flag, "-", "-o", "json", "--server", server)
			if !strings.Contains(stdout, want) || strings.Contains(stdout, "TYPO") {
				t.Errorf("with %s %s, want %s:\n%s%s", flag, spec, want, stderr, stdout)
			}
		}
	}
}
