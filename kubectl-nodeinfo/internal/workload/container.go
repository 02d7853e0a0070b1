package workload

import (
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/history"
)

// Container is what one container reads at its next start.
type Container struct {
	Name   string            `json:"name"`
	Starts bool              `json:"starts"`
	Env    map[string]string `json:"env"`
	Files  map[string]string `json:"files"`
	// Running is set for a container that runs now.
	Running *Running `json:"running,omitempty"`
	// Ended marks a container that has run and will not be started again.
	Ended bool `json:"ended,omitzero"`
}

// Containers returns what each container reads, given the annotations that the controller sets.
func (w *Workload) Containers(annotations map[string]string) []Container {
	var containers []Container
	for _, c := range engine.Project(w.Pod, annotations) {
		containers = append(containers, Container{Name: c.Name, Starts: c.Starts, Env: c.Env, Files: c.Files})
	}
	return containers
}

// Running is what a container that runs has from nodeinfo now. Its env vars, and its files
// under a subPath, were fixed when it started. A pod keeps no earlier text, so where
// that differs from the present one, or may, only the name can be given.
type Running struct {
	Since time.Time         `json:"since"`
	Env   map[string]string `json:"env"`
	Files map[string]string `json:"files"`
	// Earlier names the env vars and files that hold text which has changed since.
	Earlier []string `json:"earlier,omitempty"`
	// Unknown names those that may do so.
	Unknown []string `json:"unknown,omitempty"`

	// staleEnv is true if the container started before some env var's text changed, as far as is known.
	staleEnv bool
}

// StaleEnv names the running containers of a pod whose env dates from before its text changed.
func (w *Workload) StaleEnv() []string {
	containers := w.Containers(w.Pod.Annotations)
	w.AddStates(containers)
	var names []string
	for _, c := range containers {
		if c.Running != nil && c.Running.staleEnv {
			names = append(names, c.Name)
		}
	}
	return names
}

// AddStates says of each of an existing pod's containers whether it runs or has ended.
// The containers must be in the order of [engine.Project].
func (w *Workload) AddStates(containers []Container) {
	// With each annotation set to its own key, a projection tells which key each name reads.
	keys := map[string]string{engine.KeyReady: engine.KeyReady, engine.KeyMissing: engine.KeyMissing, engine.KeyChangedAt: engine.KeyChangedAt}
	for _, ask := range w.Request.Asks {
		keys[ask.Attribute.AnnotationKey()] = ask.Attribute.AnnotationKey()
	}
	sources, unanswered := engine.Project(w.Pod, keys), engine.Project(w.Pod, nil)
	statuses := slices.Concat(w.Pod.Status.InitContainerStatuses, w.Pod.Status.ContainerStatuses)

	for i, spec := range slices.Concat(w.Pod.Spec.InitContainers, w.Pod.Spec.Containers) {
		found := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == spec.Name })
		if found < 0 {
			continue
		}
		state := statuses[found].State
		if state.Running != nil {
			c := runningContainer{w: w, spec: spec, started: state.Running.StartedAt.Time, gated: !unanswered[i].Starts}
			containers[i].Running = c.describe(sources[i])
		} else if state.Terminated != nil {
			isSidecar := spec.RestartPolicy != nil
			isCompletedInit := i < len(w.Pod.Spec.InitContainers) && !isSidecar && state.Terminated.ExitCode == 0
			containers[i].Ended = w.Finished() || isCompletedInit || w.Pod.Spec.RestartPolicy == corev1.RestartPolicyNever && !isSidecar
		}
	}
}

type runningContainer struct {
	w       *Workload
	spec    corev1.Container
	started time.Time
	gated   bool
}

// describe takes a projection whose values are the keys of the annotations that are read.
func (c runningContainer) describe(sources engine.Container) *Running {
	r := &Running{Since: c.started.UTC(), Env: map[string]string{}, Files: map[string]string{}}
	add := func(to map[string]string, name, key string, comparison history.Comparison) {
		switch comparison {
		case history.Same:
			to[name] = c.w.Pod.Annotations[key]
		case history.Different:
			r.Earlier = append(r.Earlier, name)
		default:
			r.Unknown = append(r.Unknown, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sources.Env)) {
		comparison := c.compare(sources.Env[name])
		add(r.Env, name, sources.Env[name], comparison)
		if comparison == history.Different || comparison == history.Unrecorded {
			r.staleEnv = true
		}
	}
	for _, file := range slices.Sorted(maps.Keys(sources.Files)) {
		comparison := history.Same
		if c.isUnderSubPath(file) {
			comparison = c.compare(sources.Files[file])
		}
		add(r.Files, file, sources.Files[file], comparison)
	}
	return r
}

// compare tells whether an annotation is as it was when the container started.
func (c runningContainer) compare(key string) history.Comparison {
	annotations := c.w.Pod.Annotations
	a, isAttribute := engine.AttributeOfKey(key)
	awaited := c.gated && slices.ContainsFunc(c.w.Request.Asks, func(ask engine.Ask) bool { return ask.Attribute == a && ask.Required })
	_, present := annotations[key]
	switch {
	case awaited && !present:
		return history.Different // it could not have started without the attribute
	case c.started.IsZero() && annotations[engine.KeyChangedAt] != "":
		return history.TooClose
	case !isAttribute:
		// The record covers only attributes, so any change may have touched another key.
		return history.Parse("", annotations[engine.KeyChangedAt]).Compare(a, c.started, false)
	}
	return history.Parse(history.Message(c.w.Pod), annotations[engine.KeyChangedAt]).Compare(a, c.started, awaited)
}

func (c runningContainer) isUnderSubPath(file string) bool {
	return slices.ContainsFunc(c.spec.VolumeMounts, func(mount corev1.VolumeMount) bool {
		return mount.SubPath+mount.SubPathExpr != "" && strings.HasPrefix(file+"/", path.Join("/", mount.MountPath)+"/")
	})
}
