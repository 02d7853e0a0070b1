package engine

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"nodeinfo.dev/nodeinfo/internal/spell"
)

// shorthand is the well-formed part of a pod's shorthand annotations.
type shorthand struct {
	env       []corev1.EnvVar
	files     []corev1.DownwardAPIVolumeFile
	mountPath string
	// containers is nil for all.
	containers []string
}

func annotationPath(key string) Path { return Path{"metadata", "annotations", key} }

func labelPath(key string) Path { return Path{"metadata", "labels", key} }

func (w *Wiring) readShorthand() shorthand {
	short := shorthand{mountPath: defaultMountPath}
	for _, key := range slices.Sorted(maps.Keys(w.Pod.Annotations)) {
		at, value := annotationPath(key), w.Pod.Annotations[key]
		_, name, _ := strings.Cut(key, "/")
		switch {
		case strings.HasPrefix(key, EnvPrefix):
			if name == gateEnv {
				w.fail(at, gateEnv+" is the gate's env var", "choose another name")
			} else if selector := w.readEntry(key); selector != nil {
				short.env = append(short.env, corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: selector}})
			}
		case strings.HasPrefix(key, FilePrefix):
			if selector := w.readEntry(key); selector != nil {
				short.files = append(short.files, corev1.DownwardAPIVolumeFile{Path: name, FieldRef: selector})
			}
		case key == KeyMountPath:
			folder := path.Clean(strings.TrimSpace(value))
			if _, atGate := below(gatePath, folder); !path.IsAbs(folder) || folder == "/" || atGate || strings.ContainsAny(folder, ":\x00\n") {
				w.fail(at, fmt.Sprintf("%q cannot be the mount path", value), "give a folder's absolute path, such as "+defaultMountPath)
			} else {
				short.mountPath = folder
			}
		case key == KeyContainers:
			short.containers = w.readContainers(value)
		case key == KeyGate:
			if value != "true" && value != "false" {
				w.fail(at, fmt.Sprintf("%q is neither \"true\" nor \"false\"", value), `write "false" to let the pod start without its attributes`)
			}
		case key == KeyOptional || key == KeyLabels:
			w.checkList(key)
		case !IsOwned(key):
			w.checkStray(at, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(w.Pod.Labels)) {
		if inGroup(key) && !IsOwned(key) {
			w.warn(labelPath(key), key+" has no effect as a label", "move it to the annotations")
		}
	}
	return short
}

// readEntry reads an env or file annotation. It returns nil if that is malformed.
func (w *Wiring) readEntry(key string) *corev1.ObjectFieldSelector {
	if len(validation.IsQualifiedName(strings.ToLower(key))) > 0 {
		w.fail(annotationPath(key), fmt.Sprintf("%q is not a valid annotation key", key),
			"after the slash, use up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end")
		return nil
	}
	a, err := ParseAttribute(strings.TrimSpace(w.Pod.Annotations[key]))
	if err != nil {
		w.fail(annotationPath(key), err.Error(), "")
		return nil
	}
	return referenceTo(a.AnnotationKey())
}

func noSuchContainer(name string) string { return fmt.Sprintf("the pod has no container %q", name) }

func (w *Wiring) readContainers(value string) []string {
	names := containerNames(w.Pod)
	chosen := splitList(value)
	if len(chosen) == 0 {
		w.fail(annotationPath(KeyContainers), "no container is named", "remove the annotation to wire them all")
	}
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			w.fail(annotationPath(KeyContainers), noSuchContainer(name), spell.Hint(name, names))
		}
	}
	return chosen
}

func (w *Wiring) checkList(key string) {
	for _, name := range splitList(w.Pod.Annotations[key]) {
		if a, err := ParseAttribute(name); err != nil {
			w.fail(annotationPath(key), err.Error(), "")
		} else if a == All && key == KeyLabels {
			w.fail(annotationPath(key), "* is JSON, which no label can hold", "name each attribute")
		}
	}
}

