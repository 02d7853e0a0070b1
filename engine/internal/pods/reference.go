package pods

import (
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// reference is a Downward API env var or file that reads one key of the pod's metadata.
type reference struct {
	key string
	// isLabel is true if the key is a label's, and not an annotation's.
	isLabel bool
	// name is the env var's name, or the file's path within its volume.
	name string
	// path leads to the fieldPath in the pod.
	path results.Path
}

// selectorFor returns the selector that reads an annotation.
func selectorFor(key string) *corev1.ObjectFieldSelector {
	return &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + key + "']"}
}

// parseSelector reports whether a selector, which may be nil, reads one annotation or label.
// The reference that it returns has no name or path.
func parseSelector(selector *corev1.ObjectFieldSelector) (reference, bool) {
	if selector == nil {
		return reference{}, false
	}
	field, rest, _ := strings.Cut(selector.FieldPath, "['")
	key, isClosed := strings.CutSuffix(rest, "']")
	isLabel := field == "metadata.labels"
	isAnnotation := field == "metadata.annotations"
	return reference{key: key, isLabel: isLabel}, isClosed && (isLabel || isAnnotation)
}

// parseRelevantSelector is parseSelector for the keys that may be meant as a request. The test is
// loose on purpose, so that misspelt keys can be pointed out.
func parseRelevantSelector(selector *corev1.ObjectFieldSelector) (reference, bool) {
	ref, ok := parseSelector(selector)
	return ref, ok && strings.Contains(strings.ToLower(ref.key), "nodeinfo") && !isProjectionKey(ref.key)
}

// attribute returns what the reference asks for, if it is a valid request.
func (r reference) attribute() (attribute.Attribute, bool) {
	a, isAttribute := attribute.FromAnnotationKey(r.key)
	if !isAttribute || r.isLabel {
		return "", false
	}
	_, err := attribute.Parse(string(a))
	return a, err == nil
}

func (r reference) asksForAttribute() bool {
	_, asks := r.attribute()
	return asks
}

// isSupplied reports whether the controller writes what the reference reads.
func (r reference) isSupplied() bool {
	return r.asksForAttribute() || (!r.isLabel && isStatusKey(r.key))
}

// referencesOf returns the references of all env vars, and those of all volumes.
func referencesOf(pod *corev1.Pod) (env, files []reference) {
	for containerPath, container := range containersOf(pod) {
		env = append(env, envReferences(containerPath, container)...)
	}
	for i := range pod.Spec.Volumes {
		files = append(files, volumeReferences(pod, i)...)
	}
	return env, files
}

// envReferences returns the references among a container's env vars that take effect. Of
// several env vars with one name, that is the last. The path may be nil if none is needed.
func envReferences(containerPath results.Path, container *corev1.Container) []reference {
	return parseEnv(containerPath, container, parseRelevantSelector)
}

// parseEnv is envReferences for the selectors that parse accepts.
func parseEnv(containerPath results.Path, container *corev1.Container, parse selectorParser) []reference {
	var refs []reference
	var lastIndex map[string]int // Most containers have no reference, and never need this.
	for i, env := range container.Env {
		if env.ValueFrom == nil {
			continue
		}
		ref, ok := parse(env.ValueFrom.FieldRef)
		if !ok {
			continue
		}
		if lastIndex == nil {
			lastIndex = lastIndexByName(container.Env)
		}
		if lastIndex[env.Name] == i {
			ref.name = env.Name
			ref.path = results.Field(results.Item(containerPath, "env", i), "valueFrom", "fieldRef", "fieldPath")
			refs = append(refs, ref)
		}
	}
	return refs
}

func lastIndexByName(env []corev1.EnvVar) map[string]int {
	indexes := make(map[string]int, len(env))
	for i := range env {
		indexes[env[i].Name] = i
	}
	return indexes
}

// volumeReferences returns the references in one downwardAPI or projected volume.
func volumeReferences(pod *corev1.Pod, index int) []reference {
	return parseVolume(pod, index, parseRelevantSelector)
}

// selectorParser reports whether a selector, which may be nil, is of interest, and what it reads.
type selectorParser func(*corev1.ObjectFieldSelector) (reference, bool)

// parseVolume returns the files of a volume that parse accepts.
func parseVolume(pod *corev1.Pod, index int, parse selectorParser) []reference {
	volume := &pod.Spec.Volumes[index]
	var refs []reference
	if volume.DownwardAPI != nil {
		refs = fileReferences(results.Item(specPath(), "volumes", index), volume.DownwardAPI.Items, parse)
	}
	if volume.Projected == nil {
		return refs
	}
	for i, source := range volume.Projected.Sources {
		if source.DownwardAPI != nil {
			projectedPath := results.Field(results.Item(specPath(), "volumes", index), "projected")
			refs = append(refs, fileReferences(results.Item(projectedPath, "sources", i), source.DownwardAPI.Items, parse)...)
		}
	}
	return refs
}

// fileReferences returns the references among the items of the downwardAPI field in parent.
func fileReferences(parent results.Path, items []corev1.DownwardAPIVolumeFile, parse selectorParser) []reference {
	var refs []reference
	for i, item := range items {
		ref, ok := parse(item.FieldRef)
		if !ok {
			continue
		}
		itemPath := results.Item(results.Field(parent, "downwardAPI"), "items", i)
		ref.name = path.Clean(item.Path)
		ref.path = results.Field(itemPath, "fieldRef", "fieldPath")
		refs = append(refs, ref)
	}
	return refs
}

// mountedReferences returns the references in the volume that mount names.
func mountedReferences(pod *corev1.Pod, mount corev1.VolumeMount, parse selectorParser) []reference {
	index := volumeIndex(pod, mount.Name)
	if index < 0 {
		return nil
	}
	return parseVolume(pod, index, parse)
}
