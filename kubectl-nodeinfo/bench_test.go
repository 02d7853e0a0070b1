//go:build linux

package main

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// measure runs the built plugin as a whole process, and returns its peak memory in MiB.
func measure(b *testing.B, args ...string) float64 {
	var peakKiB int64
	var cpu time.Duration
	for b.Loop() {
		var stderr strings.Builder
		cmd := exec.Command("../bin/kubectl-nodeinfo", args...)
		cmd.Stderr = &stderr
		// Exit code 1 only means that there are findings.
		if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 1 {
			b.Fatalf("%v (run `make bench`)\n%s", err, &stderr)
		}
		peakKiB = max(peakKiB, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s")
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s")
	return float64(peakKiB) / 1024
}

func BenchmarkAudit(b *testing.B) {
	for _, test := range []struct {
		name string
		fleet
	}{
		{"5000-nodes", fleet{nodes: 5000, namespaces: 1000, teams: 15}},
		{"150000-pods", fleet{nodes: 5000, namespaces: 1000, teams: 15, pods: 150_000}},
		{"50000-nodes", fleet{nodes: 50_000, namespaces: 1000, teams: 15}},
		{"every-namespace-differs", fleet{nodes: 5000, namespaces: 1000, teams: 1000}},
		{"rules-read-values", fleet{nodes: 5000, namespaces: 1000, teams: 15, extraPolicy: `
{match: "true", deny: [{name: text, expression: "attr.value.matches('i-[0-9a-f]{8}')"}],
 allow: [{name: mine, expression: "attr.value == ns.labels[?'team'].orValue('-')"}]}`}},
	} {
		b.Run(test.name, func(b *testing.B) {
			policies, objects := test.write(b)
			b.ReportMetric(measure(b, "audit", "--local", "-p", policies, "-f", objects, "-o", "json"), "MiB")
		})
	}
}

func BenchmarkQuickstartPreview(b *testing.B) {
	measure(b, "preview", "--local", "-f", "../examples/quickstart")
}
