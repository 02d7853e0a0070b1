//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// fleet is a synthetic cluster for the benchmarks. Its random numbers have a fixed seed,
// so every run measures the same input.
type fleet struct {
	nodes, namespaces, teams, pods, deployments int
	// morePolicies counts the policies, beyond benchPolicies, that match every namespace and have a deny and a value.
	morePolicies int
	// extraPolicy is one more policy's spec, in the form of benchPolicies.
	extraPolicy string
	// isProjected adds a projection that covers every workload.
	isProjected bool
}

// benchPolicies holds the specs of policies. Each starts with a brace at the start of a line.
const benchPolicies = `
{match: "true", allow: [{name: place, expression: "attr.key.startsWith('topology.') || attr.key == 'kubernetes.io/arch'"}],
 values: [{name: zone, expression: "node.labels[?'topology.kubernetes.io/zone']"}]}
{match: "true", deny: [{name: ids, expression: "attr.source == 'spec' || attr.key.endsWith('ID')"},
 {name: sealed, expression: "'example.com/sealed' in node.labels"}]}
{match: "ns.labels[?'trust'].orValue('') == 'low'", deny: [{name: host, expression: "attr.source in ['address', 'info']"}]}
{match: "'team' in ns.labels", allow: [{name: own, expression: "node.labels[?'example.com/team'].orValue('') == ns.labels.team"}],
 values: [{name: rack, expression: "node.labels['topology.kubernetes.io/zone'] + '-' + node.labels['example.com/rack']"}]}`

// write writes the policies and the cluster's objects to temporary files, and returns their paths.
func (f fleet) write(b *testing.B) (policies, objects string) {
	folder := b.TempDir()
	policies = filepath.Join(folder, "policies.yaml")
	objects = filepath.Join(folder, "cluster.json")
	if err := errors.Join(f.writePolicies(policies), f.writeObjects(objects)); err != nil {
		b.Fatal(err)
	}
	return policies, objects
}

// policiesOf makes a policy of each spec, in the form of benchPolicies.
func policiesOf(specs string) []string {
	each := strings.Split(specs, "\n{")[1:]
	return times(len(each), func(i int) string { return policy(fmt.Sprint("p", i), each[i]) })
}

func (f fleet) writePolicies(path string) error {
	var text bytes.Buffer
	for _, document := range append(policiesOf(benchPolicies+f.extraPolicy), times(f.morePolicies, sharedPolicy)...) {
		fmt.Fprintf(&text, "---\n%s\n", document)
	}
	if f.isProjected {
		text.WriteString(`---
{apiVersion: nodeinfo.dev/v1alpha1, kind: NodeInfoProjection, metadata: {name: all},
 spec: {match: "true", labels: {example.com/rack: value/rack}, annotations: {zone: value/zone}, env: {NODE_ZONE: value/zone}}}`)
	}
	return os.WriteFile(path, text.Bytes(), 0o644)
}

// writeObjects writes one List, indented as `kubectl get -o json` does it.
func (f fleet) writeObjects(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	list := &listWriter{out: bufio.NewWriter(file), separator: `{"apiVersion": "v1", "items": [`}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range f.namespaces {
		list.add(f.namespace(i, random))
	}
	for i := range f.nodes {
		list.add(f.node(i, random))
	}
	for i := range f.pods {
		list.add(f.pod(i, random))
	}
	for i := range f.deployments {
		list.add(f.deployment(i))
	}
	fmt.Fprint(list.out, `], "kind": "List"}`)
	return errors.Join(list.err, list.out.Flush(), file.Close())
}

// listWriter writes the items of a List one at a time, since a large fleet takes hundreds of megabytes.
type listWriter struct {
	out *bufio.Writer
	// separator goes before the next item.
	separator string
	err       error
}

