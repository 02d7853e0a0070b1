package engine

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// While the controller is down, the API server alone decides: it refuses each pod
// that matches the conditions of a webhook that fails closed. This file says in Go
// what the chart's _conditions.tpl says in CEL, and a test in package admission
// compares the two.

// The longest maps and lists that the chart's CEL loops over. Longer ones could
// pass the API server's cost limit, which would refuse an unrelated pod.
const (
	searchedLabels         = 256
	searchedContainers     = 16
	searchedEnv            = 256
	searchedVolumes        = 64
	searchedFiles          = 32
	searchedSources        = 8
	searchedProjectedFiles = 8
)

// admitInOutage admits a pod as it is, unless it cannot do without the controller.
func admitInOutage(pod *corev1.Pod) Admission {
	a := Admission{Pod: pod}
	if pod.Namespace == metav1.NamespaceSystem {
		return a
	}
	if mayBeForged(pod) {
		a.Problems = []Problem{{
			Message: "the pod has keys that only the controller may set, and the controller is down",
			Hint:    "remove them",
		}}
	} else if !isNeverRefused(pod) && needsWiring(pod) {
		a.Problems = []Problem{{
			Message: "the pod needs wiring, and the controller is down",
			Hint:    "`kubectl nodeinfo wire` makes a manifest that needs no controller to be admitted",
		}}
	}
	return a
}

func mayBeForged(pod *corev1.Pod) bool {
	if len(ownedKeysOf(pod.Annotations))+len(ownedKeysOf(pod.Labels)) > 0 {
		return true
	}
	// Among too many labels to look at one by one, any in a subdomain of ours counts.
	return len(pod.Labels) > searchedLabels && hasKey(pod.Labels, func(key string) bool { return strings.Contains(key, "."+Group+"/") })
}

func needsWiring(pod *corev1.Pod) bool {
	isUnwired := func(key string) bool { return inGroup(key) && !isSetting(key) }
	return hasKey(pod.Annotations, isUnwired) || namesAbsentContainer(pod) || hasUngatedEnv(pod) || hasUngatedVolume(pod)
}

func hasKey(all map[string]string, passes func(string) bool) bool {
	for key := range all {
		if passes(key) {
			return true
		}
	}
	return false
}

func namesAbsentContainer(pod *corev1.Pod) bool {
	names := containerNames(pod)
	return slices.ContainsFunc(splitList(pod.Annotations[KeyContainers]), func(name string) bool { return !slices.Contains(names, name) })
}

// searchFinds reports whether some item passes, and false for a list that is longer than limit.
func searchFinds[T any](list []T, limit int, passes func(T) bool) bool {
	return len(list) <= limit && slices.ContainsFunc(list, passes)
}

func refersToGroup(selector *corev1.ObjectFieldSelector) bool {
	r, ok := parseReference(selector)
	return ok && inGroup(r.key)
}

func hasUngatedEnv(pod *corev1.Pod) bool {
	refers := func(env corev1.EnvVar) bool { return env.ValueFrom != nil && refersToGroup(env.ValueFrom.FieldRef) }
	isUngated := func(c corev1.Container) bool { return searchFinds(c.Env, searchedEnv, refers) && !hasGateMount(&c) }
	return searchFinds(pod.Spec.Containers, searchedContainers, isUngated) || searchFinds(pod.Spec.InitContainers, searchedContainers, isUngated)
}

func hasUngatedVolume(pod *corev1.Pod) bool {
	return searchFinds(pod.Spec.Volumes, searchedVolumes, func(volume corev1.Volume) bool {
		if !volumeRefersToGroup(volume) {
			return false
		}
		isVolume := func(mount corev1.VolumeMount) bool { return mount.Name == volume.Name }
		for _, c := range containersOf(pod) {
			if slices.ContainsFunc(c.VolumeMounts, isVolume) && !hasGateMount(c) {
				return true
			}
		}
		return false
	})
}

func volumeRefersToGroup(volume corev1.Volume) bool {
	refers := func(file corev1.DownwardAPIVolumeFile) bool { return refersToGroup(file.FieldRef) }
	if volume.DownwardAPI != nil && searchFinds(volume.DownwardAPI.Items, searchedFiles, refers) {
		return true
	}
	return volume.Projected != nil && searchFinds(volume.Projected.Sources, searchedSources, func(source corev1.VolumeProjection) bool {
		return source.DownwardAPI != nil && searchFinds(source.DownwardAPI.Items, searchedProjectedFiles, refers)
	})
}
