//go:build e2e

package bench

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
)

const projectedZone = "example.com/zone"

// projection gives the pods that have the label "app" as many attributes as a pod that asks gets.
func projection() v1alpha1.ProjectionSpec {
	return v1alpha1.ProjectionSpec{
		Match:       "true",
		PodSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: metav1.LabelSelectorOpExists}}},
		Labels:      map[string]string{"example.com/type": asked[2], "example.com/kernel": asked[1]},
		Annotations: map[string]string{projectedZone: asked[0]},
	}
}

func project(b *testing.B, spec v1alpha1.ProjectionSpec) {
	_, err := kube.ApplyProjection("bench", spec)
	check(b, err)
	check(b, kube.AwaitProjection("bench"))
}

func unaskingPod(namespace, name string) *corev1.Pod {
	pod := cluster.NewPod(namespace, name, nil)
	pod.Spec.SchedulerName = cluster.ByHand
	return pod
}

// newOwner creates a Job that no controller acts on.
func newOwner(b *testing.B, namespace, name string) []metav1.OwnerReference {
	template := corev1.PodTemplateSpec{Spec: unaskingPod("", "").Spec}
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	job, err := kube.BatchV1().Jobs(namespace).Create(b.Context(), &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       batchv1.JobSpec{ManagedBy: new("example.com/nobody"), Template: template},
	}, metav1.CreateOptions{})
	check(b, err)
	return []metav1.OwnerReference{*metav1.NewControllerRef(job, batchv1.SchemeGroupVersion.WithKind("Job"))}
}

// benchProjectedBinds creates and binds pods as [measureBinds] does. In each round, pods with no projection in the cluster
// take turns with pods that a projection does not cover. Then plain pods take turns with projected ones.
func benchProjectedBinds(b *testing.B) {
	growNodes(b, max(nodeTotal, 1000))
	install(b)
	defer func() { check(b, kube.DeleteProjection("bench")) }()
	writesBefore := must(kube.Metric("nodeinfo_patches_total"))(b)
	results := samples{}
	for range rounds {
		namespace := fmt.Sprint("round-", time.Now().UnixNano())
		check(b, kube.AddNamespace(namespace, nil))
		t := timings{}
		place := func(kind string, i int, owners []metav1.OwnerReference) {
			pod := unaskingPod(namespace, fmt.Sprint(kind, "-", i))
			if pod.OwnerReferences = owners; owners != nil {
				pod.Labels = map[string]string{"app": "projected"}
			}
			t.time(b, kind+"-create", func() error {
				pod = create(b, pod)
				return nil
			})
			time.Sleep(5 * time.Millisecond)
			t.time(b, kind, func() error { return cluster.Bind(kube, pod, nodeName(i)) })
		}
		// The turns are short, since the machine's speed drifts.
		const turns = 6
		for turn := range turns {
			placeSome := func(kind string) {
				time.Sleep(time.Second)
				for i := turn; i < podsPerRound; i += turns {
					place(kind, i, nil)
				}
			}
			check(b, kube.DeleteProjection("bench"))
			placeSome("none")
			project(b, projection())
			placeSome("uncovered")
		}
		shared := newOwner(b, namespace, "shared")
		for i := range podsPerRound {
			place("projected", i, shared)
			place("plain", i, nil)
			place("first-of-owner", i+podsPerRound, newOwner(b, namespace, fmt.Sprint("job-", i)))
		}
		for over, under := range map[string]string{
			"uncovered": "none", "uncovered-create": "none-create", "projected": "plain", "first-of-owner": "plain",
		} {
			results.add(over+"-ms", t.milliseconds(over, 50))
			results.add(over+"-ratio", t.milliseconds(over, 50)/t.milliseconds(under, 50))
		}
		wantProjected(b, namespace, projectedZone, 2*podsPerRound)
		check(b, kube.CoreV1().Pods(namespace).DeleteCollection(b.Context(), *metav1.NewDeleteOptions(0), metav1.ListOptions{}))
	}
	if writes := must(kube.Metric("nodeinfo_patches_total"))(b) - writesBefore; writes > 0 {
		b.Fatalf("%v pods did not get all at their bind", writes)
	}
	results.report(b)
}

