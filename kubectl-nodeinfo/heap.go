package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// usualHeapLimit is the size that the heap stays under, unless the live data needs more.
const usualHeapLimit = 400 << 20

// ballast counts as live data, which spares a small heap many collections. It is never
// touched, so it takes no memory itself.
var ballast []byte

// tuneHeap trades memory for time, up to a point, since a run is short. The user's own settings come first.
func tuneHeap() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(200)
	ballast = make([]byte, 16<<20)
	keepLimitAboveLiveData()
}

// keepLimitAboveLiveData sets the heap's limit now, and again after each collection. Under a
// fixed limit, the collector would run all the time once the live data came near it.
func keepLimitAboveLiveData() {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	live := int64(samples[0].Value.Uint64())
	debug.SetMemoryLimit(max(usualHeapLimit+int64(len(ballast)), live*3/2))

	// Nothing refers to this object, so the next collection runs its cleanup.
	runtime.AddCleanup(new(*byte), func(struct{}) { keepLimitAboveLiveData() }, struct{}{})
}
