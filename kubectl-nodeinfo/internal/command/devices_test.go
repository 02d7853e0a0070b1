package command

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"nodeinfo.dev/nodeinfo/internal/apitest"
)

const (
	gpuPod = `{apiVersion: v1, kind: Pod, metadata: {name: train, namespace: team, annotations: {env.nodeinfo.dev/RACK: value/rack}},
  spec: {containers: [{name: app, resources: {limits: {example.com/gpu: 1}}}]}}`
	optionalRackPolicy = `{apiVersion: nodeinfo.dev/v1alpha1, kind: NodeInfoPolicy, metadata: {name: rack},
  spec: {match: "true", values: [{name: rack, expression: "node.labels[?'rack']"}]}}`
)

func TestFilesOverASnapshotOpenTheNodesThatTheyDoOverItsCluster(t *testing.T) {
	class := func(name, metadata, resource string) string {
		return fmt.Sprintf(`{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: %s, %s},
  spec: {extendedResourceName: %s, selectors: [{cel: {expression: "device.driver == '%[1]s'"}}]}}`, name, metadata, resource)
	}
	slice := func(name, driver, where string) string {
		return fmt.Sprintf(`{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: %s},
  spec: {driver: %s, pool: {name: %[1]s}, %[3]s, devices: [{name: d}]}}`, name, driver, where)
	}
	const (
		byName  = "nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [bare]}]}]}"
		newNode = "{apiVersion: v1, kind: Node, metadata: {name: extra, labels: {rack: r2}}}\n---\n"
	)
	cluster := apitest.New()
	cluster.PutNamespace("team", nil)
	cluster.PutNode("bare", nil)
	cluster.PutNode("racked", map[string]string{"rack": "r1"})
	cluster.Put(class("first", "creationTimestamp: '2026-01-01T00:00:00Z'", "example.com/gpu"))
	cluster.Put(class("second", "creationTimestamp: '2026-02-01T00:00:00Z'", "example.com/gpu"))
	cluster.Put(slice("a", "first", "nodeName: bare"))
	cluster.Put(slice("b", "second", "nodeName: racked"))
	server := cluster.Listen(t)
	policy := writeFile(t, "policy.yaml", optionalRackPolicy)
	_, taken, _ := run(t, "", "snapshot", "-p", policy, "--server", server)
	snapshot := writeFile(t, "cluster.yaml", taken)

	for name, test := range map[string]struct {
		file   string
		isHeld bool
	}{
		"a slice of the displaced class":         {file: slice("c", "first", "allNodes: true")},
		"a slice for a node of the files":        {file: newNode + slice("c", "second", "nodeName: extra")},
		"a slice for all nodes":                  {file: slice("c", "second", "allNodes: true"), isHeld: true},
		"a slice that names a node":              {file: slice("c", "second", "nodeName: bare"), isHeld: true},
		"a slice that selects a node":            {file: slice("c", "second", byName), isHeld: true},
		"a slice that cannot be read":            {file: strings.Replace(slice("c", "second", "nodeName: bare"), "/v1", "/v1beta1", 1), isHeld: true},
		"the newer class takes another resource": {file: class("second", "", "example.com/tpu"), isHeld: true},
		"the newer class may be created again":   {file: class("second", "", "example.com/gpu"), isHeld: true},
	} {
		file := writeFile(t, "change.yaml", test.file)
		for _, source := range [][]string{
			{"--server", server, "-f", file},
			{"--local", "-f", snapshot, "-f", file},
			{"--local", "-f", file, "-f", snapshot},
		} {
			code, stdout, stderr := run(t, gpuPod, append([]string{"preview", "pod/train", "-n", "team", "-f", "-", "-p", policy}, source...)...)
			if strings.Contains(stdout, "HELD") != test.isHeld || (code != 0) != test.isHeld {
				t.Errorf("%s, with %v: exit code %d\n%s%s", name, source, code, stdout, stderr)
			}
		}
	}
}

func TestAClustersDevicesChooseNodesLiveAndInItsSnapshot(t *testing.T) {
	policy := writeFile(t, "policy.yaml", optionalRackPolicy)
	for name, test := range map[string]struct {
		hasClass  bool
		forbidden string
		verdict   string
		unknown   string
	}{
		"there is no class":     {verdict: "starts on 1 node"},
		"a class has a device":  {hasClass: true, verdict: "HELD on 1 of 2 nodes"},
		"classes are forbidden": {hasClass: true, forbidden: "deviceclasses", verdict: "starts on 1 node", unknown: "DeviceClasses"},
		"slices are forbidden":  {hasClass: true, forbidden: "resourceslices", verdict: "HELD on 2 of 3 nodes", unknown: "ResourceSlices"},
	} {
		cluster := apitest.New()
		cluster.PutNamespace("team", nil)
		cluster.PutNode("cpu", nil)
		cluster.PutNode("dynamic", map[string]string{"kubernetes.io/arch": "arm64"})
		cluster.Put(`{apiVersion: v1, kind: Node, metadata: {name: plugin, labels: {rack: r1}}, status: {allocatable: {example.com/gpu: "1"}}}`)
		cluster.Put("{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: s}, spec: {nodeName: dynamic, devices: [{name: d}]}}")
		if test.hasClass {
			cluster.Put("{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpus}, spec: {extendedResourceName: example.com/gpu}}")
		}
		cluster.Intercept(func(r apitest.Request) error {
			if test.forbidden != "" && r.Resource == test.forbidden {
				return apierrors.NewForbidden(schema.GroupResource{Resource: r.Resource}, "", errors.New("no"))
			}
			return nil
		})
		server := cluster.Listen(t)
		_, snapshot, said := run(t, "", "snapshot", "-p", policy, "--server", server)
		if strings.Contains(said, "You may not list") != (test.forbidden != "") {
			t.Errorf("%s: the snapshot says:\n%s", name, said)
		}

		for _, source := range []string{"--server=" + server, "--local -f " + writeFile(t, "cluster.yaml", snapshot)} {
			_, stdout, stderr := run(t, gpuPod, append([]string{"preview", "pod/train", "-n", "team", "-f", "-", "-p", policy}, strings.Fields(source)...)...)
			saysUnknown := strings.Contains(stdout, test.unknown+" are not known")
			if !strings.Contains(stdout, test.verdict) || saysUnknown != (test.unknown != "") {
				t.Errorf("%s, with %s:\n%s%s", name, source, stdout, stderr)
			}
		}
	}
}
