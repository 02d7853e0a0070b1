package engine

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// someKeys are few, so that projections, selectors and pods meet often.
var someKeys = []string{"a", "b", "example.com/c"}

func drawSelector(t *rapid.T) *metav1.LabelSelector {
	selector := &metav1.LabelSelector{}
	for _, key := range rapid.SliceOfN(rapid.SampledFrom(someKeys), 0, 1).Draw(t, "selected") {
		selector.MatchExpressions = append(selector.MatchExpressions, rapid.SampledFrom([]metav1.LabelSelectorRequirement{
			{Key: key, Operator: metav1.LabelSelectorOpExists},
			{Key: key, Operator: metav1.LabelSelectorOpDoesNotExist},
			{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{"1"}},
			{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: []string{"2"}},
		}).Draw(t, "requirement"))
	}
	return selector
}

func drawProjections(t *rapid.T) ProjectionSet {
	anyAttribute := rapid.SampledFrom(someAttributes)
	oneAttribute := anyAttribute.Filter(func(name string) bool { return name != string(All) })
	var projections []*Projection
	for i := range rapid.IntRange(1, 2).Draw(t, "projections") {
		compiled, problems := CompileProjection(&v1alpha1.NodeInfoProjection{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("p", i)},
			Spec: v1alpha1.ProjectionSpec{
				Match:       rapid.SampledFrom(someMatches).Draw(t, "match"),
				PodSelector: drawSelector(t),
				Labels:      rapid.MapOfN(rapid.SampledFrom(someKeys), oneAttribute, 1, 3).Draw(t, "labels"),
				Annotations: rapid.MapOf(rapid.SampledFrom(someKeys), anyAttribute).Draw(t, "annotations"),
				Env:         rapid.MapOf(rapid.SampledFrom([]string{"A", "X", "Y"}), anyAttribute).Draw(t, "env"),
			},
		})
		if HasErrors(problems) {
			t.Fatal(problems)
		}
		projections = append(projections, compiled)
	}
	return NewProjectionSet(projections...)
}

// circumstances is all that is around a pod at one time.
type circumstances struct {
	decision    *Decision
	projections Matching
}

// drawCircumstances mostly allows something, and sometimes has a baseline.
func drawCircumstances(t *rapid.T) circumstances {
	drawSet := func() *PolicySet {
		return setOf(t, append(drawSpecs(t), spec("allow: "+rapid.SampledFrom([]string{"true", "true", "false"}).Draw(t, "open")))...)
	}
	set, ns := drawSet(), drawNamespace(t)
	if rapid.IntRange(0, 3).Draw(t, "baseline") == 0 {
		set = set.Within(drawSet())
	}
	return circumstances{decision: set.Decide(ns, NewNode(drawNode(t))), projections: drawProjections(t).In(ns)}
}

// life is a pod, which is treated as the controller would treat it.
type life struct {
	// submitted is the pod as its own request is wired, before any projection.
	submitted, pod *corev1.Pod
	// selector is its owner's, and matches the submitted pod.
	selector *metav1.LabelSelector
}

// drawLife creates a pod, which half the time asks for something itself.
func drawLife(t *rapid.T, now circumstances) *life {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: pairs{}}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c0"}}}}
	if asking := Admit(drawPod(t), AdmitOptions{}); !asking.Refused && rapid.Bool().Draw(t, "asks") {
		pod = asking.Pod.DeepCopy()
		delete(pod.Annotations, KeyPinned)
	}
	own := rapid.MapOfN(rapid.SampledFrom(someKeys), rapid.SampledFrom([]string{"1", "own"}), 0, 1)
	pod.Labels = own.Draw(t, "own labels")
	maps.Copy(pod.Annotations, own.Draw(t, "own annotations"))
	l := &life{submitted: pod, selector: drawSelector(t)}
	if !l.isSelected(pod) {
		l.selector = &metav1.LabelSelector{}
	}
	wiring, _ := AddProjectedEnv(pod, now.projections.Cover(pod.Labels), func(Attribute) bool { return true })
	l.pod = wiring.Pod.DeepCopy()
	l.pod.UID = "00000000-0000-0000-0000-000000000001"
	return l
}