func (w *listWriter) add(object string) {
	const margin = "        "
	var indented bytes.Buffer
	w.err = errors.Join(w.err, json.Indent(&indented, []byte(object), margin, "    "))
	fmt.Fprintf(w.out, "%s\n%s%s", w.separator, margin, &indented)
	w.separator = ","
}

func (f fleet) namespace(i int, random *rand.Rand) string {
	trust := []string{"high", "high", "low"}[random.IntN(3)]
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"ns-%d","labels":{"team":"t%d","trust":%q}}}`,
		i, i%f.teams, trust)
}

func (f fleet) node(i int, random *rand.Rand) string {
	sealed := ""
	if random.IntN(50) == 0 {
		sealed = `"example.com/sealed":"",`
	}
	labels := sealed + fmt.Sprintf(`"topology.kubernetes.io/zone":"zone-%d","topology.kubernetes.io/region":"region",
		"kubernetes.io/arch":"arm64","kubernetes.io/hostname":"node-%d","example.com/rack":"r%d","example.com/team":"t%d",%s`,
		random.IntN(3), i, i/40, random.IntN(f.teams), featureLabels(random))

	// The annotation repeats the instance of the providerID, as real CSI drivers do.
	instance := random.Uint64()
	conditions := repeat(4, random,
		`{"type":"Condition%d","status":"False","lastHeartbeatTime":"2026-01-01T00:00:00Z","message":"%d"}`)
	nodeInfo := fmt.Sprintf(`{"kubeletVersion":"v1.34.3","machineID":"%x","bootID":"%x"}`, random.Uint64(), random.Uint64())
	images := repeat(15, random, `{"names":["registry.example.com/image-%d@sha256:%064x"],"sizeBytes":1}`)
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Node",
		"metadata":{"name":"node-%d","labels":{%s},"annotations":{"csi.volume.kubernetes.io/nodeid":"{\"disk\":\"i-%x\"}"}},
		"spec":{"providerID":"cloud:///i-%x"},
		"status":{"addresses":[{"type":"InternalIP","address":"fd00::%x"}],
			"capacity":{"cpu":"8","memory":"32Gi","pods":"110"},"allocatable":{"cpu":"7900m","memory":"30Gi","pods":"110"},
			"conditions":[%s],"nodeInfo":%s,"images":[%s]}}`,
		i, labels, instance, instance, i, conditions, nodeInfo, images)
}

// pod returns a bound pod. One in ten asks for value/zone.
func (f fleet) pod(i int, random *rand.Rand) string {
	request := ""
	if i%10 == 0 {
		request = `{"name":"ZONE","valueFrom":{"fieldRef":{"fieldPath":"metadata.annotations['value.nodeinfo.dev/zone']"}}},`
	}
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"pod-%d","namespace":"ns-%d"},
		"spec":{"nodeName":"node-%d","containers":[{"name":"app","env":[%s%s]}]}}`,
		i, random.IntN(f.namespaces), random.IntN(f.nodes), request, repeat(8, random, `{"name":"V%d","value":"%d"}`))
}

// deployment returns a Deployment that asks for value/zone, and fits every node.
func (f fleet) deployment(i int) string {
	return fmt.Sprintf(`{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"app-%d","namespace":"ns-%d"},
		"spec":{"template":{"metadata":{"annotations":{"env.nodeinfo.dev/ZONE":"value/zone"}},"spec":{"containers":[{"name":"app"}]}}}}`,
		i, i%f.namespaces)
}

// featureLabels gives each node a different set of labels, as Node Feature Discovery does.
func featureLabels(random *rand.Rand) string {
	labels := []string{`"example.com/feature":"true"`}
	for i := range 36 {
		if random.IntN(5) > 0 {
			labels = append(labels, fmt.Sprintf(`"example.com/feature-%d":"true"`, i))
		}
	}
	return strings.Join(labels, ",")
}

// repeat joins count items with commas. The format of an item takes its index and a random number.
func repeat(count int, random *rand.Rand, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i, random.Uint64())
	}
	return strings.Join(items, ",")
}