// wantProjected fails unless so many pods of a namespace, or of all, have an annotation.
func wantProjected(b *testing.B, namespace, key string, want int) {
	all, err := podsOf(kube.Config).Namespace(namespace).List(b.Context(), metav1.ListOptions{})
	check(b, err)
	got := 0
	for _, pod := range all.Items {
		if pod.Annotations[key] != "" {
			got++
		}
	}
	if got != want {
		b.Fatalf("%d pods have %s, want %d", got, key, want)
	}
}

// deniedNamespaces is how many namespaces lose an attribute in [timeDeny].
const deniedNamespaces = 5

// benchNewProjection gives every pod a new key in each round. A deny is applied meanwhile, whose time counts against the
// projection's rate. The bare rate is measured as in [benchWithdrawal].
func benchNewProjection(b *testing.B) {
	install(b)
	growNodes(b, max(nodeTotal, 1000))
	growPods(b, max(podTotal, 10_000))
	install(b)
	defer func() { check(b, kube.DeleteProjection("bench")) }()
	leader, err := kube.Leader()
	check(b, err)
	results := samples{}
	spec := projection()
	for round := range 3 {
		alone := timeDeny(b)
		undoDeny(b, leader)
		before := patchSeconds(b, asController(b), 0, podTotal/2)

		key := fmt.Sprint(projectedZone, "-", round)
		spec.Labels[key], spec.Annotations[key] = asked[2], asked[0]
		wantWrites := int(metric(b, leader, "nodeinfo_patches_total", "applied")) + podTotal + deniedNamespaces*podsPerNamespace
		start := time.Now()
		project(b, spec)
		time.Sleep(5 * time.Second)
		meanwhile := timeDeny(b)
		awaitPatches(b, leader, wantWrites)
		rate := float64(podTotal) / time.Since(start).Seconds()
		wantProjected(b, metav1.NamespaceAll, key, podTotal)
		undoDeny(b, leader)

		bare := float64(podTotal) / (before + patchSeconds(b, asController(b), podTotal/2, podTotal))
		results.add("bare-patches/s", bare)
		results.add("projected/s", rate)
		results.add("%-of-bare", 100*rate/bare)
		results.add("deny-alone-s", alone.Seconds())
		results.add("deny-meanwhile-s", meanwhile.Seconds())
		results.add("deny-ratio", meanwhile.Seconds()/alone.Seconds())
	}
	results.report(b)
}

// timeDeny denies an attribute that is not projected to some namespaces, and returns the time until all their pods have lost it.
func timeDeny(b *testing.B) time.Duration {
	denied := engine.Attribute(asked[1])
	var watchers errgroup.Group
	for i := range deniedNamespaces {
		pods := podsOf(kube.Config).Namespace(fmt.Sprint("team-", i))
		list, err := pods.List(b.Context(), metav1.ListOptions{Limit: 1})
		check(b, err)
		changes, err := pods.Watch(b.Context(), metav1.ListOptions{ResourceVersion: list.ResourceVersion})
		check(b, err)
		watchers.Go(func() error {
			defer changes.Stop()
			hasLost := map[string]bool{}
			for change := range changes.ResultChan() {
				if pod, isPod := change.Object.(metav1.Object); isPod && pod.GetAnnotations()[denied.AnnotationKey()] == "" {
					hasLost[pod.GetName()] = true
				}
				if len(hasLost) == podsPerNamespace {
					return nil
				}
			}
			return errors.New("the watch has ended")
		})
	}
	start := time.Now()
	_, err := kube.ApplyPolicy("narrow", engine.PolicySpec{
		Match: fmt.Sprintf("ns.name.matches('^team-[0-%d]$')", deniedNamespaces-1),
		Deny:  []engine.Rule{{Name: "one", Expression: fmt.Sprintf("attr.name == '%s'", denied)}},
	})
	check(b, errors.Join(err, watchers.Wait()))
	return time.Since(start)
}

func undoDeny(b *testing.B, leader cluster.Replica) {
	awaitIdle(b, leader)
	wantWrites := int(metric(b, leader, "nodeinfo_patches_total", "applied")) + deniedNamespaces*podsPerNamespace
	check(b, kube.DeletePolicy("narrow"))
	awaitPatches(b, leader, wantWrites)
	awaitIdle(b, leader)
}
