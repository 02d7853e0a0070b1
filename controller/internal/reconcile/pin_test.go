package reconcile

import (
	"maps"
	"strings"
	"testing"
	"time"

	"nodeinfo.dev/nodeinfo/engine"
)

// withPinnedPod runs a test in which team/app has pinned value/rack, and has the text r1. It passes the pod's owned annotations.
func withPinnedPod(t *testing.T, test func(f fixture, pinned keys)) {
	withLeader(t, func(f fixture) {
		annotations := delivered("r1")
		annotations[engine.KeyPinned] = "value/rack"
		f.putPod("team", "app", annotations)
		time.Sleep(time.Second)

		pinned := delivered("r1")
		pinned[engine.KeyPinBasis] = f.pod("team", "app").Annotations[engine.KeyPinBasis]
		f.want(pinned)
		test(f, pinned)
	})
}

// wantEvent checks that exactly one Event was raised since the last check, and that it has this reason and names value/rack.
func (f fixture) wantEvent(reason string) {
	f.t.Helper()
	if count := len(f.recorder.Events); count != 1 {
		f.t.Fatalf("there are %d Events, and want one with the reason %s", count, reason)
	}
	if event := <-f.recorder.Events; !strings.Contains(event, reason) || !strings.HasSuffix(event, ": value/rack") {
		f.t.Errorf("got the Event %q, want %s", event, reason)
	}
}

func TestAPinnedPodKeepsItsTextUntilItIsDenied(t *testing.T) {
	withPinnedPod(t, func(f fixture, pinned keys) {
		differing := maps.Clone(pinned)
		differing[engine.KeyPinDiffers] = "value/rack"
		f.PutNode("n", keys{"rack": "r2"})
		f.want(differing)
		f.wantEvent("Warning NodeInfoPinDiffers")

		f.PutNode("n", keys{"rack": "r1"})
		f.want(pinned)
		f.PutNode("n", nil)
		f.want(differing)
		f.wantEvent("Warning NodeInfoPinDiffers")
		if changes := f.metric("nodeinfo_attribute_changes_total"); changes != 0 {
			f.t.Errorf("%v changes were counted", changes)
		}

		f.PutPolicy("deny", `{match: "true", deny: [{name: rack, expression: "attr.name == 'label/rack'"}]}`)
		f.want(lacking)
		f.wantEvent("Warning NodeInfoUnavailable")
	})
}

func TestAPodIsToldWhenItsPinCannotBeHonoured(t *testing.T) {
	withPinnedPod(t, func(f fixture, _ keys) {
		f.PutPolicy("deny", `{match: "true", deny: [{name: mixed, expression: "attr.value == 'x' && 'locked' in node.labels"}]}`)
		f.want(delivered("r1"))
		f.wantEvent("Warning NodeInfoNotPinned")
	})
}

func TestAChangeToAnUnpinnedAttributeIsNamedAndCounted(t *testing.T) {
	withLeader(t, func(f fixture) {
		f.putPod("team", "late", nil)
		f.wantOf("team", "late", delivered("r1"))
		f.wantEvents("NodeInfoDelivered")
		f.Delete("pods", "team", "late")

		f.PutNode("n", keys{"rack": "r2"})
		f.want(delivered("r2"))
		f.wantEvent("Normal NodeInfoChanged")
		f.PutNode("n", nil)
		f.want(lacking)
		if changes := f.metric("nodeinfo_attribute_changes_total"); changes != 2 {
			f.t.Errorf("%v changes were counted, want one for the new text and one for its loss", changes)
		}
	})
}
