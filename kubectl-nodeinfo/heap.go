package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// smallHeap is the size up to which collecting garbage is not worth its time.
	smallHeap = 64 << 20
	// usualHeapLimit is the size that the heap stays under, unless the live data needs more.
	usualHeapLimit = 400 << 20
	// runtimeMinimumHeap is the least that the runtime takes the live data to be.
	runtimeMinimumHeap = 4 << 20
)

// tuneHeap trades memory for time, up to a point, since a run is short. The user's own settings come first.
func tuneHeap() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		followLiveData()
	}
}

// followLiveData sets how far the heap may grow, now and after each collection. Under a fixed
// limit, the collector would run all the time once the live data came near it.
func followLiveData() {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	live := max(int64(samples[0].Value.Uint64()), runtimeMinimumHeap)
	growth := max(2*live, smallHeap-live)
	debug.SetGCPercent(int(100 * growth / live))
	debug.SetMemoryLimit(max(usualHeapLimit, live*3/2))

	// Nothing refers to this object, so the next collection runs its cleanup.
	runtime.AddCleanup(new(*byte), func(struct{}) { followLiveData() }, struct{}{})
}
