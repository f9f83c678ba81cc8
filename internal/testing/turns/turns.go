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

// Lead lets two rivals take turns for as long as b runs, and reports how many
// times faster ours is: the median over the rounds, and its quartiles.
func Lead(b *testing.B, unit string, ours, theirs func()) {
	var ratios []float64
	for b.Loop() {
		var times [2]float64
		for _, i := range rand.Perm(2) {
			time.Sleep(pause)
			times[i] = meanOfTurn([]func(){ours, theirs}[i])
		}
		ratios = append(ratios, times[1]/times[0])
	}
	slices.Sort(ratios)
	last := len(ratios) - 1
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ratios[last/2], unit)
	b.ReportMetric(ratios[last/4], "lower-quartile")
	b.ReportMetric(ratios[last-last/4], "upper-quartile")
}

// meanOfTurn returns the nanoseconds for a call, over one turn.
func meanOfTurn(f func()) float64 {
	var took time.Duration
	done := 0
	for took < turn {
		calls := 1 + done/4
		took, done = took+timeCalls(f, calls), done+calls
	}
	return float64(took) / float64(done)
}

func timeCalls(f func(), calls int) time.Duration {
	start := time.Now()
	for range calls {
		f()
	}
	return time.Since(start)
}
