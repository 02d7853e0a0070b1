package state

import (
	"testing"
	"time"
)

func TestAReadThatEndsLateKeepsALaterConfirmation(t *testing.T) {
	v := newVersion("value")
	early := v.seen.Add(time.Second)
	late := v.seen.Add(2 * time.Second)
	v.markConfirmed(early)
	if !v.currentAt(early) || v.currentAt(late) {
		t.Error("a read must confirm up to its start, and no further")
	}
	v.markConfirmed(late)
	v.markConfirmed(early)
	if !v.currentAt(late) {
		t.Error("the earlier read undid the later one")
	}
}
