//go:build e2e

package bench

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
)

// standIn passes every request on to the API server, but for the list of all pods, which it makes up.
// It returns the path of a kubeconfig.
func standIn(b *testing.B, podCount int, podAt func(i int) corev1.Pod) string {
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(kube.Config.Host))(b))
	forward.Transport, forward.FlushInterval = must(rest.TransportFor(kube.Config))(b), -1
	server := httptest.NewServer(http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		query := request.URL.Query()
		if request.URL.Path != "/api/v1/pods" || query.Has("watch") || query.Has("fieldSelector") {
			forward.ServeHTTP(writer, request)
			return
		}
		stored, err := kube.CoreV1().Pods("").List(request.Context(), metav1.ListOptions{Limit: 1})
		if err != nil {
			http.Error(writer, err.Error(), http.StatusBadGateway)
			return
		}
		from, _ := strconv.Atoi(query.Get("continue")) // The first page has none.
		limit, _ := strconv.Atoi(query.Get("limit"))
		page := &corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}}
		page.ResourceVersion = stored.ResourceVersion
		for i := from; i < min(from+limit, podCount); i++ {
			page.Items = append(page.Items, podAt(i))
		}
		if from+limit < podCount {
			page.Continue = strconv.Itoa(from + limit)
		}
		writer.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
		_ = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme).Encode(page, writer) // The controller would ask again.
	}))
	b.Cleanup(server.Close)
	path := filepath.Join(b.TempDir(), "kubeconfig")
	const kubeconfig = `{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q}}]}`
	check(b, os.WriteFile(path, fmt.Appendf(nil, kubeconfig, server.URL), 0o600))
	return path
}

// projectedPods returns pods in ReplicaSets of five, each of which has all that the projection gives.
func projectedPods(spec v1alpha1.ProjectionSpec) func(i int) corev1.Pod {
	compiledPolicy, _ := engine.Compile(&engine.NodeInfoPolicy{ObjectMeta: metav1.ObjectMeta{Name: "bench"}, Spec: policy()})
	compiledProjection, _ := engine.CompileProjection(&v1alpha1.NodeInfoProjection{ObjectMeta: metav1.ObjectMeta{Name: "bench"}, Spec: spec})
	namespace := engine.NewNamespace(&corev1.Namespace{})
	set, matching := engine.NewPolicySet(compiledPolicy), engine.NewProjectionSet(compiledProjection).In(namespace)
	uid := func(kind, i int) types.UID { return types.UID(fmt.Sprintf("%08d-0000-0000-0000-%012d", kind, i)) }
	return func(i int) corev1.Pod {
		pod := unaskingPod(podKey(i))
		workload := fmt.Sprint("workload-", i/5)
		pod.UID, pod.ResourceVersion = uid(0, i), strconv.Itoa(100_000_000+i)
		pod.Labels, pod.Annotations = map[string]string{"app": workload}, map[string]string{}
		pod.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: workload + "-5d8f9c7b6d", UID: uid(1, i/5), Controller: new(true)},
		}
		pod.Spec.NodeName, pod.Status.Phase = nodeName(i%nodeTotal), corev1.PodRunning
		coverage := matching.Cover(pod.Labels)
		wiring, _ := engine.AddProjectedEnv(pod, coverage, func(engine.Attribute) bool { return true })
		pod = wiring.Pod
		projected := set.Decide(namespace, engine.NewNode(newNode(i%nodeTotal))).DeliverProjected(engine.Projecting{
			Coverage: coverage, Subject: engine.ReadSubject(pod, engine.Request{}), Owner: engine.KnownSelector(nil),
		})
		maps.Copy(pod.Labels, textsOf(projected.LabelEdits))
		maps.Copy(pod.Annotations, textsOf(projected.AnnotationEdits))
		return *pod
	}
}

func textsOf(edits map[string]*string) map[string]string {
	texts := map[string]string{}
	for key, text := range edits {
		texts[key] = *text
	}
	return texts
}

// benchAllProjected takes the peak memory with 150,000 pods that ask for nothing, and are all projected. They come from a stand-in.
// Every namespace asks for its list. Then a second projection selects on another label, so that every pod is read again.
func benchAllProjected(b *testing.B) {
	const podCount = 150_000
	install(b)
	spec := projection()
	spec.Env = map[string]string{"ZONE": asked[0]}
	project(b, spec)
	b.Cleanup(func() {
		must(cluster.Run("", "kubectl", "delete", "nodeinfoprojections", "--all"))(b)
		uninstall(b)
	})
	uninstall(b)
	growNodes(b, 5000)
	inParallel(b, 0, podCount/podsPerNamespace, func(i int) error { return kube.AddNamespace(fmt.Sprint("team-", i), nil) })
	installWithoutReplicas(b)
	// The API server cannot reach a plain process.
	must(cluster.Run("", "kubectl", "patch", "validatingwebhookconfiguration", "nodeinfo",
		"-p", `{"webhooks": [{"name": "projections.nodeinfo.dev", "failurePolicy": "Ignore"}]}`))(b)

	start := time.Now()
	leader, process := startPlainProcess(b, standIn(b, podCount, projectedPods(spec)), 0)
	awaitCovered := func(name string) {
		must(cluster.Run("", "kubectl", "wait", "nodeinfoprojection/"+name, fmt.Sprint("--for=jsonpath={.status.pods}=", podCount), "--timeout=10m"))(b)
		awaitIdle(b, leader)
	}
	awaitCovered("bench")
	b.ReportMetric(time.Since(start).Seconds(), "all-checked-s")
	b.ReportMetric(peakMiB(b, process), "before-lists-peak-MiB")
	listEveryNamespace(b, leader)
	b.ReportMetric(peakMiB(b, process), "peak-MiB")

	spec.PodSelector.MatchExpressions[0] = metav1.LabelSelectorRequirement{Key: "other", Operator: metav1.LabelSelectorOpDoesNotExist}
	must(kube.ApplyProjection("second", spec))(b)
	awaitCovered("second")
	b.ReportMetric(peakMiB(b, process), "read-again-peak-MiB")
	b.ReportMetric(metric(b, leader, "process_cpu_seconds_total"), "cpu-s")
	if projected, writes := metric(b, leader, "nodeinfo_projected_pods"), metric(b, leader, "nodeinfo_patches_total"); projected != podCount || writes > 0 {
		b.Fatalf("%v pods are projected, and there were %v writes", projected, writes)
	}
}
