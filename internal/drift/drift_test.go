package drift

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"nodeinfo.dev/nodeinfo/engine"
)

type keys = map[string]string

const rack = "value.nodeinfo.dev/rack"

func TestOf(t *testing.T) {
	for name, test := range map[string]struct {
		annotations, labels keys
		delivery            engine.Delivery
		want                Drift
		wantKeys            []string
	}{
		"a pod that has its delivery has no drift": {
			annotations: keys{rack: "r1"},
			labels:      keys{rack: "r1"},
			delivery:    engine.Delivery{Annotations: keys{rack: "r1"}, Labels: keys{rack: "r1"}},
		},
		"keys that the controller does not own are ignored": {
			annotations: keys{"example.com/a": "a", engine.KeyGate: "false"},
			labels:      keys{"app": "a"},
		},
		"the time of the last change is ignored": {
			annotations: keys{engine.KeyChangedAt: "2030-01-02T03:04:05Z"},
		},
		"a label named for that time is removed, and not listed": {
			labels: keys{engine.KeyChangedAt: "stray"},
			want:   Drift{Labels: Edits{engine.KeyChangedAt: nil}},
		},
		"an empty value differs from a missing one": {
			delivery: engine.Delivery{Annotations: keys{rack: ""}},
			want:     Drift{Annotations: Edits{rack: new("")}},
			wantKeys: []string{rack},
		},
		"keys are added, replaced and removed": {
			annotations: keys{rack: "r1", engine.KeyMissing: "value/row"},
			labels:      keys{rack: "r1"},
			delivery:    engine.Delivery{Annotations: keys{rack: "r2", engine.KeyReady: "true"}},
			want: Drift{
				Annotations: Edits{rack: new("r2"), engine.KeyMissing: nil, engine.KeyReady: new("true")},
				Labels:      Edits{rack: nil},
			},
			wantKeys: []string{"label " + rack, engine.KeyMissing, engine.KeyReady, rack},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := Of(test.annotations, test.labels, test.delivery)
			if diff := cmp.Diff(test.want, got, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("edits (-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(test.wantKeys, got.Keys()); diff != "" {
				t.Errorf("keys (-want +got):\n%s", diff)
			}
		})
	}
}

func TestBetweenRemovesEveryOwnedKeyIfNoneIsWanted(t *testing.T) {
	got := Between(keys{rack: "r1", engine.KeyChangedAt: "then", "app": "a"}, nil)
	if diff := cmp.Diff(Edits{rack: nil, engine.KeyChangedAt: nil}, got); diff != "" {
		t.Errorf("edits (-want +got):\n%s", diff)
	}
}
