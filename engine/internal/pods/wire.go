package pods

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine/results"
)

const (
	// filesVolume holds the files that shorthand asks for.
	filesVolume = "nodeinfo-files"
	// maxReferences bounds the work of wiring, which is the pod's shorthand times its containers.
	maxReferences = 10_000
)

// wirer builds a wiring.
type wirer struct{ results.Wiring }

// Wire expands a pod's shorthand annotations into Downward API references, and
// adds the gate to each container that uses a reference. Wiring a wired pod
// changes nothing.
func Wire(pod *corev1.Pod) results.Wiring {
	if countReferences(pod) > maxReferences {
		return tooManyReferences(pod)
	}
	w := wirer{results.Wiring{Pod: pod.DeepCopy()}}
	w.checkReferences()
	w.checkSubPaths()
	short := w.readAnnotations()
	w.checkLabels()

	w.expand(short)
	w.Expanded = len(w.Insertions) > 0
	w.addGates()
	// What wiring added counts too, or wiring the result again would refuse it.
	if countReferences(w.Pod) > maxReferences {
		return tooManyReferences(pod)
	}
	w.checkRequest()
	return w.Wiring
}

// countReferences counts the env vars and files of all containers together:
// those that they have, or those that the shorthand names if that is more.
func countReferences(pod *corev1.Pod) int {
	named := 0
	for key := range pod.Annotations {
		if namesEnvOrFile(key) {
			named += len(pod.Spec.InitContainers) + len(pod.Spec.Containers)
		}
	}

	filesInVolume := map[string]int{}
	for i, volume := range pod.Spec.Volumes {
		filesInVolume[volume.Name] += len(volumeReferences(pod, i))
	}
	written := 0
	for _, container := range containersOf(pod) {
		written += len(envReferences(nil, container))
		for _, mount := range container.VolumeMounts {
			written += filesInVolume[mount.Name]
		}
	}
	return max(named, written)
}

// tooManyReferences returns the pod unwired. The count includes keys that only look like
// ours, which are no reason to refuse a pod, so there is an error only if some key is ours.
func tooManyReferences(pod *corev1.Pod) results.Wiring {
	w := wirer{results.Wiring{Pod: pod.DeepCopy()}}
	env, files := referencesOf(pod)
	isOurs := func(ref reference) bool { return isInOurDomain(ref.key) }
	isRequest := func(key string) bool { return isInOurDomain(key) && !isProjectionKey(key) }
	if hasKey(pod.Annotations, isRequest) || slices.ContainsFunc(slices.Concat(env, files), isOurs) {
		message := fmt.Sprintf("the containers ask for more than %d env vars and files in all", maxReferences)
		w.fail(specPath(), message, "ask for * as one file")
	}
	return w.Wiring
}

// expand gives each chosen container the shorthand's env vars, and a mount of its files.
func (w *wirer) expand(short shorthand) {
	hasFiles := false
	if len(short.files) > 0 {
		hasFiles = w.addFiles(filesVolume, short.files...)
	}
	for containerPath, container := range containersOf(w.Pod) {
		if !short.isFor(container) {
			continue
		}
		w.addEnv(containerPath, container, short.env)
		if hasFiles {
			w.addFilesMount(containerPath, container, short.mountPath)
		}
	}
}

func (w *wirer) addEnv(containerPath results.Path, container *corev1.Container, wanted []corev1.EnvVar) {
	existing := envReferences(containerPath, container)
	var added []corev1.EnvVar
	for _, env := range wanted {
		if !hasEnv(container, env.Name) {
			added = append(added, *env.DeepCopy())
			continue
		}
		wantedRef, _ := parseSelector(env.ValueFrom.FieldRef)
		if !containsReference(existing, env.Name, wantedRef.key) {
			w.warn(annotationPath(EnvPrefix+env.Name),
				fmt.Sprintf("container %q sets %s itself, and its own value wins", container.Name, env.Name),
				"remove it from the container's env to receive the attribute")
		}
	}
	// They go first, so that the container's own env vars can use $(NAME).
	insert(w, results.Field(containerPath, "env"), &container.Env, atFront, added...)
}

// containsReference reports whether the env var or file of that name reads the given annotation.
func containsReference(refs []reference, name, annotation string) bool {
	return slices.ContainsFunc(refs, func(ref reference) bool {
		return ref.name == name && ref.key == annotation && !ref.isLabel
	})
}