func (l *life) isSelected(pod *corev1.Pod) bool {
	return must(metav1.LabelSelectorAsSelector(l.selector)).Matches(labels.Set(pod.Labels))
}

// deliver gives the pod what it asks for itself, and then its projected keys.
func (l *life) deliver(now circumstances, extent results.Extent, knowsOwner bool) Projected {
	request := ReadRequest(l.pod)
	in := Projecting{Subject: ReadSubject(l.pod, request), Own: request.Deliver(now.decision), Extent: extent}
	in.Coverage = now.projections.Cover(in.Subject.Labels)
	if knowsOwner {
		in.Owner = KnownSelector(l.selector)
	}
	projected := now.decision.DeliverProjected(in)
	maps.DeleteFunc(l.pod.Annotations, func(key, _ string) bool { return IsOwned(key) })
	maps.Copy(l.pod.Annotations, in.Own.Annotations)
	applyEdits(l.pod.Annotations, projected.AnnotationEdits)
	applyEdits(l.pod.Labels, projected.LabelEdits)
	return projected
}

func applyEdits(entries pairs, edits map[string]*string) {
	for key, text := range edits {
		if text == nil {
			delete(entries, key)
		} else {
			entries[key] = *text
		}
	}
}

// gained returns the labels and annotations that the pod was not submitted with, and did not ask for.
func (l *life) gained() (gainedLabels, gainedAnnotations pairs) {
	without := func(all, own pairs) pairs {
		rest := maps.Clone(all)
		maps.DeleteFunc(rest, func(key, _ string) bool {
			_, isOwn := own[key]
			return isOwn || IsOwned(key) || key == KeyProjected
		})
		return rest
	}
	return without(l.pod.Labels, l.submitted.Labels), without(l.pod.Annotations, l.submitted.Annotations)
}

// live binds a pod, and takes it through some changes. It calls check after each delivery, and fails if too few pods gained a key.
func live(t *testing.T, check func(*rapid.T, *life, circumstances)) {
	checked, gaining := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		now := drawCircumstances(t)
		l := drawLife(t, now)
		for step := range 3 {
			extent := results.AtBinding
			if step > 0 {
				now = drawCircumstances(t)
				extent = rapid.SampledFrom([]results.Extent{results.AllChanges, results.KeepUnwanted, results.OnlyWithdrawals}).Draw(t, "extent")
			}
			checked++
			if len(l.deliver(now, extent, rapid.IntRange(0, 3).Draw(t, "knows owner") > 0).Keys) > 0 {
				gaining++
			}
			check(t, l, now)
		}
	})
	if gaining*5 < checked {
		t.Errorf("only %d of %d deliveries left a pod with a key", gaining, checked)
	}
}

func TestAPodHasNoProjectedKeyWhoseAttributeIsWithheld(t *testing.T) {
	live(t, func(t *rapid.T, l *life, now circumstances) {
		listed := 0
		for _, key := range ReadSubject(l.pod, ReadRequest(l.pod)).Keys {
			if key.IsSet {
				listed++
				if outcome := now.decision.Outcome(key.Attribute); !outcome.Visible {
					t.Fatalf("%s has %s, which is %s", key.Target, key.Attribute, outcome.Reason)
				}
			}
		}
		if gainedLabels, gainedAnnotations := l.gained(); len(gainedLabels)+len(gainedAnnotations) != listed {
			t.Fatalf("the record lists %d keys, and the pod has gained %v and %v", listed, gainedLabels, slices.Collect(maps.Keys(gainedAnnotations)))
		}
	})
}

