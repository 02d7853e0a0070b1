package pods

import (
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine/results"
)

// Project reads a wired pod's references as the kubelet would, given the
// annotations that the controller set. Init containers come first. What is
// missing reads as "", and is left out only where the container waits for it.
//
// It also reads the projected env vars, and the pod's own references to the projected keys.
func Project(pod *corev1.Pod, annotations map[string]string, projected []results.ProjectedKey) []results.Container {
	p := reader{pod: pod, annotations: annotations, projected: projected, isAwaited: map[string]bool{KeyReady: true}}
	for _, ask := range ReadRequest(pod).Asks {
		p.isAwaited[ask.Attribute.AnnotationKey()] = ask.Required
	}
	isReady := annotations[KeyReady] != ""

	var containers []results.Container
	initIsHeld := false
	for _, container := range containersOf(pod) {
		isInit := len(containers) < len(pod.Spec.InitContainers)
		isHeld := initIsHeld || (!isReady && hasGate(container))
		if isHeld && isInit {
			initIsHeld = true
		}
		containers = append(containers, p.project(container, isHeld))
	}
	return containers
}

// reader is a pod with the annotations and the projected keys that it was given.
type reader struct {
	pod         *corev1.Pod
	annotations map[string]string
	projected   []results.ProjectedKey
	// isAwaited is true for the annotations without which a gated container does not start.
	isAwaited map[string]bool
}

func (p *reader) project(container *corev1.Container, isHeld bool) results.Container {
	env := slices.DeleteFunc(parseEnv(nil, container, parseSelector), func(ref reference) bool {
		return ref.name == gateEnv && ref.key == KeyReady
	})
	return results.Container{
		Name:   container.Name,
		Starts: !isHeld,
		Env:    p.read(env, isHeld),
		Files:  p.read(reachableFiles(p.pod, container, parseSelector), isHeld),
	}
}

// read returns, by name, the text that the controller supplies to each reference.
func (p *reader) read(refs []reference, isHeld bool) map[string]string {
	texts := map[string]string{}
	for _, ref := range refs {
		if !ref.isSupplied() {
			if text, isProjected := p.readProjected(ref); isProjected {
				texts[ref.name] = text
			}
			continue
		}
		text, isSet := p.annotations[ref.key]
		// A held container starts only once what it awaits is there, and the time of the next
		// change cannot be foretold. So neither is shown as empty.
		isStillToCome := (isHeld && p.isAwaited[ref.key]) || ref.key == KeyChangedAt
		if isSet || !isStillToCome {
			texts[ref.name] = text
		}
	}
	return texts
}

func (p *reader) readProjected(ref reference) (text string, isProjected bool) {
	for _, key := range p.projected {
		if (key.Part == results.InLabels) == ref.isLabel && MetadataKey(key.Target) == ref.key {
			return key.Text, true
		}
	}
	return "", !ref.isLabel && strings.HasPrefix(ref.key, CarrierPrefix)
}

// reachableFiles returns the references that a container can read through its mounts, each named by its full path.
func reachableFiles(pod *corev1.Pod, container *corev1.Container, parse selectorParser) []reference {
	var refs []reference
	for _, mount := range container.VolumeMounts {
		mountPath := absolute(mount.MountPath)
		for _, ref := range mountedReferences(pod, mount, parse) {
			relative, isMounted := relativeTo(absolute(subPathOf(container, mount)), "/"+ref.name)
			if !isMounted {
				continue
			}
			ref.name = path.Join(mountPath, relative)
			if !isHiddenByDeeperMount(container, mountPath, ref.name) {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

// isHiddenByDeeperMount reports whether a file of the mount at mountPath lies under another mount.
func isHiddenByDeeperMount(container *corev1.Container, mountPath, file string) bool {
	for _, other := range container.VolumeMounts {
		otherPath := absolute(other.MountPath)
		if _, isInside := relativeTo(otherPath, file); isInside && len(otherPath) > len(mountPath) {
			return true
		}
	}
	return false
}

// envExpansion matches $(NAME).
var envExpansion = regexp.MustCompile(`\$\(([^)]+)\)`)

// subPathOf returns the part of a volume that is mounted. It expands the env vars whose
// values stand in the manifest, and leaves the others as they are written.
func subPathOf(container *corev1.Container, mount corev1.VolumeMount) string {
	expanded := envExpansion.ReplaceAllStringFunc(mount.SubPathExpr, func(expansion string) string {
		for _, env := range slices.Backward(container.Env) {
			if "$("+env.Name+")" == expansion && env.ValueFrom == nil {
				return env.Value
			}
		}
		return expansion
	})
	// Kubernetes lets a mount have only one of the two.
	return mount.SubPath + expanded
}