func (w *wirer) addFilesMount(containerPath results.Path, container *corev1.Container, mountPath string) {
	index := mountIndex(container, mountPath)
	if index < 0 {
		mount := corev1.VolumeMount{Name: filesVolume, MountPath: mountPath, ReadOnly: true}
		insert(w, results.Field(containerPath, "volumeMounts"), &container.VolumeMounts, atEnd, mount)
		return
	}
	if container.VolumeMounts[index].Name != filesVolume {
		w.fail(results.Field(results.Item(containerPath, "volumeMounts", index), "mountPath"),
			fmt.Sprintf("container %q has another volume at %s", container.Name, mountPath),
			"choose another folder with "+KeyMountPath)
	}
}

// addFiles makes sure that the pod has a downwardAPI volume of that name, with these files.
// It returns false if a volume of another kind has the name.
func (w *wirer) addFiles(volumeName string, files ...corev1.DownwardAPIVolumeFile) bool {
	index := volumeIndex(w.Pod, volumeName)
	if index < 0 {
		source := corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{Items: files}}
		volume := corev1.Volume{Name: volumeName, VolumeSource: source}
		insert(w, results.Field(specPath(), "volumes"), &w.Pod.Spec.Volumes, atEnd, volume)
		return true
	}

	volumePath := results.Item(specPath(), "volumes", index)
	source := w.Pod.Spec.Volumes[index].DownwardAPI
	if source == nil {
		w.fail(results.Field(volumePath, "name"), fmt.Sprintf("nodeinfo needs the volume name %q", volumeName), "rename your volume")
		return false
	}
	w.addItems(results.Field(volumePath, "downwardAPI"), source, files)
	return true
}

// addItems adds to a volume each of the files whose path it does not have yet.
func (w *wirer) addItems(sourcePath results.Path, source *corev1.DownwardAPIVolumeSource, files []corev1.DownwardAPIVolumeFile) {
	var added []corev1.DownwardAPIVolumeFile
	for _, file := range files {
		index := slices.IndexFunc(source.Items, func(item corev1.DownwardAPIVolumeFile) bool { return item.Path == file.Path })
		if index < 0 {
			added = append(added, file)
			continue
		}
		existing := source.Items[index].FieldRef
		if existing == nil || existing.FieldPath != file.FieldRef.FieldPath {
			w.warn(results.Item(sourcePath, "items", index), fmt.Sprintf("the volume has its own file %q, which wins", file.Path),
				"remove this item to receive the attribute")
		}
	}
	insert(w, results.Field(sourcePath, "items"), &source.Items, atEnd, added...)
}

// listItem is what wiring inserts into a pod.
type listItem interface {
	corev1.EnvVar | corev1.VolumeMount | corev1.Volume | corev1.DownwardAPIVolumeFile
}

// position is the end of a list at which items are inserted.
type position int

const (
	atEnd position = iota
	atFront
)

// insert adds items to a list of w.Pod, and records that as an insertion.
func insert[T listItem](w *wirer, listPath results.Path, list *[]T, where position, items ...T) {
	if len(items) == 0 {
		return
	}
	insertion := results.Insertion{Path: listPath, Create: len(*list) == 0, Front: where == atFront}
	for _, item := range items {
		encoded, err := json.Marshal(item)
		if err != nil {
			panic(err) // The items are built here from strings and bools, which always encode.
		}
		insertion.Items = append(insertion.Items, encoded)
	}
	w.Insertions = append(w.Insertions, insertion)

	if where == atFront {
		*list = slices.Concat(items, *list)
	} else {
		*list = append(*list, items...)
	}
}

func (w *wirer) fail(at results.Path, message, hint string) {
	w.report(results.Problem{Path: at, Message: message, Hint: hint})
}

func (w *wirer) warn(at results.Path, message, hint string) {
	w.report(results.Problem{Path: at, Message: message, Hint: hint, Warning: true})
}

// report adds a problem unless it repeats the last one, as when each container meets the same bad volume.
func (w *wirer) report(p results.Problem) {
	last := len(w.Problems) - 1
	if last < 0 || !reflect.DeepEqual(w.Problems[last], p) {
		w.Problems = append(w.Problems, p)
	}
}
