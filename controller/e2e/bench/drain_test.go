//go:build e2e

package bench

import (
	"bufio"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/internal/checkout"
)

// printChanges prints the text of a file each time that it changes.
const printChanges = `while true; do now=$(cat /etc/node/state); [ "$now" = "$last" ] || echo "$now"; last=$now; usleep 20000; done`

// benchDrainNotice installs examples/drain-notice, and times a taint until a container has printed the new text of its file.
func benchDrainNotice(b *testing.B) {
	const changes = 20
	kubectl := func(args ...string) { must(cluster.Run("", "kubectl", args...))(b) }
	recipe := []string{"-f", checkout.Path("examples/drain-notice/policy.yaml"), "-f", checkout.Path("examples/drain-notice/projection.yaml")}
	install(b)
	check(b, kube.AddNamespace("batch", nil))
	kubectl(append([]string{"apply"}, recipe...)...)
	defer kubectl(append([]string{"delete"}, recipe...)...)
	check(b, kube.AwaitProjection("drain-notice"))

	pod := cluster.NewPod("batch", "worker", nil)
	pod.Spec.Containers[0].Command = []string{"sh", "-c", printChanges}
	pod.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "node", MountPath: "/etc/node"}}
	file := corev1.DownwardAPIVolumeFile{
		Path: "state", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['example.com/node-state']"},
	}
	pod.Spec.Volumes = []corev1.Volume{{Name: "node", VolumeSource: corev1.VolumeSource{
		DownwardAPI: &corev1.DownwardAPIVolumeSource{Items: []corev1.DownwardAPIVolumeFile{file}},
	}}}
	create(b, pod)
	defer kubectl("delete", "pod", "worker", "-n", "batch")
	kubectl("wait", "--for=condition=Ready", "pod/worker", "-n", "batch", "--timeout=2m")
	log := must(kube.CoreV1().Pods("batch").GetLogs("worker", &corev1.PodLogOptions{Follow: true}).Stream(b.Context()))(b)
	defer log.Close()
	lines := bufio.NewScanner(log)
	await := func(want string) error {
		if !lines.Scan() || lines.Text() != want {
			return fmt.Errorf("the container printed %q, want %q: %w", lines.Text(), want, lines.Err())
		}
		return nil
	}
	check(b, await("serving"))

	t := timings{}
	taint := func(taints, want string) {
		time.Sleep(3 * time.Second)
		t.time(b, "delay", func() error {
			must(kube.Patch("/api/v1/nodes/"+cluster.Node, `{"spec": {"taints": `+taints+`}}`))(b)
			return await(want)
		})
	}
	for range changes / 2 {
		taint(`[{"key": "karpenter.sh/disrupted", "effect": "NoSchedule"}]`, "draining")
		taint("null", "serving")
	}
	b.ReportMetric(t.milliseconds("delay", 50), "median-ms")
	b.ReportMetric(t.milliseconds("delay", 99), "longest-ms")
}
