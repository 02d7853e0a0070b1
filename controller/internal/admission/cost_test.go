// The race detector makes these evaluations take minutes, and they run one at a
// time, so it has nothing to find in them. "make test" runs this file.
//go:build !race

package admission

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// withReferences replaces the pod's containers with ones whose env vars all refer to one annotation.
func withReferences(pod *corev1.Pod, containers, variables int, key string) {
	c := corev1.Container{}
	for i := range variables {
		selector := &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + key + "']"}
		c.Env = append(c.Env, corev1.EnvVar{Name: fmt.Sprint("V", i), ValueFrom: &corev1.EnvVarSource{FieldRef: selector}})
	}
	pod.Spec.Containers = slices.Repeat([]corev1.Container{c}, containers)
}

// controlCharacters returns the annotations that are longest when written as text.
func controlCharacters() keys {
	all := manyKeys(300)
	all["my-nodeinfo.dev/x"] = strings.Repeat("\x01", 255<<10)
	return all
}

// largestLabels returns as many bytes of labels as etcd takes.
func largestLabels() keys {
	all := keys{}
	for i := range 5000 {
		all[fmt.Sprintf("%0200d.mynodeinfo.dev/x", i)] = strings.Repeat("v", 63)
	}
	return all
}

// Each of these pods is as costly to the chart's CEL, in one way, as a pod that can be stored.
func TestTheLargestPodsStayWithinTheCostLimit(t *testing.T) {
	server := newAPIServer(t, betweenOurs)
	for name, enlarge := range map[string]func(*corev1.Pod){
		"many annotations and labels": func(p *corev1.Pod) {
			p.Annotations = manyKeys(60_000)
			p.Labels = manyKeys(60_000)
		},
		"the longest text, in both maps": func(p *corev1.Pod) {
			p.Annotations = controlCharacters()
			p.Labels = largestLabels()
		},
		"words that look like our keys": func(p *corev1.Pod) {
			p.Annotations = manyKeys(300)
			p.Annotations["words"] = strings.Repeat("nodeinfo.dev/x ", 17_000)
		},
		"the longest references": func(p *corev1.Pod) {
			p.Annotations = manyKeys(256)
			withReferences(p, 16, 256, strings.Repeat("a", 230)+"mynodeinfo.dev/"+strings.Repeat("b", 63))
		},
		"every list at its limit": func(p *corev1.Pod) {
			p.Annotations = manyKeys(256)
			p.Labels = manyKeys(256)
			withReferences(p, 16, 256, strings.Repeat("a", 50)+"mynodeinfo.dev/b")
			p.Spec.InitContainers = p.Spec.Containers
			files := slices.Repeat([]corev1.DownwardAPIVolumeFile{{FieldRef: p.Spec.Containers[0].Env[0].ValueFrom.FieldRef}}, 8)
			sources := slices.Repeat([]corev1.VolumeProjection{{DownwardAPI: &corev1.DownwardAPIProjection{Items: files}}}, 8)
			projected := corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: sources}}
			p.Spec.Volumes = slices.Repeat([]corev1.Volume{{VolumeSource: projected}}, 64)
		},
		"more look-alikes than wiring takes": func(p *corev1.Pod) { withReferences(p, 40, 256, "mynodeinfo.dev/a") },
	} {
		t.Run(name, func(t *testing.T) {
			pod := plainPod(nil)
			enlarge(pod)
			server.wantUnhindered(t, pod)
		})
	}
}
