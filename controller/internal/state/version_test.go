package state

import (
	"testing"
	"time"
)

func TestAReadThatEndsLateKeepsALaterConfirmation(t *testing.T) {
	in := newInput("value")
	early, late := in.seen.Add(time.Second), in.seen.Add(2*time.Second)
	in.agreedAt(early)
	if !in.heldAt(early) || in.heldAt(late) {
		t.Error("a read must confirm up to its start, and no further")
	}
	in.agreedAt(late)
	in.agreedAt(early)
	if !in.heldAt(late) {
		t.Error("the earlier read undid the later one")
	}
}