func TestADenyOrADeletionTakesBackEveryProjectedKey(t *testing.T) {
	denying := setOf(t, spec("allow: true", "deny: true")).Decide(namespace("a", nil), sampleNode())
	live(t, func(t *rapid.T, l *life, now circumstances) {
		denied := life{submitted: l.submitted, pod: l.pod.DeepCopy()}
		denied.deliver(circumstances{decision: denying}, results.OnlyWithdrawals, false)
		deleted := life{submitted: l.submitted, pod: l.pod.DeepCopy(), selector: l.selector}
		deleted.deliver(circumstances{decision: now.decision}, results.AllChanges, true)
		for name, after := range map[string]life{"denied": denied, "deleted": deleted} {
			gainedLabels, gainedAnnotations := after.gained()
			// The wildcard is never withheld. With nothing visible, it is an empty object.
			maps.DeleteFunc(gainedAnnotations, func(_, text string) bool { return text == "{}" && name == "denied" })
			if len(gainedLabels)+len(gainedAnnotations) > 0 {
				t.Fatalf("%s, it still has %v and %v", name, gainedLabels, slices.Collect(maps.Keys(gainedAnnotations)))
			}
		}
		if record, hasRecord := deleted.pod.Annotations[KeyProjected]; hasRecord {
			t.Fatalf("it still has the record %q", record)
		}
	})
}

func TestAProjectionLeavesAPodValidSelectedAndWithAllItsOwn(t *testing.T) {
	live(t, func(t *rapid.T, l *life, now circumstances) {
		if errs := append(apivalidation.ValidateAnnotations(l.pod.Annotations, nil), metavalidation.ValidateLabels(l.pod.Labels, nil)...); len(errs) > 0 {
			t.Fatal(errs)
		}
		if !l.isSelected(l.pod) {
			t.Fatalf("%v is out of %v", l.pod.Labels, l.selector)
		}
		for _, key := range someKeys {
			ownLabel, hasLabel := l.submitted.Labels[key]
			ownAnnotation, hasAnnotation := l.submitted.Annotations[key]
			if hasLabel && l.pod.Labels[key] != ownLabel || hasAnnotation && l.pod.Annotations[key] != ownAnnotation {
				t.Fatalf("its own %s was changed", key)
			}
		}
		alone, beside := ReadRequest(l.submitted).Deliver(now.decision), ReadRequest(l.pod).Deliver(now.decision)
		if diff := cmp.Diff(alone.Annotations, beside.Annotations); diff != "" {
			t.Fatal("its own request gets something else:", diff)
		}
		withProjections := Project(l.pod, beside.Annotations)
		for i, container := range Project(l.submitted, alone.Annotations) {
			if container.Starts != withProjections[i].Starts {
				t.Fatalf("%s starts: %t without projections", container.Name, container.Starts)
			}
		}
	})
}

// A preview is of a new pod, so a running pod must come to the same keys, whatever it has been through.
func TestARunningPodComesToWhatANewOneGets(t *testing.T) {
	live(t, func(t *rapid.T, l *life, now circumstances) {
		running := life{submitted: l.submitted, pod: l.pod.DeepCopy(), selector: l.selector}
		fresh := life{submitted: l.submitted, pod: l.pod.DeepCopy(), selector: l.selector}
		fresh.pod.Labels, fresh.pod.Annotations = maps.Clone(l.submitted.Labels), maps.Clone(l.submitted.Annotations)
		running.deliver(now, results.AllChanges, true)
		fresh.deliver(now, results.AtBinding, true)
		if diff := cmp.Diff(fresh.pod.ObjectMeta, running.pod.ObjectMeta, cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
		if again := running.deliver(now, results.AllChanges, true); len(again.AnnotationEdits)+len(again.LabelEdits) > 0 {
			t.Fatalf("a second delivery edits %v and %v", again.AnnotationEdits, again.LabelEdits)
		}
	})
}

func TestACopyIsAdmittedAndKeepsNoProjectedText(t *testing.T) {
	live(t, func(t *rapid.T, l *life, _ circumstances) {
		copied := l.pod.DeepCopy()
		copied.UID = ""
		maps.DeleteFunc(copied.Annotations, func(key, _ string) bool { return IsOwned(key) })
		for _, isDown := range []bool{false, true} {
			options := AdmitOptions{ControllerDown: isDown}
			if Admit(copied, options).Refused != Admit(l.submitted, options).Refused {
				t.Fatalf("down is %t, and its projected keys decide whether it is refused", isDown)
			}
		}
		if diff := cmp.Diff(l.submitted, Admit(copied, AdmitOptions{}).Pod, cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
	})
}
