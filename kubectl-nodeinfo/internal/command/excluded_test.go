package command

import (
	"strings"
	"testing"

	"nodeinfo.dev/nodeinfo/internal/apitest"
	"nodeinfo.dev/nodeinfo/internal/charttest"
)

func TestANamespaceThatTheChartLeavesOutGetsNothing(t *testing.T) {
	cluster := apitest.New()
	for _, object := range charttest.Render(t, "excludeNamespaces: [other, left-out]") {
		cluster.Put(apitest.Encode(object))
	}
	cluster.PutNode("n", nil)
	cluster.PutPolicy("rack", `{match: "true", values: [{name: rack, expression: "'r1'"}]}`)
	url := cluster.Listen(t)
	const pod = `{kind: Pod, apiVersion: v1, metadata: {name: a, annotations: {env.nodeinfo.dev/RACK: value/rack}},
  spec: {containers: [{name: app}]}}`

	for _, test := range []struct {
		args           string
		code           int
		want, unwanted string
	}{
		{args: "preview -f - -n served", code: 0, want: "r1", unwanted: "does not serve"},
		{args: "preview -f - -n left-out", code: 1, want: "starts, but LACKS", unwanted: "r1"},
		{args: "preview -f - -n " + charttest.Namespace, code: 1, want: "its own namespace", unwanted: "HELD"},
		{args: "preview -n left-out", code: 0, want: "excludeNamespaces", unwanted: "r1"},
		{args: "audit -f - -n left-out", code: 1, want: "Pod/a receives nothing", unwanted: "is held"},
		{args: "audit -f - -n served", code: 0, want: "value/rack", unwanted: "receives nothing"},
	} {
		code, stdout, stderr := run(t, "---\n"+pod, append(strings.Fields(test.args), "--server", url)...)
		if code != test.code || !strings.Contains(stdout, test.want) || strings.Contains(stdout, test.unwanted) {
			t.Errorf("%s: exit code %d\n%s%s", test.args, code, stdout, stderr)
		}
	}
}
