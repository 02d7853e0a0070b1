package engine

import (
	"iter"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// reference is a Downward API reference to one key of the pod's metadata.
type reference struct {
	key string
	// label marks a reference to a label, not an annotation.
	label bool
	// name is the env var's name, or the file's path within its volume.
	name string
	at   Path
}

func referenceTo(key string) *corev1.ObjectFieldSelector {
	return &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + key + "']"}
}

func parseReference(selector *corev1.ObjectFieldSelector) (reference, bool) {
	if selector == nil {
		return reference{}, false
	}
	field, key, _ := strings.Cut(selector.FieldPath, "['")
	key, closed := strings.CutSuffix(key, "']")
	return reference{key: key, label: field == "metadata.labels"}, closed && (field == "metadata.annotations" || field == "metadata.labels")
}

// attribute returns what the reference asks for, if anything.
func (r reference) attribute() (Attribute, bool) {
	a, ok := AttributeOfKey(r.key)
	if !ok || r.label {
		return "", false
	}
	_, err := ParseAttribute(string(a))
	return a, err == nil
}

// supplied reports whether the controller writes what the reference reads.
func (r reference) supplied() bool {
	_, asks := r.attribute()
	return asks || !r.label && isStatusKey(r.key)
}

// containersOf yields the containers in the order that they start. Ephemeral
// ones cannot have the gate, and take no part.
func containersOf(pod *corev1.Pod) iter.Seq2[Path, *corev1.Container] {
	return func(yield func(Path, *corev1.Container) bool) {
		for i := range pod.Spec.InitContainers {
			if !yield(Path{"spec", "initContainers"}.at(i), &pod.Spec.InitContainers[i]) {
				return
			}
		}
		for i := range pod.Spec.Containers {
			if !yield(Path{"spec", "containers"}.at(i), &pod.Spec.Containers[i]) {
				return
			}
		}
	}
}

func containerNames(pod *corev1.Pod) []string {
	var names []string
	for _, c := range containersOf(pod) {
		names = append(names, c.Name)
	}
	return names
}

// envReferences returns the references that take effect: of several env vars
// with one name, the last.
func envReferences(at Path, c *corev1.Container) []reference {
	var refs []reference
	var last map[string]int // made only for a container that has a reference
	for i, env := range c.Env {
		if env.ValueFrom == nil {
			continue
		}
		if r, ok := parseReference(env.ValueFrom.FieldRef); ok && mentionsGroup(r.key) {
			if last == nil {
				last = make(map[string]int, len(c.Env))
				for j := range c.Env {
					last[c.Env[j].Name] = j
				}
			}
			if last[env.Name] != i {
				continue
			}
			r.name, r.at = env.Name, at.to("env").at(i).to("valueFrom", "fieldRef", "fieldPath")
			refs = append(refs, r)
		}
	}
	return refs
}

// mentionsGroup is loose on purpose, so that misspelt keys can be pointed out.
func mentionsGroup(key string) bool { return strings.Contains(strings.ToLower(key), "nodeinfo") }

func volumeReferences(pod *corev1.Pod, index int) []reference {
	var refs []reference
	add := func(items []corev1.DownwardAPIVolumeFile, within func() Path) {
		for i, item := range items {
			if r, ok := parseReference(item.FieldRef); ok && mentionsGroup(r.key) {
				r.name, r.at = path.Clean(item.Path), within().to("downwardAPI", "items").at(i).to("fieldRef", "fieldPath")
				refs = append(refs, r)
			}
		}
	}
	volume := &pod.Spec.Volumes[index]
	at := func() Path { return Path{"spec", "volumes"}.at(index) }
	if volume.DownwardAPI != nil {
		add(volume.DownwardAPI.Items, at)
	}
	if volume.Projected != nil {
		for i, source := range volume.Projected.Sources {
			if source.DownwardAPI != nil {
				add(source.DownwardAPI.Items, func() Path { return at().to("projected", "sources").at(i) })
			}
		}
	}
	return refs
}

// referencesOf returns the references of env vars, and those of volumes.
func referencesOf(pod *corev1.Pod) (env, files []reference) {
	for at, c := range containersOf(pod) {
		env = append(env, envReferences(at, c)...)
	}
	for i := range pod.Spec.Volumes {
		files = append(files, volumeReferences(pod, i)...)
	}
	return env, files
}

func volumeIndex(pod *corev1.Pod, name string) int {
	return slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == name })
}

// mountedReferences returns the references in the volume that mount names.
func mountedReferences(pod *corev1.Pod, mount corev1.VolumeMount) []reference {
	if i := volumeIndex(pod, mount.Name); i >= 0 {
		return volumeReferences(pod, i)
	}
	return nil
}