// checkStray refuses an unknown key in nodeinfo's domain. One that only looks
// like ours may be somebody else's, so it gets a warning.
func (w *Wiring) checkStray(at Path, key string) {
	domain, name, _ := strings.Cut(key, "/")
	if !inGroup(key) && !strings.Contains(strings.ToLower(domain), "node") {
		return
	}
	known := []string{KeyMountPath, KeyContainers, KeyOptional, KeyGate, KeyLabels, EnvPrefix + name, FilePrefix + name}
	meant, near := spell.Nearest(key, known)
	for _, kind := range []string{"env", "file"} {
		// env.nodeinfo.io/NAME, nodeinfo.dev/env.NAME and the like
		if rest, ok := strings.CutPrefix(name, kind); !near && ok && len(rest) > 1 && domain == Group {
			meant, near = kind+"."+Group+"/"+rest[1:], true
		} else if !near && strings.HasPrefix(domain, kind+".nodeinfo") {
			meant, near = kind+"."+Group+"/"+name, true
		}
	}
	hint := "the keys are " + strings.Join(known[:5], ", ") + ", " + EnvPrefix + "NAME and " + FilePrefix + "NAME"
	if near {
		hint = fmt.Sprintf("did you mean %q?", meant)
	}
	if inGroup(key) {
		w.fail(at, fmt.Sprintf("unknown annotation %q", key), hint)
	} else if near {
		w.warn(at, fmt.Sprintf("nodeinfo ignores the annotation %q", key), hint)
	}
}

// checkReferences checks the hand-written references.
func (w *Wiring) checkReferences() {
	env, files := referencesOf(w.Pod)
	for _, r := range slices.Concat(env, files) {
		a, isAttribute := AttributeOfKey(r.key)
		_, isSet := w.Pod.Annotations[r.key]
		switch {
		case r.supplied() || isSet && !isAttribute && !r.label:
		case r.label && isAttribute:
			w.fail(r.at, "labels are set after the pod is bound, so this may be empty when the container starts",
				"refer to "+referenceTo(r.key).FieldPath)
		case isAttribute:
			_, err := ParseAttribute(string(a))
			w.fail(r.at, err.Error(), "")
		case inGroup(r.key):
			w.fail(r.at, fmt.Sprintf("%q is the key of no attribute", r.key), keyHint(r.key))
		case !r.label:
			w.warn(r.at, fmt.Sprintf("nodeinfo does not supply %q", r.key), keyHint(r.key))
		}
	}
	for at, c := range containersOf(w.Pod) {
		for i, mount := range c.VolumeMounts {
			if mount.SubPath+mount.SubPathExpr != "" && slices.ContainsFunc(mountedReferences(w.Pod, mount), reference.supplied) {
				w.warn(at.to("volumeMounts").at(i), "a file mounted with a subPath follows no change until the container restarts",
					"mount the whole volume")
			}
		}
	}
}

func keyHint(key string) string {
	domain, name, _ := strings.Cut(key, "/")
	parts := strings.Split(domain, ".")
	if len(parts) >= 3 {
		if source, ok := spell.Nearest(parts[len(parts)-3], sources); ok {
			return fmt.Sprintf("did you mean %q?", strings.Join(append(parts[:len(parts)-3], source, Group), ".")+"/"+name)
		}
	}
	return "value/rack is value.nodeinfo.dev/rack, and label/example.com/rack is example.com.label.nodeinfo.dev/rack"
}

// checkRequest checks what only the wired pod shows.
func (w *Wiring) checkRequest() {
	request := ReadRequest(w.Pod)
	if request.room() < 0 {
		w.fail(Path{"metadata", "annotations"}, "Kubernetes' limit of 256 KiB on annotations leaves no room for nodeinfo's answer",
			"shorten the pod's annotations, or ask for fewer attributes")
	}
	asked := make([]string, len(request.Asks))
	for i, ask := range request.Asks {
		asked[i] = string(ask.Attribute)
	}
	for _, name := range splitList(w.Pod.Annotations[KeyOptional]) {
		if _, found := slices.BinarySearch(asked, name); found {
			continue
		}
		if _, err := ParseAttribute(name); err == nil {
			w.warn(annotationPath(KeyOptional), fmt.Sprintf("%s is optional, but the pod does not ask for it", name), spell.Hint(name, asked))
			return // one is enough to show the slip, and hints are costly to find
		}
	}
}
