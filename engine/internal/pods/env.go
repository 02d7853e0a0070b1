package pods

import (
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// AddProjectedEnv gives the containers of a pod that has been admitted the env vars that projections ask for. Each reads
// its carrier, which is set when the pod gets a node. If there is nothing to add, the wiring has the pod itself.
//
// An env var hides the image's own, and reads as empty if its attribute is withheld. So it is added
// only if isOffered, which is asked at most once for each want.
func AddProjectedEnv(pod *corev1.Pod, coverage results.Coverage, isOffered func(attribute.Attribute) bool) (results.Wiring, []results.EnvMiss) {
	added, misses := planEnv(pod, coverage, isOffered)
	if len(added) == 0 {
		return results.Wiring{Pod: pod}, misses
	}
	w := wirer{results.Wiring{Pod: pod.DeepCopy()}}
	for containerPath, container := range containersOf(w.Pod) {
		var env []corev1.EnvVar
		for _, want := range added[container.Name] {
			env = append(env, projectedEnv(want.Key))
		}
		// They go first, so that the container's own env vars can use $(NAME).
		insert(&w, results.Field(containerPath, "env"), &container.Env, atFront, env...)
	}
	return w.Wiring, misses
}

// MissingEnv says which containers of a stored pod lack an env var that projections ask for. They can gain none.
func MissingEnv(pod *corev1.Pod, coverage results.Coverage, isOffered func(attribute.Attribute) bool) []results.EnvMiss {
	due, misses := planEnv(pod, coverage, isOffered)
	for _, container := range containersOf(pod) {
		for _, want := range due[container.Name] {
			misses = append(misses, results.EnvMiss{Want: want, Container: container.Name, Miss: results.MissNoEnvVar})
		}
	}
	return misses
}

// planEnv returns the env vars to add, by the name of the container, and why others are not. It passes over those that are there.
func planEnv(
	pod *corev1.Pod, coverage results.Coverage, isOffered func(attribute.Attribute) bool,
) (due map[string][]results.Want, misses []results.EnvMiss) {
	due = map[string][]results.Want{}
	for i, want := range coverage.Wants {
		if want.Part != results.InEnv {
			continue
		}
		offered := sync.OnceValue(func() bool { return isOffered(want.Attribute) })
		isThere := func(env corev1.EnvVar) bool { return env.Name == want.Key && isProjectedEnv(env) }
		for _, container := range containersOf(pod) {
			miss := obstacleToEnv(pod, container, want)
			switch {
			case slices.ContainsFunc(container.Env, isThere):
				continue
			case miss != "":
			case i >= MaxProjectedKeys:
				miss = results.MissNoRoom
			case !offered():
				miss = results.MissNotOffered
			default:
				due[container.Name] = append(due[container.Name], want)
				continue
			}
			misses = append(misses, results.EnvMiss{Want: want, Container: container.Name, Miss: miss})
		}
	}
	return due, misses
}

// obstacleToEnv is empty if the container would take the env var, given that its attribute is offered.
func obstacleToEnv(pod *corev1.Pod, container *corev1.Container, want results.Want) results.Miss {
	couldSetName := func(source corev1.EnvFromSource) bool { return strings.HasPrefix(want.Key, source.Prefix) }
	switch {
	case want.IsDisputed:
		return results.MissDisputed
	case hasEnv(container, want.Key):
		return results.MissOwn
	case pod.Namespace == metav1.NamespaceSystem:
		return results.MissKubeSystem
	case !want.OverridesEnvFrom && slices.ContainsFunc(container.EnvFrom, couldSetName):
		return results.MissEnvFrom
	}
	return ""
}

func projectedEnv(name string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: selectorFor(CarrierPrefix + name)}}
}

func isProjectedEnv(env corev1.EnvVar) bool {
	if env.ValueFrom == nil {
		return false
	}
	ref, ok := parseSelector(env.ValueFrom.FieldRef)
	name, isCarrier := strings.CutPrefix(ref.key, CarrierPrefix)
	return ok && !ref.isLabel && isCarrier && name == env.Name
}

// projectedEnvNames returns, sorted, the names of the projected env vars that some container has.
func projectedEnvNames(pod *corev1.Pod) []string {
	var names []string
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			for _, env := range containers[i].Env {
				if isProjectedEnv(env) {
					names = append(names, env.Name)
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
