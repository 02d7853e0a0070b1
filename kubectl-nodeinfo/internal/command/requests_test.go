package command

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/apitest"
)

// Each request that is not needed can fail for a tenant, and is slow on a large cluster.
func TestCommandsAskTheClusterOnlyForWhatTheyNeed(t *testing.T) {
	const (
		installation = "mutatingwebhookconfigurations/nodeinfo "
		projections  = installation + "nodeinfoprojections "
		workloads    = "pods deployments statefulsets daemonsets replicasets replicationcontrollers jobs cronjobs discovery"
		policy       = `{apiVersion: nodeinfo.dev/v1alpha1, kind: NodeInfoPolicy, metadata: {name: rack},
  spec: {match: "true", values: [{name: rack, expression: "'r1'"}]}}`
	)
	for name, test := range map[string]struct {
		args, forbidden string
		code            int
		requests        string
	}{
		"a bound pod needs only its own node and namespace": {
			args:     "preview pod/app -n team",
			requests: projections + "pods/app nodes/n namespaces/team nodeinfopolicies nodeinfobaselines",
		},
		"a tenant's preview stops at the first refusal": {
			args: "preview pod/app -n team", forbidden: "nodes",
			requests: projections + "pods/app nodes/n",
		},
		"policies in files stand in for the cluster's": {
			args:     "preview -n team -p -",
			requests: projections + "nodes namespaces/team nodeinfobaselines",
		},
		"an expression that reads no namespace fetches none": {
			args:     "eval node.name --node n",
			requests: "nodes/n",
		},
		"an expression that reads the namespace fetches it": {
			args:     "eval size(ns.labels) -n team",
			requests: "nodes namespaces/team",
		},
		"a snapshot does without the policies": {
			args: "snapshot", forbidden: "nodeinfopolicies",
			requests: "nodeinfoprojections nodes namespaces nodeinfopolicies nodeinfobaselines deviceclasses",
		},
		"a diff lists no roles": {
			args:     "diff -p - -n team",
			requests: projections + "nodeinfopolicies nodes namespaces/team " + workloads + " nodeinfobaselines",
		},
		"a diff with bad old policies lists nothing large": {
			args: "diff -p - --from missing.yaml", code: 2,
			requests: projections,
		},
		"an audit with a bad baseline lists nothing": {
			args: "audit --baseline missing.yaml", code: 2,
			requests: installation,
		},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := apitest.New()
			cluster.PutNode("n", nil)
			cluster.PutNamespace("team", nil)
			cluster.Put(policy)
			cluster.Put(apitest.Encode(apitest.Pod("team", "app", "n", map[string]string{
				"env.nodeinfo.dev/RACK": "value/rack", "value.nodeinfo.dev/rack": "r1", engine.KeyReady: "true",
			})))
			requests := make(chan string, 100)
			cluster.Intercept(func(r apitest.Request) error {
				if r.Verb != "discover" {
					requests <- path.Join(r.Resource, r.Name)
				} else if r.Name == "v1" {
					requests <- "discovery"
				}
				if test.forbidden != "" && r.Resource == test.forbidden {
					return apierrors.NewForbidden(schema.GroupResource{Resource: r.Resource}, r.Name, errors.New("no"))
				}
				return nil
			})

			code, stdout, stderr := run(t, "---\n"+policy, append(strings.Fields(test.args), "--server", cluster.Listen(t))...)
			if code != test.code {
				t.Errorf("exit code %d, want %d\n%s%s", code, test.code, stdout, stderr)
			}
			close(requests)
			var got []string
			for request := range requests {
				got = append(got, request)
			}
			if want := strings.Fields(test.requests); !slices.Equal(got, want) {
				t.Errorf("got requests %q, want %q", got, want)
			}
		})
	}
}

// A real API server will not cut a list short on request, so this one is a mock.
func TestListsAreReadPageByPage(t *testing.T) {
	pages := map[string]string{
		"":    `{"metadata": {"continue": "two"}, "items": [{"metadata": {"name": "a", "labels": {"from": "cluster"}}}]}`,
		"two": `{"metadata": {"continue": "end"}, "items": [{"metadata": {"name": "b", "labels": {"from": "cluster"}}}]}`,
		"end": `{"items": []}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		page, ok := pages[r.URL.Query().Get("continue")]
		if r.URL.Path != "/api/v1/nodes" || r.URL.Query().Get("limit") == "" || !ok {
			w.WriteHeader(http.StatusGone)
		}
		_, _ = io.WriteString(w, page)
	}))
	defer server.Close()

	overlay := `{"kind": "Node", "metadata": {"name": "b", "labels": {"from": "file"}}}`
	code, stdout, stderr := run(t, overlay, "eval", "node.labels.from", "--server", server.URL, "-f", "-")
	if want := "NODES  RESULT\na      cluster\nb      file\n"; code != 0 || stdout != want {
		t.Errorf("exit code %d:\n%s%s", code, stdout, stderr)
	}

	delete(pages, "end")
	code, stdout, _ = run(t, "", "eval", "--server", server.URL)
	if code != 2 || stdout != "" {
		t.Errorf("a list that broke off gave exit code %d:\n%s", code, stdout)
	}
}
