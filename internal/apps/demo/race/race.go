// Package race checks and times Weft's GEMM kernels beside gonum. The demo runs
// it in a terminal and in a browser.
package race

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// Sizes lists the sides of the square matrices. Each doubles the one before.
var Sizes = []int{128, 256, 512, 1024, 2048}

const (
	// Budget is how long the demo races, which is about as long as people wait.
	Budget = 15 * time.Second

	// longestProduct keeps one slow kernel from taking the time of the others.
	longestProduct = 1500 * time.Millisecond

	// shortestBatch trades the length of the race against timer noise.
	shortestBatch = 100 * time.Millisecond
)

// A Result is one entrant's showing at one size.
type Result struct {
	Device, Kernel string
	Size           int
	Error          float64 // against gonum in float64, relative to the largest element
	Correct        bool    // whether Error is within what float32 rounding explains
	GFLOPS         float64 // zero unless Correct
}

// Run reports a result for each entrant at each size, smallest first. Beyond the
// first size, it leaves out what it expects to end after the deadline, and what
// follows a wrong product. An error from report ends the race.
func Run(ctx context.Context, entrants []Entrant, deadline time.Time, report func(Result) error) error {
	running := slices.Clone(entrants)
	for _, n := range Sizes {
		p := newProblem(n)
		var next []Entrant
		for _, e := range running {
			// A measurement is at least two products: one to check, one to time.
			if n > Sizes[0] && time.Until(deadline) < 2*e.expected {
				continue
			}
			result, each, err := measure(ctx, e, p)
			if err != nil {
				return fmt.Errorf("%s %s at size %d: %w", e.Device, e.Kernel, n, err)
			}
			if err := report(result); err != nil {
				return err
			}
			if e.expected = 8 * each; result.Correct && e.expected <= longestProduct {
				next = append(next, e)
			}
		}
		if running = next; len(running) == 0 {
			break
		}
	}
	return nil
}

// measure checks an entrant's product, which also compiles its kernel, and then
// finds the time that each product takes.
func measure(ctx context.Context, e Entrant, p *problem) (r Result, each time.Duration, err error) {
	r = Result{Device: e.Device, Kernel: e.Kernel, Size: p.n}
	m := e.prepare(ctx, p)
	defer m.close()
	c, err := m.product(ctx)
	if err != nil {
		return r, 0, err
	}
	r.Error = p.errorOf(c)
	if r.Correct = r.Error <= tolerance; !r.Correct {
		return r, 0, nil
	}
	for count := 1; ; count *= 4 {
		start := time.Now()
		if err := m.repeat(ctx, count); err != nil {
			return r, 0, err
		}
		if took := time.Since(start); took >= shortestBatch {
			r.GFLOPS = p.flops() * float64(count) / took.Seconds() / 1e9
			return r, took / time.Duration(count), nil
		}
	}
}
