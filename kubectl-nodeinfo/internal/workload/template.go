package workload

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

const mostProblems = 100

// Options says how to read a workload.
type Options struct {
	// Namespace is for an object that names none.
	Namespace string
	// Admit says what admission does with a pod.
	Admit func(*corev1.Pod) engine.Admission
	// KeepSubmitted is true to set the workload's Submitted.
	KeepSubmitted bool
}

// Read decodes d as a workload of the given kind, and puts its pod through admission.
// The workload is nil if the diagnostics hold an error. Faults in its use of
// nodeinfo are not among those, but in its Problems.
func Read(kind string, d *manifest.Document, options Options) (*Workload, diagnostic.List) {
	meta, pod, found := decodeWorkload(kind, d)
	template := findKind(kind).template
	if !found.HasErrors() && len(pod.Spec.Containers) == 0 {
		found = append(found, d.Fail(slices.Concat(template, engine.Path{"spec", "containers"}), "the pod has no containers",
			"if this is a kustomize patch, give the output of `kustomize build` instead"))
	}
	if !found.HasErrors() && meta.Name+meta.GenerateName == "" {
		found = append(found, d.Fail(engine.Path{"metadata", "name"}, "a "+kind+" needs a name", "check the indentation under `metadata:`"))
	}
	if found.HasErrors() {
		return nil, found
	}

	w := &Workload{Ref: Ref{kind, cmp.Or(meta.Namespace, options.Namespace), cmp.Or(meta.Name, meta.GenerateName)}, Position: d.Locate(nil), Pod: pod, Template: template}
	if owner := metav1.GetControllerOfNoCopy(meta); owner != nil {
		w.Owner = Ref{owner.Kind, w.Namespace, owner.Name}
	}
	_, w.Static = pod.Annotations[corev1.MirrorPodAnnotationKey]
	w.Exists = kind == "Pod" && (meta.UID != "" || pod.Status.Phase != "" || pod.Spec.NodeName != "" && w.holdsOwnedKeys())

	submitted := w.submitted(pod)
	admission := options.Admit(submitted)
	w.Served, w.Insertions = admission.Served, admission.Insertions
	if !w.Served {
		w.Insertions = engine.Wire(pod).Insertions
	}
	if !w.Exists {
		w.Pod = admission.Pod
	}
	if options.KeepSubmitted {
		w.Submitted = submitted
		if w.Exists {
			w.Submitted = withoutAdmittedMounts(submitted, d)
		}
	}
	w.Request = engine.ReadRequest(w.Pod)
	problems := slices.Concat(checkAffinity(pod), describeRemovals(admission), admission.Problems)
	if len(problems) > mostProblems { // placing each one takes a pass over the text
		problems = append(problems[:mostProblems], engine.Problem{
			Message: fmt.Sprintf("and %d more problems", len(problems)-mostProblems), Warning: !engine.HasErrors(problems[mostProblems:]),
		})
	}
	for _, p := range problems {
		p.Path, p.Warning = slices.Concat(template, p.Path), p.Warning || w.Exists
		if len(p.Path) > 0 && strings.Contains(p.Message, strconv.Quote(p.Path[len(p.Path)-1])) {
			w.Problems = append(w.Problems, d.DiagnoseKey(p))
		} else {
			w.Problems = append(w.Problems, d.Diagnose(p))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(meta.Annotations)) {
		if _, inTemplate := pod.Annotations[key]; !inTemplate && isRequestKey(key) {
			w.Problems = append(w.Problems, d.DiagnoseKey(engine.Problem{
				Path: engine.Path{"metadata", "annotations", key}, Warning: meta.UID != "",
				Message: "pods do not get their " + kind + "'s annotations", Hint: "move it to " + template.String() + ".metadata.annotations",
			}))
		}
	}
	return w, found
}

func isRequestKey(key string) bool {
	return engine.IsShorthand(key) || key == engine.KeyOptional || key == engine.KeyLabels || key == engine.KeyGate
}

// checkAffinity finds a node affinity that the API server would refuse, and that placement cannot follow.
func checkAffinity(pod *corev1.Pod) []engine.Problem {
	if required := requiredAffinity(pod); required != nil {
		if _, err := nodeaffinity.NewNodeSelector(required); err != nil {
			return []engine.Problem{{Path: engine.Path{"spec", "affinity", "nodeAffinity"}, Message: err.Error()}}
		}
	}
	return nil
}

func describeRemovals(admission engine.Admission) []engine.Problem {
	var problems []engine.Problem
	for _, path := range admission.Removed {
		problems = append(problems, engine.Problem{
			Path: path, Warning: true,
			Message: fmt.Sprintf("only the controller may set %q, so admission removes it", path[len(path)-1]),
			Hint:    "ask for the attribute with " + engine.EnvPrefix + "NAME or " + engine.KeyLabels,
		})
	}
	return problems
}

// decodeWorkload returns the object's own metadata, and its pod. Both are nil on an error.
func decodeWorkload(kind string, d *manifest.Document) (*metav1.ObjectMeta, *corev1.Pod, diagnostic.List) {
	type (
		meta     = metav1.ObjectMeta
		template = corev1.PodTemplateSpec
	)
	switch kind {
	case "Deployment":
		return decodeTemplate(d, func(o *appsv1.Deployment) (*meta, *template) { return &o.ObjectMeta, &o.Spec.Template })
	case "StatefulSet":
		return decodeTemplate(d, func(o *appsv1.StatefulSet) (*meta, *template) { return &o.ObjectMeta, &o.Spec.Template })
	case "DaemonSet":
		return decodeTemplate(d, func(o *appsv1.DaemonSet) (*meta, *template) { return &o.ObjectMeta, &o.Spec.Template })
	case "ReplicaSet":
		return decodeTemplate(d, func(o *appsv1.ReplicaSet) (*meta, *template) { return &o.ObjectMeta, &o.Spec.Template })
	case "ReplicationController":
		return decodeTemplate(d, func(o *corev1.ReplicationController) (*meta, *template) {
			return &o.ObjectMeta, cmp.Or(o.Spec.Template, &template{})
		})
	case "Job":
		return decodeTemplate(d, func(o *batchv1.Job) (*meta, *template) { return &o.ObjectMeta, &o.Spec.Template })
	case "CronJob":
		return decodeTemplate(d, func(o *batchv1.CronJob) (*meta, *template) { return &o.ObjectMeta, &o.Spec.JobTemplate.Spec.Template })
	}
	pod, found := manifest.Decode[corev1.Pod](d)
	if pod == nil {
		return nil, nil, found
	}
	return &pod.ObjectMeta, pod, found
}

func decodeTemplate[T any](d *manifest.Document, parts func(*T) (*metav1.ObjectMeta, *corev1.PodTemplateSpec)) (*metav1.ObjectMeta, *corev1.Pod, diagnostic.List) {
	object, found := manifest.Decode[T](d)
	if object == nil {
		return nil, nil, found
	}
	meta, template := parts(object)
	return meta, &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}, found
}
