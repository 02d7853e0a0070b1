package workload

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// Container is what one container reads at its next start.
type Container struct {
	Name string `json:"name"`
	// Starts is false for a container that the gate holds.
	Starts bool              `json:"starts"`
	Env    map[string]string `json:"env"`
	Files  map[string]string `json:"files"`
	// Unknown names the env vars that read a projected label which may come after the container has started. Env lacks them.
	Unknown []string `json:"unknown,omitempty"`
	// Running is set for a container that runs now.
	Running *Running `json:"running,omitempty"`
	// Ended marks a container that has run and will not be started again.
	Ended bool `json:"ended,omitzero"`
}

// Containers returns what each container reads, given the annotations and the projected keys that the controller sets.
// It returns none for a partial template.
func (w *Workload) Containers(annotations map[string]string, projected ...engine.ProjectedKey) []Container {
	if w.Partial {
		return nil
	}
	var containers []Container
	for _, c := range engine.Project(w.Pod, annotations, projected...) {
		containers = append(containers, Container{Name: c.Name, Starts: c.Starts, Env: c.Env, Files: c.Files})
	}
	if len(projected) > 0 && !w.Exists && w.Pod.Spec.NodeName != "" {
		w.markLateLabels(containers, annotations, projected)
	}
	return containers
}

// markLateLabels is for a pod that is created with its node, which gets its projected labels only once it is stored.
func (w *Workload) markLateLabels(containers []Container, annotations map[string]string, projected []engine.ProjectedKey) {
	withoutLabels := slices.Clone(projected)
	for i, key := range withoutLabels {
		if key.Part == results.InLabels {
			withoutLabels[i].Text = ""
		}
	}
	for i, early := range engine.Project(w.Pod, annotations, withoutLabels...) {
		for _, name := range slices.Sorted(maps.Keys(containers[i].Env)) {
			if early.Env[name] != containers[i].Env[name] {
				containers[i].Unknown = append(containers[i].Unknown, name)
				delete(containers[i].Env, name)
			}
		}
	}
}

// Asked lists all the attributes that the workload asks for.
func (w *Workload) Asked() []engine.Attribute {
	var asked []engine.Attribute
	for _, ask := range w.Request.Asks {
		asked = append(asked, ask.Attribute)
	}
	return asked
}

// AttributesOfKeys returns the attributes that some of a pod's owned keys tell of, in order. They are written
// as [Workload.Drift] has them. A key of no one attribute, such as [engine.KeyMissing], may tell of any that the pod asks for.
func (w *Workload) AttributesOfKeys(keys []string) []engine.Attribute {
	var attributes []engine.Attribute
	for _, key := range keys {
		if attribute, isAttribute := engine.AttributeOfKey(strings.TrimPrefix(key, "label ")); isAttribute {
			attributes = append(attributes, attribute)
		} else if attribute, isCarrier := w.attributeOfCarrier(key); isCarrier {
			attributes = append(attributes, attribute)
		} else {
			attributes = append(attributes, w.Asked()...)
		}
	}
	slices.Sort(attributes)
	return slices.Compact(attributes)
}

// SetContainerStates sets Running or Ended on each of an existing pod's containers, from the pod's status.
// The containers must be in the order of [engine.Project].
func (w *Workload) SetContainerStates(containers []Container) {
	keysRead := w.projectKeys()
	beforeDelivery := engine.Project(w.Pod, nil)
	statuses := containerStatuses(w.Pod)

	for i, spec := range slices.Concat(w.Pod.Spec.InitContainers, w.Pod.Spec.Containers) {
		state := stateOf(statuses, spec.Name)
		switch {
		case state.Running != nil:
			running := runningContainer{
				workload: w,
				spec:     spec,
				started:  state.Running.StartedAt.Time,
				gated:    !beforeDelivery[i].Starts,
			}
			containers[i].Running = running.describe(keysRead[i])
		case state.Terminated != nil:
			isInit := i < len(w.Pod.Spec.InitContainers)
			containers[i].Ended = !w.mayRestart(spec, isInit, state.Terminated.ExitCode)
		}
	}
}

// projectKeys returns, for each container, which annotation each env var and file reads.
// It projects the pod with every annotation set to its own key.
func (w *Workload) projectKeys() []engine.Container {
	annotations := map[string]string{
		engine.KeyReady:      engine.KeyReady,
		engine.KeyMissing:    engine.KeyMissing,
		engine.KeyChangedAt:  engine.KeyChangedAt,
		engine.KeyPinBasis:   engine.KeyPinBasis,
		engine.KeyPinDiffers: engine.KeyPinDiffers,
	}
	for _, ask := range w.Request.Asks {
		key := ask.Attribute.AnnotationKey()
		annotations[key] = key
	}
	return engine.Project(w.Pod, annotations, w.markedKeys()...)
}

// mayRestart reports whether the kubelet may start again a container that has terminated.
func (w *Workload) mayRestart(spec corev1.Container, isInit bool, exitCode int32) bool {
	isSidecar := spec.RestartPolicy != nil
	switch {
	case w.Ending():
		return false
	case isSidecar:
		return true
	case isInit && exitCode == 0:
		return false
	}
	return w.Pod.Spec.RestartPolicy != corev1.RestartPolicyNever
}

func containerStatuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// stateOf returns the zero state for a container that has no status.
func stateOf(statuses []corev1.ContainerStatus, name string) corev1.ContainerState {
	for i := range statuses {
		if statuses[i].Name == name {
			return statuses[i].State
		}
	}
	return corev1.ContainerState{}
}
