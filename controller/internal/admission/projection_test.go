package admission

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"nodeinfo.dev/nodeinfo/engine"
)

const record = "annotation:a=value/rack,env:RACK=value/rack,label:l=value/rack,pod:1"

// withProjectedKeys returns a pod as a projection would have left it.
func withProjectedKeys(original *corev1.Pod) *corev1.Pod {
	pod := original.DeepCopy()
	metav1.SetMetaDataLabel(&pod.ObjectMeta, "l", nodeValue)
	for key, text := range (keys{engine.KeyProjected: record, "a": nodeValue, engine.CarrierPrefix + "RACK": nodeValue}) {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, text)
	}
	carrier := &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + engine.CarrierPrefix + "RACK']"}
	last := &pod.Spec.Containers[len(pod.Spec.Containers)-1]
	last.Env = append(last.Env, corev1.EnvVar{Name: "RACK", ValueFrom: &corev1.EnvVarSource{FieldRef: carrier}})
	return pod
}

func TestTheChartAndTheEngineAdmitEveryCopyOfAProjectedPod(t *testing.T) {
	server := newAPIServer(t, betweenOurs)
	rapid.Check(t, func(t *rapid.T) {
		pod := withProjectedKeys(drawPod(t, false))
		for _, down := range []bool{false, true} {
			if _, err := server.create(pod, down); err != nil || admitted(pod, down).Refused {
				t.Fatalf("down is %t: the engine says %v, and the API server: %v", down, admitted(pod, down).Problems, err)
			}
		}
	})
}

func TestACopyLosesItsProjectedKeysAsItIsCreated(t *testing.T) {
	stored, err := newAPIServer(t, betweenOurs).create(withProjectedKeys(plainPod(keys{"own": "kept"})), false)
	got := fmt.Sprint(stored.Labels, stored.Annotations, stored.Spec.Containers[0].Env)
	if want := "map[] map[own:kept] []"; err != nil || got != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}

func TestATenantCanDropTheRecordOnlyWithItsKeys(t *testing.T) {
	server := newAPIServer(t, betweenOurs)
	stored := withProjectedKeys(plainPod(nil))
	for name, test := range map[string]struct {
		edit      func(*corev1.Pod)
		isRefused bool
	}{
		"editing a key":       {edit: func(pod *corev1.Pod) { pod.Labels["l"] = "edited" }},
		"dropping everything": {edit: func(pod *corev1.Pod) { pod.Labels, pod.Annotations = nil, nil }},
		"keeping the label":   {edit: func(pod *corev1.Pod) { pod.Annotations = nil }, isRefused: true},
		"keeping the annotation": {
			edit:      func(pod *corev1.Pod) { pod.Labels, pod.Annotations = nil, keys{"a": nodeValue} },
			isRefused: true,
		},
		"editing the record": {
			edit:      func(pod *corev1.Pod) { pod.Annotations[engine.KeyProjected] = "annotation:a=value/rack" },
			isRefused: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			edited := stored.DeepCopy()
			test.edit(edited)
			// No webhook sees an update of the status, so the guard alone answers.
			err := server.admit("tenant", "Pod", "status", edited, stored)
			if strings.Contains(fmt.Sprint(err), engine.KeyProjected) != test.isRefused || !test.isRefused && err != nil {
				t.Errorf("got %v", err)
			}
			if err := server.admit("tenant", "Pod", "", edited, stored); err != nil || edited.Annotations[engine.KeyProjected] != record {
				t.Errorf("the webhook left the record as %q: %v", edited.Annotations[engine.KeyProjected], err)
			}
		})
	}
}
