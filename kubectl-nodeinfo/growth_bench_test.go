//go:build linux

package main

import (
	"fmt"
	"strings"
	"testing"
)

// directions holds the ways in which an input can grow. Each gives ten times the usual size.
var directions = map[string]func(*extent){
	"nodes":       func(e *extent) { e.nodes *= 10 },
	"namespaces":  func(e *extent) { e.namespaces *= 10 },
	"policies":    func(e *extent) { e.sharedPolicies *= 10 },
	"teams":       func(e *extent) { e.teams *= 10 },
	"projections": func(e *extent) { e.projections *= 10 },
	"workloads":   func(e *extent) { e.workloads *= 10 },
	"pods":        func(e *extent) { e.pods *= 10 },
	"files":       func(e *extent) { e.overlays, e.tests = 10*e.overlays, 10*e.tests },
	"clusters":    func(e *extent) { e.clusters *= 10 },
}

var usualExtent = extent{
	nodes: 500, namespaces: 200, sharedPolicies: 200, teams: 200, projections: 3,
	workloads: 200, pods: 1000, overlays: 30, tests: 20, clusters: 2,
}

// growthCommands holds each command, as it is run at the root of a repository, with the directions that it has.
// install, version and completion read no input.
var growthCommands = []struct{ name, args, directions string }{
	{"audit", "audit --local -p policies -f cluster.json -f workloads.json -f pods.json -o json", "nodes namespaces policies teams workloads pods"},
	{"audit-projected", "audit --local -p policies -p projections.yaml -f cluster.json -f workloads.json -f pods.json -o json",
		"nodes namespaces projections workloads pods"},
	{"audit-baseline", "audit --local -p policies -f cluster.json --baseline baseline.yaml -o json", "nodes namespaces policies teams"},
	{"audit-unused", "audit --local -p policies -f cluster.json -f workloads.json --unused -o json", "nodes namespaces policies teams workloads"},
	{"audit-repeated", "audit --local -p overhaul -f cluster.json -f workloads.json --unused -o json", "teams"},
	{"audit-html", "audit --local -p policies -f cluster.json -f workloads.json -o html", "nodes namespaces policies teams workloads"},
	{"check", "check", "nodes namespaces policies teams workloads files clusters"},
	{"diff", "diff --local --from old -p policies -f cluster.json -f workloads.json -o json", "nodes namespaces policies teams workloads"},
	{"doctor", "doctor --kubeconfig kubeconfig -n ns-0", "nodes namespaces policies teams pods"},
	{"eval", "eval node.labels --local -f cluster.json -o json", "nodes"},
	{"init", "init --local -f cluster.json " + newFolder, "nodes namespaces"},
	{"lint", "lint policies projections.yaml workloads.json apps tests", "policies teams projections workloads files"},
	{"list", "list --local -n ns-0 -p policies -f cluster.json", "nodes namespaces policies teams"},
	{"preview", "preview --local -A -p policies -f cluster.json -f workloads.json -o json", "nodes namespaces policies teams workloads"},
	{"preview-projected", "preview --local -A -p policies -p projections.yaml -f cluster.json -f workloads.json -o json",
		"nodes projections workloads"},
	{"snapshot", "snapshot --local -p policies -f cluster.json", "nodes namespaces policies teams"},
	{"suggest", "suggest --local -p policies -f cluster.json -f lacking.json", "nodes namespaces policies teams workloads"},
	{"suggest-narrow", "suggest --narrow --local -p policies -f cluster.json -f workloads.json", "nodes namespaces policies teams workloads"},
	{"test", "test tests", "policies teams files"},
	{"verify", "verify --local --from old -p policies --guarantee guardrails.yaml", "policies teams"},
	{"verify-overhaul", "verify --local --from policies -p overhaul", "teams"},
	{"wire", "wire -f workloads.json", "workloads"},
}

// BenchmarkGrowth runs each command on a repository of the usual size, and on one that is ten times as large in one direction.
func BenchmarkGrowth(b *testing.B) {
	for _, command := range growthCommands {
		for direction := range strings.FieldsSeq("usual " + command.directions) {
			b.Run(fmt.Sprint(command.name, "/", direction), func(b *testing.B) {
				size := usualExtent
				if direction != "usual" {
					directions[direction](&size)
				}
				args := strings.Fields(command.args)
				b.Chdir(size.writeFor(b, args))
				b.ReportMetric(measure(b, args...), "MiB")
			})
		}
	}
}
