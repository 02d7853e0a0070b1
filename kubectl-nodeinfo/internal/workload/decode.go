package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// parts is what is read of an object that makes pods.
type parts struct {
	meta *metav1.ObjectMeta
	// template is nil for a ReplicationController that has none.
	template *corev1.PodTemplateSpec
}

// decode returns a workload's own metadata, and its pod. Both are nil if it does not decode.
func decode(kind string, d *manifest.Document) (*metav1.ObjectMeta, *corev1.Pod, diagnostic.List) {
	switch kind {
	case "Deployment":
		return decodeTemplate(d, func(o *appsv1.Deployment) parts { return parts{&o.ObjectMeta, &o.Spec.Template} })
	case "StatefulSet":
		return decodeTemplate(d, func(o *appsv1.StatefulSet) parts { return parts{&o.ObjectMeta, &o.Spec.Template} })
	case "DaemonSet":
		return decodeTemplate(d, func(o *appsv1.DaemonSet) parts { return parts{&o.ObjectMeta, &o.Spec.Template} })
	case "ReplicaSet":
		return decodeTemplate(d, func(o *appsv1.ReplicaSet) parts { return parts{&o.ObjectMeta, &o.Spec.Template} })
	case "ReplicationController":
		return decodeTemplate(d, func(o *corev1.ReplicationController) parts { return parts{&o.ObjectMeta, o.Spec.Template} })
	case "Job":
		return decodeTemplate(d, func(o *batchv1.Job) parts { return parts{&o.ObjectMeta, &o.Spec.Template} })
	case "CronJob":
		return decodeTemplate(d, func(o *batchv1.CronJob) parts { return parts{&o.ObjectMeta, &o.Spec.JobTemplate.Spec.Template} })
	}
	pod, problems := manifest.Decode[corev1.Pod](d)
	if pod == nil {
		return nil, nil, problems
	}
	return &pod.ObjectMeta, pod, problems
}

// decodeTemplate decodes an object of type T, and makes a pod from its template.
func decodeTemplate[T any](d *manifest.Document, partsOf func(*T) parts) (*metav1.ObjectMeta, *corev1.Pod, diagnostic.List) {
	object, problems := manifest.Decode[T](d)
	if object == nil {
		return nil, nil, problems
	}
	p := partsOf(object)
	if p.template == nil {
		return p.meta, &corev1.Pod{}, problems
	}
	return p.meta, &corev1.Pod{ObjectMeta: p.template.ObjectMeta, Spec: p.template.Spec}, problems
}
