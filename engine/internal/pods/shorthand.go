package pods

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/internal/spell"
)

const defaultMountPath = "/etc/nodeinfo"

// shorthand is the well-formed part of a pod's shorthand annotations.
type shorthand struct {
	env       []corev1.EnvVar
	files     []corev1.DownwardAPIVolumeFile
	mountPath string
	// containers is nil if the shorthand is for all of them.
	containers []string
}

func (s *shorthand) isFor(container *corev1.Container) bool {
	return s.containers == nil || slices.Contains(s.containers, container.Name)
}

// readAnnotations reads the pod's shorthand, and checks each of its other annotations that
// is, or may be meant as, one of nodeinfo's.
func (w *wirer) readAnnotations() shorthand {
	short := shorthand{mountPath: defaultMountPath}
	for _, key := range slices.Sorted(maps.Keys(w.Pod.Annotations)) {
		value := w.Pod.Annotations[key]
		switch {
		case strings.HasPrefix(key, EnvPrefix):
			w.readEnv(&short, key)
		case strings.HasPrefix(key, FilePrefix):
			w.readFile(&short, key)
		case key == KeyMountPath:
			w.readMountPath(&short, value)
		case key == KeyContainers:
			w.readContainers(&short, value)
		case key == KeyGate:
			w.checkSwitch(key, `write "false" to let the pod start without its attributes`)
		case key == KeyNodeAffinity:
			w.checkSwitch(key, `write "true" to keep the pod off nodes that lack the labels behind its attributes`)
		case key == KeyOptional || key == KeyLabels || key == KeyPinned:
			w.checkAttributeList(key)
		case !IsOwned(key) && !isProjectionKey(key):
			w.checkUnknownAnnotation(key)
		}
	}
	return short
}

func (w *wirer) readEnv(short *shorthand, key string) {
	name := strings.TrimPrefix(key, EnvPrefix)
	if name == gateEnv {
		w.fail(annotationPath(key), gateEnv+" is the gate's env var", "choose another name")
		return
	}
	if selector, ok := w.readSelector(key); ok {
		short.env = append(short.env, corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: selector}})
	}
}

func (w *wirer) readFile(short *shorthand, key string) {
	if selector, ok := w.readSelector(key); ok {
		short.files = append(short.files, corev1.DownwardAPIVolumeFile{Path: strings.TrimPrefix(key, FilePrefix), FieldRef: selector})
	}
}

// readSelector returns the selector for the attribute that an env or file annotation names.
func (w *wirer) readSelector(key string) (*corev1.ObjectFieldSelector, bool) {
	// Kubernetes checks annotation keys in lower case.
	if len(validation.IsQualifiedName(strings.ToLower(key))) > 0 {
		w.fail(annotationPath(key), fmt.Sprintf("%q is not a valid annotation key", key),
			"after the slash, use up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end")
		return nil, false
	}
	a, err := attribute.Parse(strings.TrimSpace(w.Pod.Annotations[key]))
	if err != nil {
		w.fail(annotationPath(key), err.Error(), "")
		return nil, false
	}
	return selectorFor(a.AnnotationKey()), true
}

func (w *wirer) readMountPath(short *shorthand, value string) {
	folder := path.Clean(strings.TrimSpace(value))
	_, isInsideGate := relativeTo(gatePath, folder)
	if !path.IsAbs(folder) || folder == "/" || isInsideGate || strings.ContainsAny(folder, ":\x00\n") {
		w.fail(annotationPath(KeyMountPath), fmt.Sprintf("%q cannot be the mount path", value),
			"give a folder's absolute path, such as "+defaultMountPath)
		return
	}
	short.mountPath = folder
}

func (w *wirer) readContainers(short *shorthand, value string) {
	short.containers = splitList(value)
	if len(short.containers) == 0 {
		w.fail(annotationPath(KeyContainers), "no container is named", "remove the annotation to wire them all")
	}
	existing := containerNames(w.Pod)
	for _, name := range short.containers {
		if !slices.Contains(existing, name) {
			w.fail(annotationPath(KeyContainers), noSuchContainer(name), spell.Hint(name, existing))
		}
	}
}

func noSuchContainer(name string) string { return fmt.Sprintf("the pod has no container %q", name) }

// checkSwitch checks an annotation that turns something on or off.
func (w *wirer) checkSwitch(key, hint string) {
	value := w.Pod.Annotations[key]
	if value != "true" && value != "false" {
		w.fail(annotationPath(key), fmt.Sprintf(`%q is neither "true" nor "false"`, value), hint)
	}
}

// checkAttributeList checks the names in KeyOptional, KeyLabels or KeyPinned.
func (w *wirer) checkAttributeList(key string) {
	for _, name := range splitList(w.Pod.Annotations[key]) {
		a, err := attribute.Parse(name)
		switch {
		case err != nil:
			w.fail(annotationPath(key), err.Error(), "")
		case a == attribute.All && key == KeyLabels:
			w.fail(annotationPath(key), "* is JSON, which no label can hold", "name each attribute")
		case a == attribute.All && key == KeyPinned:
			w.fail(annotationPath(key), "* cannot be pinned", "ask for each attribute that must not change, and name it here")
		}
	}
}
