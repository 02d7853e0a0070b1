package pods

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine/results"
)

// While the controller is down, the API server alone decides: it refuses each pod
// that matches the conditions of a webhook that fails closed. This file says in Go
// what the chart's _conditions.tpl says in CEL, and a test in the controller's package
// admission compares the two.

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
func admitInOutage(pod *corev1.Pod) results.Admission {
	admission := results.Admission{Pod: pod}
	switch {
	case mayHaveOwnedKeys(pod):
		admission.Problems = []results.Problem{{
			Message: "the pod has keys that only the controller may set, and the controller is down",
			Hint:    "remove them",
		}}
	case !isNeverRefused(pod) && needsWiring(pod):
		admission.Problems = []results.Problem{{
			Message: "the pod needs wiring, and the controller is down",
			Hint:    "`kubectl nodeinfo wire` makes a manifest that needs no controller to be admitted",
		}}
	}
	return admission
}

func mayHaveOwnedKeys(pod *corev1.Pod) bool {
	if hasKey(pod.Annotations, IsOwned) || hasKey(pod.Labels, IsOwned) {
		return true
	}
	// Among too many labels to look at one by one, any in a subdomain of ours counts.
	isInSubdomain := func(key string) bool { return strings.Contains(key, "."+ourDomain+"/") }
	return len(pod.Labels) > searchedLabels && hasKey(pod.Labels, isInSubdomain)
}

func needsWiring(pod *corev1.Pod) bool {
	// A wired pod may keep its settings, and a copy what projections gave it. Any other key of ours is shorthand or a mistake.
	isUnwired := func(key string) bool {
		return isInOurDomain(key) && !slices.Contains(settingKeys, key) && !isProjectionKey(key)
	}
	return hasKey(pod.Annotations, isUnwired) || namesAbsentContainer(pod) || hasUngatedEnv(pod) || hasUngatedVolume(pod)
}

func namesAbsentContainer(pod *corev1.Pod) bool {
	existing := containerNames(pod)
	for _, name := range splitList(pod.Annotations[KeyContainers]) {
		if !slices.Contains(existing, name) {
			return true
		}
	}
	return false
}

// searchFinds reports whether some item passes the test. As in the chart, a list that is
// longer than limit is not searched.
func searchFinds[T any](list []T, limit int, passes func(T) bool) bool {
	return len(list) <= limit && slices.ContainsFunc(list, passes)
}

func hasUngatedEnv(pod *corev1.Pod) bool {
	isUngated := func(container corev1.Container) bool {
		return searchFinds(container.Env, searchedEnv, envReadsOurKey) && !hasGateMount(&container)
	}
	return searchFinds(pod.Spec.Containers, searchedContainers, isUngated) ||
		searchFinds(pod.Spec.InitContainers, searchedContainers, isUngated)
}

func hasUngatedVolume(pod *corev1.Pod) bool {
	return searchFinds(pod.Spec.Volumes, searchedVolumes, func(volume corev1.Volume) bool {
		return volumeReadsOurKey(volume) && isMountedWithoutGate(pod, volume.Name)
	})
}

func isMountedWithoutGate(pod *corev1.Pod, volumeName string) bool {
	isOfVolume := func(mount corev1.VolumeMount) bool { return mount.Name == volumeName }
	for _, container := range containersOf(pod) {
		if slices.ContainsFunc(container.VolumeMounts, isOfVolume) && !hasGateMount(container) {
			return true
		}
	}
	return false
}

func volumeReadsOurKey(volume corev1.Volume) bool {
	if volume.DownwardAPI != nil && searchFinds(volume.DownwardAPI.Items, searchedFiles, fileReadsOurKey) {
		return true
	}
	return volume.Projected != nil && searchFinds(volume.Projected.Sources, searchedSources, projectionReadsOurKey)
}

func projectionReadsOurKey(source corev1.VolumeProjection) bool {
	return source.DownwardAPI != nil && searchFinds(source.DownwardAPI.Items, searchedProjectedFiles, fileReadsOurKey)
}

func fileReadsOurKey(file corev1.DownwardAPIVolumeFile) bool { return readsOurKey(file.FieldRef) }

func envReadsOurKey(env corev1.EnvVar) bool {
	return env.ValueFrom != nil && readsOurKey(env.ValueFrom.FieldRef)
}

func readsOurKey(selector *corev1.ObjectFieldSelector) bool {
	ref, ok := parseSelector(selector)
	return ok && isInOurDomain(ref.key) && !isProjectionKey(ref.key)
}
