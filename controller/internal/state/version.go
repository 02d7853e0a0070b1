package state

import (
	"context"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
)

// input is one version of a node, a namespace or the policies. It is known to
// have held from seen until confirmed. A nil input is one that is not known.
type input[T any] struct {
	value T
	// absent is true, and value is zero, if a live read found no such object.
	absent bool
	seen   time.Time
	// confirmed is the latest start of a live read that agreed.
	confirmed atomic.Pointer[time.Time]
}

func newInput[T any](value T) *input[T] { return &input[T]{value: value, seen: time.Now()} }

func (in *input[T]) firstSeen() time.Time {
	if in == nil {
		return time.Time{}
	}
	return in.seen
}

// agreedAt records the start of a live read that agreed. Reads overlap, and may end in any order.
func (in *input[T]) agreedAt(start time.Time) {
	for {
		known := in.confirmed.Load()
		if known != nil && known.After(start) || in.confirmed.CompareAndSwap(known, &start) {
			return
		}
	}
}

// heldAt reports whether a live read that began at or after t returned this
// version. The time t must not be before the version was first seen.
func (in *input[T]) heldAt(t time.Time) bool {
	if in == nil {
		return false
	}
	confirmed := in.confirmed.Load()
	return confirmed != nil && !confirmed.Before(t)
}

// slimInput keeps the old version if no policy could tell the difference, as after a heartbeat.
func slimInput[O runtime.Object, T interface{ Equal(T) bool }](read func(O) T) func(runtime.Object, *input[T]) *input[T] {
	return func(object runtime.Object, old *input[T]) *input[T] {
		value := read(object.(O))
		if old != nil && !old.absent && old.value.Equal(value) {
			return old
		}
		return newInput(value)
	}
}

// confirm returns known if it still held at since, and else a newer version.
func confirm[T any](ctx context.Context, m *mirror[input[T]], name string, known *input[T], since time.Time) (*input[T], error) {
	if known.heldAt(since) {
		return known, nil
	}
	start := time.Now()
	object, err := m.client.Get().Resource(m.resource).Name(name).Do(ctx).Get()
	live := known
	switch {
	case err == nil:
		live = m.slim(object, known)
	case !apierrors.IsNotFound(err):
		return nil, err
	case known == nil || !known.absent:
		live = &input[T]{absent: true, seen: time.Now()}
	}
	live.agreedAt(start)
	return live, nil
}
