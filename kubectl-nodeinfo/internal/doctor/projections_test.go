package doctor

import (
	"testing"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/apitest"
)

// putProjection stores a projection that the controller has seen.
func (f fixture) putProjection(spec string) {
	f.PutProjection("p", spec)
	f.Patch("nodeinfoprojections", "", "p", `{"status": {"conditions": [{"type": "Ready", "status": "True", "observedGeneration": 1}]}}`)
}

func TestEachFaultOfAProjectionIsFound(t *testing.T) {
	const ofPlainPods = `{match: "true", podSelector: {matchLabels: {plain: "yes"}}, annotations: {a: value/rack}}`
	putPlainPod := func(f fixture, annotations keys) {
		pod := apitest.Pod("team", "plain", "n", annotations)
		pod.Labels = keys{"plain": "yes"}
		f.Put(apitest.Encode(pod))
	}
	checkFaults(t, map[string]faultCase{
		"there is none": {
			change: func(f fixture) {
				f.putProjection(ofPlainPods)
				putPlainPod(f, keys{"a": "r1", engine.KeyProjected: "annotation:a=value/rack"})
			},
			want: keys{},
		},
		"it does not compile": {
			change: func(f fixture) { f.putProjection(`{match: "nss", annotations: {a: value/rack}}`) },
			want:   keys{"projections": "error: these do not compile, and cover no pod: p"},
		},
		"the controller has not seen it": {
			change: func(f fixture) { f.PutProjection("p", ofPlainPods) },
			want:   keys{"projections": "warning: the controller has not reported on the latest p"},
		},
		"the hook for env vars is off": {
			change: func(f fixture) { f.putProjection(`{match: "true", env: {A: value/rack}}`) },
			want:   keys{"projections": "error: the hook env.nodeinfo.dev has no rules"},
		},
		"a pod lacks its key": {
			change: func(f fixture) {
				f.putProjection(ofPlainPods)
				putPlainPod(f, nil)
			},
			want: keys{"projections": "warning: the projected keys of these are not in line yet: team/plain"},
		},
		"a pod keeps a key that policy does not give": {
			change: func(f fixture) { putPlainPod(f, keys{"a": "r1", engine.KeyProjected: "annotation:a=label/rack"}) },
			want:   keys{"withdrawals": "error: "},
		},
	})
}
