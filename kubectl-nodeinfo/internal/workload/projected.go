package workload

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine"
)

// generatedText stands for a label's text that a controller makes up, and that no selector can name beforehand.
const generatedText = "generated"

// generatedLabels has the labels that each of Kubernetes' controllers adds to its pods, with such a text.
var generatedLabels = map[string][]string{
	"Deployment":  {appsv1.DefaultDeploymentUniqueLabelKey},
	"StatefulSet": {appsv1.ControllerRevisionHashLabelKey, appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel},
	"DaemonSet":   {appsv1.ControllerRevisionHashLabelKey, "pod-template-generation"},
	"Job":         {batchv1.ControllerUidLabel, "controller-uid"},
	"CronJob":     {batchv1.ControllerUidLabel, "controller-uid", batchv1.JobNameLabel, "job-name"},
}

// generatedLabels lists the labels that the workload's pods will have, and whose text is not known.
func (w *Workload) generatedLabels() []string {
	if !w.IsBuiltIn() {
		return nil
	}
	return generatedLabels[w.Kind]
}

// Subject returns what projections depend on of the workload's pods, with the labels that their controller adds.
func (w *Workload) Subject() engine.Subject {
	subject := engine.ReadSubject(w.Pod, w.Request)
	if len(w.generatedLabels()) == 0 {
		return subject
	}
	labels := map[string]string{}
	for _, key := range w.generatedLabels() {
		labels[key] = generatedText
	}
	if w.Is("Job") {
		labels[batchv1.JobNameLabel], labels["job-name"] = w.Name, w.Name
	}
	maps.Copy(labels, subject.Labels)
	subject.Labels = labels
	return subject
}

// HasProjectedKeys reports whether the workload is a pod that has something from a projection, or has an env var that had.
func (w *Workload) HasProjectedKeys() bool {
	if !w.Exists || w.Static {
		return false
	}
	subject := w.Subject()
	return len(subject.Keys) > 0 || len(subject.Env) > 0
}

// PresentKeys returns the projected keys that an existing pod has now.
func (w *Workload) PresentKeys() []engine.ProjectedKey {
	return slices.DeleteFunc(w.Subject().Keys, func(key engine.ProjectedKey) bool { return !key.IsSet })
}

// WithPod returns the workload with another pod, which makes the same request.
func (w *Workload) WithPod(pod *corev1.Pod) *Workload {
	if pod == w.Pod {
		return w
	}
	other := *w
	other.Pod = pod
	return &other
}

// Slim drops what no command needs of a bound pod that asks for nothing, since a cluster may have 150,000 of them.
func (w *Workload) Slim() {
	if !w.Exists || w.Pod.Spec.NodeName == "" {
		return
	}
	pod := w.Pod
	w.Submitted, w.Insertions = nil, nil
	pod.Spec.Affinity, pod.Spec.Tolerations, pod.Spec.TopologySpreadConstraints, pod.Spec.SecurityContext = nil, nil, nil, nil
	pod.Spec.Volumes = slices.Clone(slices.DeleteFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return !readsMetadata(volume) }))
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i, c := range containers {
			containers[i] = corev1.Container{Name: c.Name, Env: c.Env, EnvFrom: c.EnvFrom, VolumeMounts: c.VolumeMounts, RestartPolicy: c.RestartPolicy}
		}
	}
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i, status := range statuses {
			statuses[i] = corev1.ContainerStatus{Name: status.Name, State: status.State}
		}
	}
	pod.Status.Conditions = slices.Clone(slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Message == "" }))
}

// readsMetadata is false for most volumes, such as the one with the service account's token, which reads only the namespace.
func readsMetadata(volume corev1.Volume) bool {
	isOfKey := func(file corev1.DownwardAPIVolumeFile) bool {
		return file.FieldRef != nil && file.FieldRef.FieldPath != "metadata.namespace"
	}
	return volume.DownwardAPI != nil || volume.Projected != nil && slices.ContainsFunc(volume.Projected.Sources, func(source corev1.VolumeProjection) bool {
		return source.DownwardAPI != nil && slices.ContainsFunc(source.DownwardAPI.Items, isOfKey)
	})
}

// HasUnknownLabel reports whether the manifest does not tell what its pods have under a label.
func (w *Workload) HasUnknownLabel(key string) bool {
	return w.Partial || slices.Contains(w.generatedLabels(), key)
}
