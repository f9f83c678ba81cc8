// Package turns times rivals within one benchmark.
package turns

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

const (
	turn   = 10 * time.Millisecond  // long enough to warm caches and threads
	sample = 100 * time.Microsecond // long enough to dwarf reading the clock
	pause  = 2 * time.Millisecond   // for the last rival's threads to stop spinning
)

// Best lets the rivals take turns for as long as b runs, so that all meet the
// same conditions. It returns each one's best time for a call, in nanoseconds:
// whatever else the machine is doing can only add to a time.
func Best(b *testing.B, rivals ...func()) []float64 {
	best := slices.Repeat([]float64{math.Inf(1)}, len(rivals))
	for b.Loop() {
		for _, i := range rand.Perm(len(rivals)) { // so that none always warms the caches for another
			time.Sleep(pause)
			for start, calls := time.Now(), 1; time.Since(start) < turn; {
				if took := timeCalls(rivals[i], calls); took < sample {
					calls *= 2
				} else {
					best[i] = min(best[i], float64(took)/float64(calls))
				}
			}
		}
	}
	b.ReportMetric(best[0], "ns/op")
	return best
}

func timeCalls(f func(), calls int) time.Duration {
	start := time.Now()
	for range calls {
		f()
	}
	return time.Since(start)
}
