package engine

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodeinfo.dev/nodeinfo/engine/internal/fixture"
)

func TestProject(t *testing.T) {
	pod := Wire(fixture.Pod(t, `
metadata: {annotations: {nodeinfo.dev/optional: value/spare}}
spec:
  initContainers:
  - {name: before}
  - {name: init, volumeMounts: [{name: v, mountPath: /one, subPath: dir/b}]}
  containers:
  - name: app
    env:
    - {name: A, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['value.nodeinfo.dev/a']"}}}
    - {name: OVERRIDDEN, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['value.nodeinfo.dev/unused']"}}}
    - {name: OVERRIDDEN, value: dir}
    - {name: SPARE, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['value.nodeinfo.dev/spare']"}}}
    volumeMounts:
    - {name: v, mountPath: /all}
    - {name: other, mountPath: /all/dir}
    - {name: v, mountPath: /part, subPathExpr: $(OVERRIDDEN)}
  - {name: after}
  volumes:
  - name: v
    projected:
      sources:
      - downwardAPI:
          items:
          - {path: a, fieldRef: {fieldPath: "metadata.annotations['value.nodeinfo.dev/a']"}}
          - {path: dir/b, fieldRef: {fieldPath: "metadata.annotations['value.nodeinfo.dev/b']"}}`)).Pod
	for name, test := range map[string]struct {
		policy PolicySpec
		want   []Container
	}{
		"delivered": {spec("value a: 0", "value b: ''"), []Container{
			{Name: "before", Starts: true, Env: pairs{}, Files: pairs{}},
			{Name: "init", Starts: true, Env: pairs{}, Files: pairs{"/one": ""}},
			{Name: "app", Starts: true, Env: pairs{"A": "0", "SPARE": ""}, Files: pairs{"/all/a": "0", "/part/b": ""}},
			{Name: "after", Starts: true, Env: pairs{}, Files: pairs{}},
		}},
		"a held init container holds all that follow": {spec("value a: 0"), []Container{
			{Name: "before", Starts: true, Env: pairs{}, Files: pairs{}},
			{Name: "init", Starts: false, Env: pairs{}, Files: pairs{}},
			{Name: "app", Starts: false, Env: pairs{"A": "0", "SPARE": ""}, Files: pairs{"/all/a": "0"}},
			{Name: "after", Starts: false, Env: pairs{}, Files: pairs{}},
		}},
	} {
		delivery := ReadRequest(pod).Deliver(setOf(t, test.policy).Decide(namespace("ns", nil), nodeWith(nil, nil)))
		if diff := cmp.Diff(test.want, Project(pod, delivery.Annotations)); diff != "" {
			t.Error(name, diff)
		}
	}
}

func TestUngatedPodStartsWithoutItsAttributes(t *testing.T) {
	pod := asking(pairs{"env.nodeinfo.dev/A": "value/a", KeyGate: "false"})
	if diff := cmp.Diff([]Container{{Name: "app", Starts: true, Env: pairs{"A": ""}, Files: pairs{}}}, Project(pod, nil)); diff != "" {
		t.Error(diff)
	}
}
