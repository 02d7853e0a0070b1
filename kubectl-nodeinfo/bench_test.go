//go:build linux

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"
)

// plugin is the path of the built plugin, which holds in any folder.
var plugin, _ = filepath.Abs("../bin/kubectl-nodeinfo")

// newFolder, as the last argument, stands for a folder that is empty at each run.
const newFolder = "NEW-FOLDER"

// run runs the built plugin once.
func run(b *testing.B, args ...string) *os.ProcessState { return runInto(b, nil, args...) }

// output runs the built plugin once, and returns what it prints.
func output(b *testing.B, args ...string) string {
	var stdout strings.Builder
	runInto(b, &stdout, args...)
	return stdout.String()
}

// runInto discards the plugin's output if stdout is nil.
func runInto(b *testing.B, stdout io.Writer, args ...string) *os.ProcessState {
	var stderr strings.Builder
	cmd := exec.Command(plugin, args...)
	if last := &cmd.Args[len(args)]; *last == newFolder {
		*last = b.TempDir()
	}
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	// Exit code 1 only means that there are findings.
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 1 {
		b.Fatalf("%v (run `make bench`)\n%s", err, &stderr)
	}
	return cmd.ProcessState
}

// measure times the built plugin as a whole process, and returns its peak memory in MiB.
func measure(b *testing.B, args ...string) float64 {
	forgetOwnPeak(b)
	var peakKiB int64
	var cpu time.Duration
	for b.Loop() {
		process := run(b, args...)
		peakKiB = max(peakKiB, process.SysUsage().(*syscall.Rusage).Maxrss)
		cpu += process.UserTime() + process.SystemTime()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s")
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s")
	return float64(peakKiB) / 1024
}

// forgetOwnPeak lowers this process's peak memory to what it holds now, since Linux starts a child's peak from its parent's.
func forgetOwnPeak(b *testing.B) {
	const resetPeak = "5" // see proc_pid_clear_refs(5)
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0); err != nil {
		b.Fatal(err)
	}
}

const denyOfOwnName = `
{match: "true", deny: [{name: named, expression: "attr.value.contains(ns.name)"}]}`

func BenchmarkAudit(b *testing.B) {
	for _, test := range []struct {
		name string
		fleet
	}{
		{"5000-nodes", fleet{nodes: 5000, namespaces: 1000, teams: 15}},
		{"150000-pods", fleet{nodes: 5000, namespaces: 1000, teams: 15, pods: 150_000}},
		{"projected-pods", fleet{nodes: 5000, namespaces: 1000, teams: 15, pods: 150_000, isProjected: true}},
		{"projected-deployments", fleet{nodes: 5000, namespaces: 1000, teams: 15, deployments: 5000, isProjected: true}},
		{"50000-nodes", fleet{nodes: 50_000, namespaces: 1000, teams: 15}},
		{"every-namespace-differs", fleet{nodes: 5000, namespaces: 1000, teams: 1000}},
		{"rules-read-values", fleet{nodes: 5000, namespaces: 1000, teams: 15, extraPolicy: `
{match: "true", deny: [{name: text, expression: "attr.value.matches('i-[0-9a-f]{8}')"}],
 allow: [{name: mine, expression: "attr.value == ns.labels[?'team'].orValue('-')"}]}`}},
		{"rule-reads-both-names", fleet{nodes: 5000, namespaces: 1000, teams: 15, extraPolicy: denyOfOwnName}},
		{"200-policies", fleet{nodes: 5000, namespaces: 1000, teams: 15, morePolicies: 200}},
		{"2000-policies", fleet{nodes: 5000, namespaces: 1000, teams: 15, morePolicies: 2000}},
	} {
		b.Run(test.name, func(b *testing.B) {
			policies, objects := test.write(b)
			b.ReportMetric(measure(b, "audit", "--local", "-p", policies, "-f", objects, "-o", "json"), "MiB")
		})
	}
}

func BenchmarkTenThousandNamespaces(b *testing.B) {
	policies, objects := fleet{nodes: 5000, namespaces: 10_000, teams: 15}.write(b)
	audit := func(flags ...string) []string {
		return append([]string{"audit", "--local", "-p", policies, "-f", objects}, flags...)
	}
	baseline := filepath.Join(b.TempDir(), "baseline.yaml")
	check := audit("-o", "json", "--baseline", baseline)
	update := audit("-o", "json", "--baseline", baseline, "--update-baseline")

	b.Run("json", func(b *testing.B) { b.ReportMetric(measure(b, audit("-o", "json")...), "MiB") })
	b.Run("yaml", func(b *testing.B) { b.ReportMetric(measure(b, audit("-o", "yaml")...), "MiB") })
	// The first run writes the baseline, and any other finds it up to date.
	b.Run("update", func(b *testing.B) { b.ReportMetric(measure(b, update...), "MiB") })
	b.Run("baseline", func(b *testing.B) {
		run(b, update...)
		b.ReportMetric(measure(b, check...), "MiB")
	})
}

func BenchmarkSnapshot(b *testing.B) {
	policies, objects := fleet{nodes: 5000, namespaces: 1000, teams: 15, extraPolicy: denyOfOwnName}.write(b)
	b.ReportMetric(measure(b, "snapshot", "--local", "-p", policies, "-f", objects), "MiB")
}

func BenchmarkSuggest(b *testing.B) {
	cluster, folder := fleet{nodes: 5000, namespaces: 1000, teams: 15}, b.TempDir()
	policies, objects := cluster.write(b)
	writeInto(b, folder, "lacking.json", lacking(times(5000, cluster.deployment)))
	b.ReportMetric(measure(b, "suggest", "--local", "-p", policies, "-f", objects, "-f", folder), "MiB")
}

func BenchmarkTables(b *testing.B) {
	policies, objects := fleet{nodes: 5000, namespaces: 1000, teams: 1000}.write(b)
	b.Run("many", func(b *testing.B) {
		b.ReportMetric(measure(b, "audit", "--local", "-p", policies, "-f", objects, "-o", "wide"), "MiB")
	})
	b.Run("long", func(b *testing.B) {
		b.ReportMetric(measure(b, "eval", "node.name", "--local", "-f", objects, "-o", "wide"), "MiB")
	})
}

func BenchmarkPreviewDeployments(b *testing.B) {
	policies, objects := fleet{nodes: 5000, namespaces: 1000, teams: 15, deployments: 500}.write(b)
	b.ReportMetric(measure(b, "preview", "--local", "-A", "-p", policies, "-f", objects, "-o", "json"), "MiB")
}

func BenchmarkPreviewProjected(b *testing.B) {
	policies, objects := fleet{nodes: 5000, namespaces: 1000, teams: 15, deployments: 500, isProjected: true}.write(b)
	b.ReportMetric(measure(b, "preview", "--local", "-A", "-p", policies, "-f", objects, "-o", "json"), "MiB")
}

func BenchmarkQuickstartPreview(b *testing.B) {
	measure(b, "preview", "--local", "-f", "../examples/quickstart")
}
