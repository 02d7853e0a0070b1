package workload

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// submitted returns the pod that admission is sent for a workload. It shares memory with pod.
func (w *Workload) submitted(pod *corev1.Pod) *corev1.Pod {
	submitted := *pod
	submitted.Namespace = w.Namespace
	if w.Kind != "Pod" {
		submitted.OwnerReferences = []metav1.OwnerReference{{Kind: w.Kind, Name: w.Name, Controller: new(true)}}
	}
	if w.Exists {
		submitted.Annotations, submitted.Labels = withoutOwnedKeys(pod.Annotations), withoutOwnedKeys(pod.Labels)
	}
	return &submitted
}

func withoutOwnedKeys(all map[string]string) map[string]string {
	kept := maps.Clone(all)
	maps.DeleteFunc(kept, func(key, _ string) bool { return engine.IsOwned(key) })
	return kept
}

// withoutAdmittedMounts returns an existing pod without the mounts that admission
// added to it, among which may be the gate. The API server records which fields a
// pod's creator set before it calls any webhook, so those are the mounts that no manager owns.
func withoutAdmittedMounts(pod *corev1.Pod, d *manifest.Document) *corev1.Pod {
	if !d.Mentions(`"f:containers"`) {
		return pod // its managed fields were left out
	}
	isAdmitted := func(mount corev1.VolumeMount) bool {
		return !d.Mentions(`k:{\"mountPath\":\"` + mount.MountPath + `\"}`)
	}
	pod = pod.DeepCopy()
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			containers[i].VolumeMounts = slices.DeleteFunc(containers[i].VolumeMounts, isAdmitted)
		}
	}
	return pod
}
