package pods

import (
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine/results"
)

// ampleRoom is enough for a pod's own request and its projections together. Rounding down to it makes most pods alike.
const ampleRoom = 192 << 10

// ReadSubject returns what projections depend on of a pod that makes the given request. It may share the pod's maps.
func ReadSubject(pod *corev1.Pod, request Request) results.Subject {
	subject := results.Subject{
		UID:         string(pod.UID),
		Labels:      pod.Labels,
		Annotations: pod.Annotations,
		Env:         projectedEnvNames(pod),
		Keys:        ProjectedKeys(pod),
		Finished:    pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed,
	}
	subject.Room = min(ampleRoom, apivalidation.TotalAnnotationSizeLimitB-reservedSize(pod, request.Asks, subject.Keys))
	if record, hasRecord := pod.Annotations[KeyProjected]; hasRecord {
		subject.IsCopy = subject.UID == "" || record == "" || record != WriteRecord(subject.Keys, subject.UID)
	}
	if len(subject.Keys) == 0 {
		return subject
	}
	subject.Labels, subject.Annotations = maps.Clone(pod.Labels), maps.Clone(pod.Annotations)
	for _, key := range subject.Keys {
		if key.Part == results.InLabels {
			delete(subject.Labels, key.Key)
		} else {
			delete(subject.Annotations, MetadataKey(key.Target))
		}
	}
	return subject
}

// withoutProjections returns a new pod without what projections gave to the pod that it is a copy of, and the paths to
// remove, in that order. If the pod has an owner, its labels stay, and so does a record that lists them. They can be
// told from the owner's own only once its selector has been read.
func withoutProjections(submitted *corev1.Pod) (*corev1.Pod, []results.Path) {
	keys := ProjectedKeys(submitted)
	_, hasRecord := submitted.Annotations[KeyProjected]
	if !hasRecord && len(keys) == 0 && len(projectedEnvNames(submitted)) == 0 {
		return submitted, nil
	}

	pod := submitted.DeepCopy()
	var removed []results.Path
	keepsRecord := false
	for _, key := range keys {
		switch {
		case !key.IsSet:
		case key.Part != results.InLabels:
			delete(pod.Annotations, MetadataKey(key.Target))
			removed = append(removed, annotationPath(MetadataKey(key.Target)))
		case metav1.GetControllerOfNoCopy(pod) == nil:
			delete(pod.Labels, key.Key)
			removed = append(removed, labelPath(key.Key))
		default:
			keepsRecord = true
		}
	}
	if hasRecord && !keepsRecord {
		delete(pod.Annotations, KeyProjected)
		removed = append(removed, annotationPath(KeyProjected))
	}
	for containerPath, container := range containersOf(pod) {
		// From the end, so that each index still holds when its turn comes.
		for i := len(container.Env) - 1; i >= 0; i-- {
			if isProjectedEnv(container.Env[i]) {
				container.Env = slices.Delete(container.Env, i, i+1)
				removed = append(removed, results.Field(containerPath, "env", strconv.Itoa(i)))
			}
		}
	}
	return pod, removed
}
