package workload

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// maxProblems bounds the problems reported for a workload, since placing each one takes a pass over its text.
const maxProblems = 100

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
// The workload is nil if the diagnostics have an error. Faults in its use of
// nodeinfo are not among those, but in its Problems.
func Read(kind string, d *manifest.Document, options Options) (*Workload, diagnostic.List) {
	meta, pod, problems := decode(kind, d)
	if problems.HasErrors() {
		return nil, problems
	}
	template := findKind(kind).template
	if len(pod.Spec.Containers) == 0 {
		return nil, append(problems, d.Fail(slices.Concat(template, engine.Path{"spec", "containers"}),
			"the pod has no containers", "if this is a kustomize patch, give the output of `kustomize build` instead"))
	}
	if meta.Name == "" && meta.GenerateName == "" {
		return nil, append(problems, d.Fail(engine.Path{"metadata", "name"},
			"a "+kind+" needs a name", "check the indentation under `metadata:`"))
	}

	w := &Workload{
		Ref:      Ref{Kind: kind, Namespace: cmp.Or(meta.Namespace, options.Namespace), Name: cmp.Or(meta.Name, meta.GenerateName)},
		Position: d.Locate(nil),
		Pod:      pod,
		Template: template,
		Exists:   kind == "Pod" && wasCreated(pod),
		Static:   metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey),
	}
	if owner := metav1.GetControllerOfNoCopy(meta); owner != nil {
		w.Owner = Ref{Kind: owner.Kind, Namespace: w.Namespace, Name: owner.Name}
	}
	admission := w.admit(d, options)

	podProblems := slices.Concat(checkAffinity(pod), describeRemovals(admission), admission.Problems)
	for _, problem := range truncate(podProblems) {
		w.Problems = append(w.Problems, w.placePodProblem(d, problem))
	}
	w.Problems = append(w.Problems, w.misplacedAnnotations(d, meta, pod)...)
	return w, problems
}

// wasCreated tells a Pod that was saved from a cluster from one that is yet to be created.
// A dump may have lost its UID and status, but a node and the controller's keys give it away.
func wasCreated(pod *corev1.Pod) bool {
	if pod.UID != "" || pod.Status.Phase != "" {
		return true
	}
	return pod.Spec.NodeName != "" && hasOwnedAnnotation(pod)
}

// admit puts w.Pod through admission, and sets the fields that follow from the result.
func (w *Workload) admit(d *manifest.Document, options Options) engine.Admission {
	submitted := w.submittedPod()
	admission := options.Admit(submitted)
	w.Served = admission.Served
	w.Insertions = admission.Insertions
	if !w.Served {
		// Admission leaves such a pod alone, yet what it asks for is still of interest.
		w.Insertions = engine.Wire(w.Pod).Insertions
	}
	if !w.Exists {
		w.Pod = admission.Pod
	}
	w.Request = engine.ReadRequest(w.Pod)

	if options.KeepSubmitted {
		w.Submitted = submitted
		if w.Exists {
			w.Submitted = withoutAdmittedMounts(submitted, d)
		}
	}
	return admission
}

// checkAffinity finds a node affinity that the API server would refuse, and that placement cannot follow.
func checkAffinity(pod *corev1.Pod) []engine.Problem {
	required := requiredAffinity(pod)
	if required == nil {
		return nil
	}
	if _, err := nodeaffinity.NewNodeSelector(required); err != nil {
		return []engine.Problem{{Path: engine.Path{"spec", "affinity", "nodeAffinity"}, Message: err.Error()}}
	}
	return nil
}

// describeRemovals warns of each key that admission strips from the pod.
func describeRemovals(admission engine.Admission) []engine.Problem {
	var problems []engine.Problem
	for _, path := range admission.Removed {
		problems = append(problems, engine.Problem{
			Path:    path,
			Warning: true,
			Message: fmt.Sprintf("only the controller may set %q, so admission removes it", path[len(path)-1]),
			Hint:    "ask for the attribute with " + engine.EnvPrefix + "NAME or " + engine.KeyLabels,
		})
	}
	return problems
}

// truncate replaces the problems past maxProblems with one that counts them.
func truncate(problems []engine.Problem) []engine.Problem {
	if len(problems) <= maxProblems {
		return problems
	}
	omitted := problems[maxProblems:]
	summary := engine.Problem{Message: fmt.Sprintf("and %d more problems", len(omitted)), Warning: !engine.HasErrors(omitted)}
	return append(problems[:maxProblems], summary)
}

// placePodProblem gives a position to a problem whose path starts at the pod.
func (w *Workload) placePodProblem(d *manifest.Document, problem engine.Problem) diagnostic.Diagnostic {
	problem.Path = slices.Concat(w.Template, problem.Path)
	if w.Exists {
		// The pod is past admission, so the fault no longer stops it.
		problem.Warning = true
	}
	if isAboutKey(problem) {
		return d.DiagnoseKey(problem)
	}
	return d.Diagnose(problem)
}

// isAboutKey reports whether a problem's message quotes the name of its field.
func isAboutKey(problem engine.Problem) bool {
	if len(problem.Path) == 0 {
		return false
	}
	key := problem.Path[len(problem.Path)-1]
	return strings.Contains(problem.Message, strconv.Quote(key))
}

// misplacedAnnotations finds the requests that stand on the workload itself, and not on its pod template.
func (w *Workload) misplacedAnnotations(d *manifest.Document, meta *metav1.ObjectMeta, pod *corev1.Pod) diagnostic.List {
	var problems diagnostic.List
	for _, key := range slices.Sorted(maps.Keys(meta.Annotations)) {
		if !isRequestKey(key) || metav1.HasAnnotation(pod.ObjectMeta, key) {
			continue
		}
		problems = append(problems, d.DiagnoseKey(engine.Problem{
			Path:    engine.Path{"metadata", "annotations", key},
			Warning: meta.UID != "", // the object is in a cluster already
			Message: "pods do not get their " + w.Kind + "'s annotations",
			Hint:    "move it to " + w.Template.String() + ".metadata.annotations",
		}))
	}
	return problems
}

// isRequestKey reports whether key is an annotation with which a pod asks something of nodeinfo.
func isRequestKey(key string) bool {
	return engine.IsShorthand(key) || key == engine.KeyOptional || key == engine.KeyLabels || key == engine.KeyGate
}
