//go:build e2e

package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
)

func manyKeys(count int) keys {
	all := keys{}
	for i := range count {
		all[strconv.FormatInt(int64(i), 36)] = ""
	}
	return all
}

func annotationReference(key string) *corev1.ObjectFieldSelector {
	return &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + key + "']"}
}

func withContainers(pod *corev1.Pod, containers, variables int, source *corev1.EnvVarSource) {
	main := pod.Spec.Containers[0]
	for i := range variables {
		main.Env = append(main.Env, corev1.EnvVar{Name: "V" + strconv.FormatInt(int64(i), 36), ValueFrom: source})
	}
	pod.Spec.Containers = nil
	for i := range containers {
		main.Name = fmt.Sprint("c", i)
		main.Command = nil
		pod.Spec.Containers = append(pod.Spec.Containers, main)
	}
}

func withVolumes(pod *corev1.Pod, volumes, sources, items int) {
	for v := range volumes {
		projected := &corev1.ProjectedVolumeSource{}
		for s := range sources {
			files := &corev1.DownwardAPIProjection{}
			for i := range items {
				files.Items = append(files.Items, corev1.DownwardAPIVolumeFile{
					Path:     fmt.Sprint(s, "-", i),
					FieldRef: annotationReference("a"),
				})
			}
			projected.Sources = append(projected.Sources, corev1.VolumeProjection{DownwardAPI: files})
		}
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{
			Name:         fmt.Sprint("v", v),
			VolumeSource: corev1.VolumeSource{Projected: projected},
		})
	}
}

// oddities make a pod costly or confusing to the chart's CEL, without its using nodeinfo.
var oddities = map[string]func(*corev1.Pod){
	"plain":            func(*corev1.Pod) {},
	"many-annotations": func(p *corev1.Pod) { p.Annotations = manyKeys(60_000) },
	"many-labels":      func(p *corev1.Pod) { p.Labels = manyKeys(60_000) },
	"many-variables":   func(p *corev1.Pod) { withContainers(p, 1, 5000, nil) },
	"many-containers":  func(p *corev1.Pod) { withContainers(p, 1000, 1, nil) },
	"many-volumes":     func(p *corev1.Pod) { withVolumes(p, 2000, 1, 1) },
	"many-files":       func(p *corev1.Pod) { withVolumes(p, 1, 1, 3000) },
	"largest-searched": func(p *corev1.Pod) {
		p.Annotations = manyKeys(255)
		p.Labels = manyKeys(255)
		withContainers(p, 32, 256, &corev1.EnvVarSource{FieldRef: annotationReference("notnodeinfo.dev/a")})
		p.Spec.InitContainers = p.Spec.Containers[:16]
		p.Spec.Containers = p.Spec.Containers[16:]
		withVolumes(p, 64, 8, 8)
	},
	"long-references": func(p *corev1.Pod) {
		key := strings.Repeat(strings.Repeat("a", 50)+".", 4) + "notnodeinfo.dev/" + strings.Repeat("b", 63)
		withContainers(p, 14, 256, &corev1.EnvVarSource{FieldRef: annotationReference(key)})
	},
	"control-characters": func(p *corev1.Pod) {
		p.Annotations = manyKeys(300)
		p.Annotations["text"] = strings.Repeat("\x01", 250<<10)
	},
	"look-alikes": func(p *corev1.Pod) {
		p.Annotations = keys{"notnodeinfo.dev/ready": "true", "value.nodeinfo.dev.example/a": "", "note": `{"` + rackKey + `":"x"}`}
		p.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "NODEINFO_READY", Value: "metadata.annotations['nodeinfo.dev/ready']"}}
	},
	"many-look-alikes": func(p *corev1.Pod) {
		p.Annotations = manyKeys(300)
		p.Annotations["note"] = `{"` + rackKey + `":"x", ` + engine.KeyReady + `: true}`
		p.Annotations["notnodeinfo.dev/ready"] = ""
		p.Annotations["my-nodeinfo.dev/x"] = ""
		p.Annotations["nodeinfo-dev/x"] = ""
		p.Labels = manyKeys(300)
		p.Labels["mynodeinfo.dev/x"] = ""
	},
	"empty-sources": func(p *corev1.Pod) {
		p.Spec.Volumes = []corev1.Volume{
			{Name: "a", VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{}}},
			{Name: "b", VolumeSource: corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{}}},
			{Name: "c", VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
				Sources: []corev1.VolumeProjection{{DownwardAPI: &corev1.DownwardAPIProjection{}}},
			}}},
		}
		for _, volume := range p.Spec.Volumes {
			mount := corev1.VolumeMount{Name: volume.Name, MountPath: "/" + volume.Name}
			p.Spec.Containers[0].VolumeMounts = append(p.Spec.Containers[0].VolumeMounts, mount)
		}
	},
}

// wantOddPodsUnhindered creates, binds, edits and deletes a pod with each oddity.
func (team *teamFixture) wantOddPodsUnhindered(node string) {
	for name, alter := range oddities {
		team.t.Run(name, func(t *testing.T) {
			pod := team.pod(name, nil)
			pod.Spec.SchedulerName = cluster.ByHand
			alter(pod)
			created := must(team.try(pod))(t)
			equal(t, len(pod.Annotations), len(created.Annotations))
			equal(t, len(pod.Spec.Volumes), len(created.Spec.Volumes))
			check(t, cluster.Bind(kube.Tenant, created, node))
			check(t, team.patch(name, "labels", map[string]*string{"edited": new("yes")}))
			check(t, team.patch(name, "annotations", map[string]*string{"edited": new("yes")}, "status"))
			check(t, team.pods.Delete(t.Context(), name, *metav1.NewDeleteOptions(0)))
		})
	}
}

func TestOddPodsAreUnhindered(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	team.wantOddPodsUnhindered(team.node("r1"))
}

// A pod past the sizes that the API server searches is still wired, by the webhook that fails open.
func TestHugePodIsServed(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	pod := team.pod("huge", nil)
	withContainers(pod, 1, 300, nil)
	main := &pod.Spec.Containers[0]
	main.Env = append(main.Env, corev1.EnvVar{Name: "RACK", ValueFrom: &corev1.EnvVarSource{FieldRef: cluster.Reference(rack)}})
	placed := team.place(pod, team.node("r1"))
	wantFromAdmission(t, placed, havingRack("r1"))
	equal(t, "nodeinfo-gate", placed.Spec.Containers[0].VolumeMounts[0].Name)
}
