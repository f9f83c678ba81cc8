package parallel

import (
	"runtime"
	"time"
)

const (
	// spinTime is how long a thread polls before it sleeps or exits. Longer
	// bridges wider gaps between ops; shorter wastes less after the last one.
	spinTime = 200 * time.Microsecond

	// pollsPerYield trades the delay of goroutines that wait for this thread
	// against traffic on the scheduler's lock.
	pollsPerYield = 4096
)

// spin polls until ready returns true or spinTime has passed, and reports which.
func spin(ready func() bool) bool {
	if runtime.GOARCH == "wasm" {
		return ready() // with one thread, nothing changes meanwhile
	}
	var start time.Time
	for {
		for range pollsPerYield {
			if ready() {
				return true
			}
		}
		if start.IsZero() {
			start = time.Now()
		} else if time.Since(start) > spinTime {
			return false
		}
		runtime.Gosched()
	}
}
