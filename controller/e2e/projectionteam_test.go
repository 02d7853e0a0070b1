//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
)

// The keys under which a team's projection gives value/rack.
const (
	projectedDomain     = "projected.example/"
	projectedLabel      = projectedDomain + "rack-label"
	projectedAnnotation = projectedDomain + "rack"
	projectedEnv        = "NODE_RACK"
)

// projection gives each of the team's pods its rack as a label and as an annotation.
func (team *teamFixture) projection() v1alpha1.ProjectionSpec {
	return v1alpha1.ProjectionSpec{
		Match:       fmt.Sprintf("ns.name == '%s'", team.name),
		Labels:      keys{projectedLabel: string(rack)},
		Annotations: keys{projectedAnnotation: string(rack)},
	}
}

// projectionWithEnv adds an env var. That turns on a webhook for every pod, so a test that counts calls must not run beside it.
func (team *teamFixture) projectionWithEnv() v1alpha1.ProjectionSpec {
	spec := team.projection()
	spec.Env = keys{projectedEnv: string(rack)}
	return spec
}

func (team *teamFixture) projectionManifest(spec v1alpha1.ProjectionSpec) string {
	return manifest(team.t, v1alpha1.NodeInfoProjection{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.APIVersion, Kind: "NodeInfoProjection"},
		ObjectMeta: metav1.ObjectMeta{Name: team.name},
		Spec:       spec,
	})
}

// project applies the team's projection, and returns once new pods get it.
func (team *teamFixture) project(spec v1alpha1.ProjectionSpec) {
	team.t.Helper()
	team.t.Cleanup(func() { check(team.t, kube.DeleteProjection(team.name)) })
	must(kube.ApplyProjection(team.name, spec))(team.t)
	check(team.t, kube.AwaitProjection(team.name))
}

// projected returns the keys that a team's projection may set, and the carriers of env vars.
func projected(all keys) keys {
	kept := maps.Clone(all)
	maps.DeleteFunc(kept, func(key, _ string) bool {
		return !strings.HasPrefix(key, projectedDomain) && !strings.HasPrefix(key, engine.CarrierPrefix)
	})
	return kept
}

// awaitProjected waits until a pod's projected label and annotation are this rack. With no rack, it must have no trace of a projection.
func (team *teamFixture) awaitProjected(name, rack string) *corev1.Pod {
	team.t.Helper()
	return team.awaitPod(name, func(pod *corev1.Pod) error {
		if rack == "" {
			_, hasRecord := pod.Annotations[engine.KeyProjected]
			return errors.Join(same(nil, projected(pod.Labels)), same(nil, projected(pod.Annotations)), same(false, hasRecord))
		}
		return errors.Join(same(rack, pod.Labels[projectedLabel]), same(rack, pod.Annotations[projectedAnnotation]))
	})
}

// readingAnnotation returns a pod that asks for nothing, and mounts the projected annotation as /info/rack.
func (team *teamFixture) readingAnnotation(name string) *corev1.Pod {
	pod := team.pod(name, nil)
	file := corev1.DownwardAPIVolumeFile{Path: "rack", FieldRef: annotationReference(projectedAnnotation)}
	source := corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{Items: []corev1.DownwardAPIVolumeFile{file}}}
	pod.Spec.Volumes = []corev1.Volume{{Name: "info", VolumeSource: source}}
	pod.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "info", MountPath: "/info"}}
	return pod
}

// copyOf returns what a backup tool would submit to restore a pod, under a new name and with no node.
func copyOf(original *corev1.Pod, name string) *corev1.Pod {
	pod := original.DeepCopy()
	pod.ObjectMeta = metav1.ObjectMeta{Namespace: pod.Namespace, Name: name, Labels: pod.Labels, Annotations: pod.Annotations}
	pod.Spec.NodeName, pod.Status = "", corev1.PodStatus{}
	return pod
}

// replicate creates a ReplicaSet of one pod, binds that to a node, and returns its name.
func (team *teamFixture) replicate(name, node string, labels keys, requirements ...metav1.LabelSelectorRequirement) string {
	team.t.Helper()
	template := team.pod("", nil)
	template.Labels = keys{"app": name}
	maps.Copy(template.Labels, labels)
	template.Spec.SchedulerName = cluster.ByHand
	must(kube.Tenant.AppsV1().ReplicaSets(team.name).Create(team.t.Context(), &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: appsv1.ReplicaSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: template.Labels, MatchExpressions: requirements},
			Template: corev1.PodTemplateSpec{ObjectMeta: template.ObjectMeta, Spec: template.Spec},
		},
	}, metav1.CreateOptions{}))(team.t)
	var pods []corev1.Pod
	eventually(team.t, func() error {
		pods = team.podsOf(name)
		return same(1, len(pods))
	})
	check(team.t, cluster.Bind(kube.Tenant, &pods[0], node))
	return pods[0].Name
}

func (team *teamFixture) podsOf(app string) []corev1.Pod {
	team.t.Helper()
	return must(team.pods.List(team.t.Context(), metav1.ListOptions{LabelSelector: "app=" + app}))(team.t).Items
}
