package engine

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const (
	filesVolume      = "nodeinfo-files"
	defaultMountPath = "/etc/nodeinfo"
	// maxReferences bounds wiring, whose work is the pod's entries times its containers.
	maxReferences = 10_000
)

// Wiring is a pod with its shorthand expanded and the gate added.
type Wiring struct {
	// Pod is a wired copy. Its annotations are unchanged.
	Pod *corev1.Pod
	// Insertions turn the original into Pod when applied in order. They let a
	// caller edit the pod's source, and so keep fields that it does not know.
	Insertions []Insertion
	// Problems have paths into the original. Whatever has no error is wired.
	Problems []Problem
}

// Insertion adds items to one list of a pod.
type Insertion struct {
	Path Path
	// Create is true if the list is missing or empty until now.
	Create bool
	// Front is true if the items go before those in the list, not after.
	Front bool
	Items []json.RawMessage
}

// Wire expands a pod's shorthand annotations into Downward API references, and
// adds the gate to each container that uses a reference. Wiring a wired pod
// changes nothing.
func Wire(pod *corev1.Pod) Wiring {
	w := Wiring{Pod: pod.DeepCopy()}
	if countReferences(pod) > maxReferences {
		return tooManyReferences(pod)
	}
	w.checkReferences()
	short := w.readShorthand()

	mounted := len(short.files) > 0 && w.addFiles(filesVolume, short.files...)
	for at, c := range containersOf(w.Pod) {
		if short.containers != nil && !slices.Contains(short.containers, c.Name) {
			continue
		}
		w.addEnv(at, c, short.env)
		if mounted {
			w.addMount(at, c, short.mountPath)
		}
	}
	w.addGates()
	if countReferences(w.Pod) > maxReferences {
		return tooManyReferences(pod)
	}
	w.checkRequest()
	return w
}

// countReferences counts the env vars and files of all containers together:
// those that they have, or those that the shorthand names if that is more.
func countReferences(pod *corev1.Pod) int {
	entries, written := 0, 0
	for key := range pod.Annotations {
		if strings.HasPrefix(key, EnvPrefix) || strings.HasPrefix(key, FilePrefix) {
			entries++
		}
	}
	files := map[string]int{}
	for i, volume := range pod.Spec.Volumes {
		files[volume.Name] += len(volumeReferences(pod, i))
	}
	for _, c := range containersOf(pod) {
		written += len(envReferences(nil, c))
		for _, mount := range c.VolumeMounts {
			written += files[mount.Name]
		}
	}
	return max(written, entries*(len(pod.Spec.InitContainers)+len(pod.Spec.Containers)))
}

func tooManyReferences(pod *corev1.Pod) Wiring {
	w := Wiring{Pod: pod.DeepCopy()}
	// The count includes keys that only look like ours, which are no reason to refuse a pod.
	env, files := referencesOf(pod)
	isOurs := func(r reference) bool { return inGroup(r.key) }
	if !hasKey(pod.Annotations, inGroup) && !slices.ContainsFunc(slices.Concat(env, files), isOurs) {
		return w
	}
	w.fail(Path{"spec"}, fmt.Sprintf("the containers ask for more than %d env vars and files in all", maxReferences),
		"ask for * as one file")
	return w
}

func (w *Wiring) addEnv(at Path, c *corev1.Container, wanted []corev1.EnvVar) {
	var added []corev1.EnvVar
	own := envReferences(at, c)
	for _, env := range wanted {
		ours, _ := parseReference(env.ValueFrom.FieldRef)
		same := func(r reference) bool { return r.name == env.Name && r.key == ours.key && !r.label }
		if envIndex(c, env.Name) < 0 {
			added = append(added, *env.DeepCopy())
		} else if !slices.ContainsFunc(own, same) {
			w.warn(annotationPath(EnvPrefix+env.Name), fmt.Sprintf("container %q sets %s itself, and its own value wins", c.Name, env.Name),
				"remove it from the container's env to receive the attribute")
		}
	}
	// They go first, so that the container's own env vars can use $(NAME).
	insert(w, at.to("env"), &c.Env, true, added...)
}

func (w *Wiring) addMount(at Path, c *corev1.Container, mountPath string) {
	switch i := mountIndex(c, mountPath); {
	case i < 0:
		insert(w, at.to("volumeMounts"), &c.VolumeMounts, false, corev1.VolumeMount{Name: filesVolume, MountPath: mountPath, ReadOnly: true})
	case c.VolumeMounts[i].Name != filesVolume:
		w.fail(at.to("volumeMounts").at(i).to("mountPath"), fmt.Sprintf("container %q has another volume at %s", c.Name, mountPath),
			"choose another folder with "+KeyMountPath)
	}
}

// addFiles makes sure that the named volume holds files, and reports whether it does.
func (w *Wiring) addFiles(name string, files ...corev1.DownwardAPIVolumeFile) bool {
	volumes := Path{"spec", "volumes"}
	i := volumeIndex(w.Pod, name)
	if i < 0 {
		source := corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{Items: files}}
		insert(w, volumes, &w.Pod.Spec.Volumes, false, corev1.Volume{Name: name, VolumeSource: source})
		return true
	}
	volume := w.Pod.Spec.Volumes[i].DownwardAPI
	if volume == nil {
		w.fail(volumes.at(i).to("name"), fmt.Sprintf("nodeinfo needs the volume name %q", name), "rename your volume")
		return false
	}
	var added []corev1.DownwardAPIVolumeFile
	for _, file := range files {
		switch j := slices.IndexFunc(volume.Items, func(item corev1.DownwardAPIVolumeFile) bool { return item.Path == file.Path }); {
		case j < 0:
			added = append(added, file)
		case volume.Items[j].FieldRef == nil || volume.Items[j].FieldRef.FieldPath != file.FieldRef.FieldPath:
			w.warn(volumes.at(i).to("downwardAPI", "items").at(j), fmt.Sprintf("the volume has its own file %q, which wins", file.Path),
				"remove this item to receive the attribute")
		}
	}
	insert(w, volumes.at(i).to("downwardAPI", "items"), &volume.Items, false, added...)
	return true
}

// insert adds items to a list of w.Pod, and records that.
func insert[T corev1.EnvVar | corev1.VolumeMount | corev1.Volume | corev1.DownwardAPIVolumeFile](
	w *Wiring, at Path, list *[]T, front bool, items ...T,
) {
	if len(items) == 0 {
		return
	}
	change := Insertion{Path: at, Create: len(*list) == 0, Front: front}
	for _, item := range items {
		change.Items = append(change.Items, must(json.Marshal(item)))
	}
	w.Insertions = append(w.Insertions, change)
	if front {
		*list = slices.Concat(items, *list)
	} else {
		*list = append(*list, items...)
	}
}

func (w *Wiring) fail(at Path, message, hint string) {
	w.note(Problem{Path: at, Message: message, Hint: hint})
}

func (w *Wiring) warn(at Path, message, hint string) {
	w.note(Problem{Path: at, Message: message, Hint: hint, Warning: true})
}

// note drops a repeat of the last problem, as when each container meets one bad volume.
func (w *Wiring) note(p Problem) {
	if n := len(w.Problems); n == 0 || !reflect.DeepEqual(w.Problems[n-1], p) {
		w.Problems = append(w.Problems, p)
	}
}
