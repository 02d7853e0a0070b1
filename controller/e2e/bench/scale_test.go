//go:build e2e

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/checkout"
)

// peakMiB is the most memory that the process has had resident, its own code included.
func peakMiB(b *testing.B, process *os.Process) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
	check(b, err)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kiB float64
	_, err = fmt.Sscan(line, &kiB)
	check(b, err)
	return kiB / 1024
}

func metric(b *testing.B, replica cluster.Replica, name string, labelValues ...string) float64 {
	value, err := replica.Metric(name, labelValues...)
	check(b, err)
	return value
}

// benchWithdrawal denies one more attribute in each round. The bare rate is that of patching an annotation
// as the controller's user, half the pods before and half after. The floor is with nothing installed.
func benchWithdrawal(b *testing.B) {
	install(b) // so that the policy is there before the controller first sees the pods
	growNodes(b, max(nodeTotal, 1000))
	growPods(b, 10_000)
	results := samples{}
	peak := 0.0
	for round := range asked {
		uninstall(b)
		floor := float64(podTotal) / patchSeconds(b, kube.Config, 0, podTotal)
		install(b, asked[:round]...)
		before := patchSeconds(b, asController(b), 0, podTotal/2)
		leader, err := kube.Leader()
		check(b, err)
		if writes := metric(b, leader, "nodeinfo_patches_total"); writes != 0 {
			b.Fatalf("%v writes at rest", writes)
		}
		rate := withdrawalRate(b, leader, asked[:round+1])
		bare := float64(podTotal) / (before + patchSeconds(b, asController(b), podTotal/2, podTotal))
		results.add("floor-patches/s", floor)
		results.add("bare-patches/s", bare)
		results.add("withdrawals/s", rate)
		results.add("%-of-bare", 100*rate/bare)
		results.add("%-of-floor", 100*rate/floor)
		process, err := leader.Process()
		check(b, err)
		peak = max(peak, peakMiB(b, process))
	}
	results.report(b)
	b.ReportMetric(peak, "leader-peak-MiB")
}

func asController(b *testing.B) *rest.Config {
	accounts := kube.CoreV1().ServiceAccounts(cluster.System)
	token, err := accounts.CreateToken(b.Context(), "nodeinfo", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	check(b, err)
	config := rest.CopyConfig(kube.Config)
	config.BearerToken = token.Status.Token
	return config
}

func podsOf(config *rest.Config) metadata.Getter {
	return metadata.NewForConfigOrDie(config).Resource(corev1.SchemeGroupVersion.WithResource("pods"))
}

func patchSeconds(b *testing.B, config *rest.Config, from, to int) float64 {
	client := podsOf(config)
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"bare": "%d"}}}`, time.Now().Unix())
	start := time.Now()
	inParallel(b, from, to, func(i int) error {
		namespace, name := podKey(i)
		_, err := client.Namespace(namespace).Patch(b.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
	return time.Since(start).Seconds()
}

// awaitPatches waits until the leader has applied so many patches in all.
func awaitPatches(b *testing.B, leader cluster.Replica, count int) {
	check(b, cluster.Poll(10*time.Minute, func() error {
		time.Sleep(300 * time.Millisecond)
		if done := int(metric(b, leader, "nodeinfo_patches_total", "applied")); done < count {
			return fmt.Errorf("%d pods were patched", done)
		}
		return nil
	}))
}

func withdrawalRate(b *testing.B, leader cluster.Replica, denied []string) float64 {
	start := time.Now()
	_, err := kube.ApplyPolicy("bench", policy(denied...))
	check(b, err)
	awaitPatches(b, leader, podTotal)
	rate := float64(podTotal) / time.Since(start).Seconds()

	all, err := podsOf(kube.Config).List(b.Context(), metav1.ListOptions{})
	check(b, err)
	for _, pod := range all.Items {
		if _, kept := pod.Annotations[engine.Attribute(denied[len(denied)-1]).AnnotationKey()]; kept {
			b.Fatalf("%s still has %v", pod.Name, pod.Annotations)
		}
	}
	return rate
}

// installWithoutReplicas leaves the chart and the policy in the cluster, and no controller.
func installWithoutReplicas(b *testing.B) {
	_, err := cluster.Run("", "helm", "install", "nodeinfo", checkout.Path("controller/chart"),
		"-n", cluster.System, "--set=replicas=0")
	check(b, err)
}

// startPlainProcess runs the image's binary outside the cluster until the benchmark ends, and returns once it has so many pods.
func startPlainProcess(b *testing.B, kubeconfig string, podCount int) (cluster.Replica, *os.Process) {
	const chartMemoryLimit = 384 << 20
	binary := checkout.Path("bin/controller-" + runtime.GOARCH)
	controller := exec.CommandContext(b.Context(), binary, "--kubeconfig="+kubeconfig, "--log-level=warn")
	controller.Env = append(os.Environ(), fmt.Sprint("MEMORY_LIMIT=", chartMemoryLimit))
	controller.Stderr = os.Stderr
	check(b, controller.Start())
	b.Cleanup(func() { _ = controller.Wait() })
	var leader cluster.Replica
	leader.Status.PodIP = "127.0.0.1"
	check(b, cluster.Poll(10*time.Minute, func() error {
		if count, err := leader.Metric("nodeinfo_pods"); err != nil || int(count) < podCount {
			return fmt.Errorf("it has %v pods: %w", count, err)
		}
		return nil
	}))
	return leader, controller.Process
}

// benchLargest runs the controller as a plain process, as the cluster has no room left for a scheduler.
// It takes the peak memory twice: with one policy, and with a set that is at its limit.
// Each time, every namespace has asked for its list.
func benchLargest(b *testing.B) {
	install(b) // for the CRD and the policy, which outlast it
	uninstall(b)
	kube.StopControllers()
	growNodes(b, 5000)
	growPods(b, 150_000)
	installWithoutReplicas(b)

	start := time.Now()
	leader, process := startPlainProcess(b, os.Getenv("KUBECONFIG"), podTotal)
	b.ReportMetric(time.Since(start).Seconds(), "sync-s")
	awaitIdle(b, leader)
	b.ReportMetric(time.Since(start).Seconds(), "all-checked-s")
	b.ReportMetric(metric(b, leader, "process_cpu_seconds_total"), "cpu-s")
	b.ReportMetric(metric(b, leader, "nodeinfo_patches_total"), "writes")
	b.ReportMetric(peakMiB(b, process), "before-lists-peak-MiB")
	listEveryNamespace(b, leader)
	b.ReportMetric(peakMiB(b, process), "peak-MiB")

	added := fillPolicySet(b)
	check(b, cluster.Poll(time.Minute, func() error {
		if count, err := leader.Metric("nodeinfo_policies"); err != nil || int(count) <= added {
			return fmt.Errorf("it has %v policies: %w", count, err)
		}
		return nil
	}))
	// A new rule that applies everywhere has every pod decided again, so that garbage builds up too.
	before := metric(b, leader, "nodeinfo_evaluations_total")
	_, err := kube.ApplyPolicy("bench", policy("label/example.com/absent"))
	check(b, err)
	check(b, cluster.Poll(10*time.Minute, func() error {
		if done := int(metric(b, leader, "nodeinfo_evaluations_total") - before); done < podTotal {
			return fmt.Errorf("%d pods were decided", done)
		}
		return nil
	}))
	listEveryNamespace(b, leader)
	b.ReportMetric(peakMiB(b, process), "full-set-peak-MiB")
}
