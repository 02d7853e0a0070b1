//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// writeClusters writes a repository whose clusters share 200 policies and a baseline, and returns its configuration.
func writeClusters(b *testing.B, clusters int) string {
	root := b.TempDir()
	config := "apiVersion: nodeinfo.dev/v1alpha1\nkind: NodeInfoConfig\nclusters:\n"
	teams := teamPolicies(`ns.labels[?'team'].orValue('') == '#'`, `attr.key.startsWith('#.example.com/')`, `node.labels[?'example.com/rack']`)
	writeInto(b, root, "policies/teams.yaml", strings.ReplaceAll(teams, "team-", "t"))
	writeInto(b, root, "policies/guardrails.yaml", readFile(b, "../policies/guardrails.yaml"))
	for i := range clusters {
		name := fmt.Sprint("cluster-", i)
		_, objects := fleet{nodes: 100 + i, namespaces: 200 + i, teams: 200}.write(b)
		snapshot := output(b, "snapshot", "--local", "-f", objects, "-p", filepath.Join(root, "policies"), "--cluster-name", name)
		writeInto(b, root, name+".yaml", snapshot)
		config += fmt.Sprintf("- {name: %s, policies: [policies], files: [%[1]s.yaml], baseline: baseline.yaml}\n", name)
	}
	writeInto(b, root, ".nodeinfo.yaml", config)
	path := filepath.Join(root, ".nodeinfo.yaml")
	run(b, "check", "--config", path, "--update-baseline")
	return path
}

func BenchmarkCheck(b *testing.B) {
	for _, clusters := range []int{1, 12, 120} {
		b.Run(fmt.Sprint(clusters, "-clusters"), func(b *testing.B) {
			b.ReportMetric(measure(b, "check", "--config", writeClusters(b, clusters)), "MiB")
		})
	}
}

// writeApps writes a repository with 15 files and one overlay for each app. One app in 60 uses nodeinfo.
func writeApps(b *testing.B, root string, apps int) {
	for i := range apps {
		annotations := "{}"
		if i%60 == 0 {
			annotations = "{env.nodeinfo.dev/RACK: value/rack}"
		}
		write := func(name, format string) {
			writeInto(b, root, fmt.Sprintf("app-%d/%s", i, name), fmt.Sprintf("# App %[1]d\n"+format, i, annotations))
		}
		resources := "namespace.yaml, app.yaml"
		for part := range 10 {
			resources += fmt.Sprintf(", part-%d.yaml", part)
			write(fmt.Sprintf("base/part-%d.yaml", part), fmt.Sprintf("apiVersion: v1\nkind: Service\nmetadata: {name: part-%d}\n", part)+
				"spec:\n  selector: {app: app-%[1]d}\n  ports:\n  - {name: http, port: 80}\n  - {name: metrics, port: 9090}\n")
		}
		write("base/namespace.yaml", "apiVersion: v1\nkind: Namespace\nmetadata: {name: app-%[1]d}\n")
		write("base/app.yaml", "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: app}\nspec:\n  template:\n"+
			"    metadata: {annotations: %[2]s}\n    spec: {containers: [{name: app, image: app}]}\n")
		write("base/kustomization.yaml", "resources: ["+resources+"]\n")
		write("prod/replicas.yaml", "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: app}\nspec: {replicas: 3}\n")
		write("prod/kustomization.yaml", "namespace: app-%[1]d\nresources: [../base]\npatches: [{path: replicas.yaml}]\n")
	}
}

func BenchmarkLintRepository(b *testing.B) {
	for _, apps := range []int{300, 3000} {
		b.Run(fmt.Sprint(apps, "-overlays"), func(b *testing.B) {
			root := b.TempDir()
			writeApps(b, root, apps)
			b.ReportMetric(measure(b, "lint", root), "MiB")
		})
	}
}
