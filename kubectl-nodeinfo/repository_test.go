//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodeinfo.dev/nodeinfo/internal/apitest"
	"nodeinfo.dev/nodeinfo/internal/charttest"
	"nodeinfo.dev/nodeinfo/policies"
)

// extent is the size of a synthetic repository, and of the cluster that it is for.
type extent struct {
	nodes, namespaces, workloads, pods int
	// sharedPolicies match every namespace, and have a deny and a value. Each of the teams has a policy with an allow and a value.
	sharedPolicies, teams, projections int
	overlays, tests, clusters          int
}

// writeFor writes the repository into a new folder, with what else a command needs, and returns the folder.
func (e extent) writeFor(b *testing.B, args []string) string {
	root := b.TempDir()
	cluster := fleet{nodes: e.nodes, namespaces: e.namespaces, teams: e.teams}
	if err := cluster.writeObjects(filepath.Join(root, "cluster.json")); err != nil {
		b.Fatal(err)
	}
	random := rand.New(rand.NewPCG(2, 2))
	pods := times(e.pods, func(i int) string { return cluster.pod(i, random) })
	workloads := times(e.workloads, cluster.deployment)
	writeInto(b, root, "pods.json", strings.Join(pods, "\n"))
	writeInto(b, root, "workloads.json", strings.Join(workloads, "\n"))
	writeInto(b, root, "lacking.json", lacking(workloads))
	writeInto(b, root, "projections.yaml", strings.Join(times(e.projections, projection), "\n---\n"))
	writeInto(b, root, "guardrails.yaml", policies.Guardrails)
	writeApps(b, filepath.Join(root, "apps"), e.overlays)
	for i := range e.tests {
		writeInto(b, root, fmt.Sprintf("tests/test-%d.yaml", i), policyTest(i))
	}

	// Since the old policies, a shared one has gone, and a team's has widened.
	current := e.policies()
	writeInto(b, root, "policies/all.yaml", strings.Join(current, "\n---\n"))
	old := strings.Join(append(current, sharedPolicy(e.sharedPolicies)), "\n---\n")
	writeInto(b, root, "old/all.yaml", strings.Replace(old, "'t1.example.com/'", "'t1.example.com/a'", 1))
	// In an overhaul, every team's value changes, and a new allow for everyone repeats each team's own.
	overhaul := strings.ReplaceAll(strings.Join(times(e.teams, teamPolicy), "\n---\n"), "example.com/rack", "example.com/row")
	everyone := policy("everyone", `match: "true", allow: [{name: teams, expression: "attr.key.contains('.example.com/')"}]}`)
	writeInto(b, root, "overhaul/all.yaml", everyone+"\n---\n"+overhaul)

	switch {
	case args[0] == "check":
		e.writeConfig(b, root)
	case args[0] == "doctor":
		nodes := times(e.nodes, func(i int) string { return cluster.node(i, random) })
		namespaces := times(e.namespaces, func(i int) string { return cluster.namespace(i, random) })
		serve(b, root, slices.Concat(current, nodes, namespaces, pods))
	case slices.Contains(args, "--baseline"):
		b.Chdir(root)
		run(b, "audit", "--local", "-p", "old", "-f", "cluster.json", "--baseline", "baseline.yaml", "--update-baseline")
	}
	return root
}

// lacking makes some Deployments ask for what the policies give on few nodes.
func lacking(deployments []string) string {
	return strings.ReplaceAll(strings.Join(deployments, "\n"), "value/zone", "allocatable/pods")
}

func times(count int, item func(i int) string) []string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return items
}

func writeInto(b *testing.B, root, name, text string) {
	path := filepath.Join(root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		b.Fatal(err)
	}
}

func (e extent) policies() []string {
	return slices.Concat(policiesOf(benchPolicies), times(e.sharedPolicies, sharedPolicy), times(e.teams, teamPolicy))
}

func policy(name, spec string) string {
	return fmt.Sprintf("{apiVersion: nodeinfo.dev/v1alpha1, kind: NodeInfoPolicy, metadata: {name: %s}, spec: {%s}", name, spec)
}

// sharedPolicy gives one policy in ten an exception.
func sharedPolicy(i int) string {
	exception := ""
	if i%10 == 0 {
		exception = `except: [{name: pilot, expression: "ns.name == 'ns-1'", expires: "2999-01-01"}], `
	}
	return policy(fmt.Sprint("x", i), exception+fmt.Sprintf(`match: "true", deny: [{name: x, expression: "attr.name == 'label/x%d'"}],
 values: [{name: x%[1]d, expression: "node.labels[?'example.com/rack']"}]}`, i))
}

func teamPolicy(i int) string {
	return policy(fmt.Sprint("t", i), fmt.Sprintf(`match: "ns.labels[?'team'].orValue('') == 't%d'",
 allow: [{name: own, expression: "attr.key.startsWith('t%[1]d.example.com/')"}],
 values: [{name: t%[1]d, expression: "node.labels[?'example.com/rack']"}]}`, i))
}

func projection(i int) string {
	return fmt.Sprintf(`{apiVersion: nodeinfo.dev/v1alpha1, kind: NodeInfoProjection, metadata: {name: p%d},
 spec: {match: "true", labels: {example.com/zone-%[1]d: value/zone}}}`, i)
}

// policyTest loads every policy, and asks for one team's value.
func policyTest(i int) string {
	return fmt.Sprintf(`{apiVersion: nodeinfo.dev/v1alpha1, kind: NodeInfoTest, metadata: {name: t%d}, spec: {policies: [../policies],
 cases: [{name: rack, namespace: a, node: a, workload: Pod/a, expect: {attributes: {value/t%[1]d: r1}}}]}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {team: t%[1]d}}}
---
{apiVersion: v1, kind: Node, metadata: {name: a, labels: {example.com/rack: r1}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {env.nodeinfo.dev/RACK: value/t%[1]d}}, spec: {containers: [{name: a}]}}`, i)
}

// writeConfig gives each cluster a snapshot, and approves the policies in a baseline that they share.
func (e extent) writeConfig(b *testing.B, root string) {
	b.Chdir(root)
	config := "apiVersion: nodeinfo.dev/v1alpha1\nkind: NodeInfoConfig\ntests: [tests]\nclusters:\n"
	for i := range e.clusters {
		name := fmt.Sprint("cluster-", i)
		_, objects := fleet{nodes: e.nodes + i, namespaces: e.namespaces + i, teams: e.teams}.write(b)
		writeInto(b, root, name+".yaml", output(b, "snapshot", "--local", "-f", objects, "-p", "policies", "--cluster-name", name))
		config += fmt.Sprintf("- {name: %s, policies: [policies], files: [%[1]s.yaml, workloads.json, apps], baseline: baseline.yaml}\n", name)
	}
	writeInto(b, root, ".nodeinfo.yaml", config)
	run(b, "check", "--update-baseline")
}

// serve starts a stand-in for an API server, with the chart and some objects, and writes a kubeconfig for it.
func serve(b *testing.B, root string, objects []string) {
	api := apitest.New()
	for _, object := range charttest.Render(b, "") {
		api.Put(apitest.Encode(object))
	}
	for _, object := range objects {
		api.Put(object)
	}
	writeInto(b, root, "kubeconfig", fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: a,
 clusters: [{name: a, cluster: {server: %q}}], contexts: [{name: a, context: {cluster: a}}]}`, api.Listen(b)))
}
