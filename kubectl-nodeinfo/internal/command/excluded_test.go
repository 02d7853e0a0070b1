package command

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"nodeinfo.dev/nodeinfo/internal/apitest"
	"nodeinfo.dev/nodeinfo/internal/charttest"
)

// listen serves a stand-in on a socket, since the commands make their own client.
func listen(t *testing.T, cluster *apitest.Server) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		response, err := cluster.RoundTrip(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer response.Body.Close()
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(response.StatusCode)
		_, _ = io.Copy(w, response.Body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestANamespaceThatTheChartLeavesOutGetsNothing(t *testing.T) {
	cluster := apitest.New()
	for _, object := range charttest.Render(t, "excludeNamespaces: [other, left-out]") {
		cluster.Put(apitest.Encode(object))
	}
	cluster.PutNode("n", nil)
	cluster.PutPolicy("rack", `{match: "true", values: [{name: rack, expression: "'r1'"}]}`)
	url := listen(t, cluster)
	const pod = `{kind: Pod, apiVersion: v1, metadata: {name: a, annotations: {env.nodeinfo.dev/RACK: value/rack}}, spec: {containers: [{name: app}]}}`

	for _, test := range []struct {
		args           string
		code           int
		want, unwanted string
	}{
		{"preview -f - -n served", 0, "r1", "does not serve"},
		{"preview -f - -n left-out", 1, "starts, but LACKS", "r1"},
		{"preview -f - -n " + charttest.Namespace, 1, "its own namespace", "HELD"},
		{"preview -n left-out", 0, "excludeNamespaces", "r1"},
		{"audit -f - -n left-out", 1, "Pod/a receives nothing", "is held"},
		{"audit -f - -n served", 0, "value/rack", "receives nothing"},
	} {
		code, stdout, stderr := run(t, "---\n"+pod, append(strings.Fields(test.args), "--server", url)...)
		if code != test.code || !strings.Contains(stdout, test.want) || strings.Contains(stdout, test.unwanted) {
			t.Errorf("%s: exit code %d\n%s%s", test.args, code, stdout, stderr)
		}
	}
}
