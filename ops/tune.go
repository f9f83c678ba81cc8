package ops

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/weftgpu/weft/internal/core/engine"
)

// giveUpRatio is how many times slower than the best so far an algorithm must
// be for tuning to stop measuring it.
const giveUpRatio = 3

// A Timing is how one algorithm fared in tuning.
type Timing struct {
	Algorithm
	Time  time.Duration // of one run
	FLOPS float64       // floating-point operations a second

	// Err says why the algorithm was rejected, if it was. It has no time then.
	Err error
}

// A Tuning is the outcome of tuning one op.
type Tuning struct {
	// Problem describes the op and its operands, as the tuning cache does.
	Problem string

	// Timings lists the algorithms fastest first, with the rejected ones last.
	Timings []Timing
}

// Tune calls f once, in a child of s that it then closes, and tunes each
// distinct op of f for which the device has a choice of algorithms: products,
// convolutions, attention, reductions, softmax and norms. It returns their
// outcomes in the order of the ops, and the first failure of f or of tuning.
//
// Each op is checked and timed as by [GemmPlan.Tune], on stand-ins for its
// tensors, and then runs once on the real ones. Attention is timed with its real
// mask and key length, so give it typical ones. The winners go to the device's
// tuning cache, and serve every later op of the same shapes. A [Program] keeps the
// kernels that it was recorded with, so tune before its first run; f may run it.
//
// The options apply to each op in turn, so Progress counts anew for each.
func Tune(s *Scope, opts PlanOptions, f func(s *Scope)) ([]Tuning, error) {
	err := s.op("Tune").Write(func() error {
		if f == nil {
			return argumentError("the function is nil")
		}
		return opts.check()
	})
	if err != nil {
		return nil, err
	}
	t := tuner{ctx: s.core().Context(), opts: opts, seen: map[string]bool{}}
	child := s.core().Intercept(t.intercept)
	defer child.Close()
	f((*Scope)(child))
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.tunings, cmp.Or(child.Err(), t.err)
}

// A tuner tunes the calls of one function. It takes them one at a time, since
// the function may use child scopes on several goroutines.
type tuner struct {
	ctx  context.Context
	opts PlanOptions

	mu      sync.Mutex
	seen    map[string]bool // problems
	tunings []Tuning
	err     error // the first; it ends tuning
}

func (t *tuner) intercept(call engine.Call) (algorithm string) {
	problem := call.Problem()
	t.mu.Lock()
	defer t.mu.Unlock()
	if problem == "" || call.Algorithm != "" || t.seen[problem] || t.err != nil {
		return call.Algorithm
	}
	t.seen[problem] = true
	call.Checked = nil // late errors are those of the real tensors
	p := &plan{dsts: mapSlice(call.Out, public), operands: mapSlice(call.In, public), opts: t.opts, call: call}
	if err := p.listAlgorithms(); err != nil {
		t.err = engine.Blame("Tune", err)
		return ""
	}
	var timings []Timing
	if timings, t.err = p.tune(t.ctx); len(timings) > 0 {
		t.tunings = append(t.tunings, Tuning{Problem: problem, Timings: timings})
	}
	return ""
}

func (p *plan) tune(ctx context.Context) ([]Timing, error) {
	if p == nil {
		return nil, engine.Blame("Tune", errNoPlan)
	}
	s := NewScope(ctx, p.device())
	defer s.Close()
	var timings []Timing
	err := s.op("Tune", p.operands...).Write(func() (err error) {
		if timings, err = p.timeCandidates(s); err != nil || len(timings) == 0 {
			return err
		}
		if timings[0].Err != nil {
			return fmt.Errorf("every algorithm was rejected, %s because %w", timings[0].Name, timings[0].Err)
		}
		var accepted []Algorithm
		for _, t := range timings {
			if t.Err == nil {
				accepted = append(accepted, t.Algorithm)
			}
		}
		p.candidates.Store(&accepted)
		if p.call.Algorithm != "" { // the only candidate has not beaten the others
			return nil
		}
		return s.core().Device().Prefer(p.call, timings[0].Name)
	})
	return timings, err
}

// timeCandidates checks and times each candidate, and returns them fastest first.
func (p *plan) timeCandidates(s *Scope) ([]Timing, error) {
	candidates := p.algorithms()
	if len(candidates) == 0 {
		return nil, nil
	}
	call, err := p.currentCall()
	if err != nil {
		return nil, err
	}
	t, err := newTrial(s, call)
	if err != nil {
		return nil, err
	}
	timings, best := make([]Timing, len(candidates)), time.Duration(math.MaxInt64/giveUpRatio)
	for i, candidate := range candidates {
		timing := Timing{Algorithm: candidate, Err: t.check(candidate.Name)}
		if timing.Err == nil {
			timing.Time, timing.Err = t.time(candidate.Name, &p.opts, best*giveUpRatio)
		}
		if timing.Err == nil {
			timing.FLOPS, best = flopCount(p.call)/timing.Time.Seconds(), min(best, timing.Time)
		} else if err := s.Device().Sync(s.core().Context()); err != nil {
			return nil, err // the fault is not the algorithm's
		}
		if timings[i] = timing; p.opts.Progress != nil {
			p.opts.Progress(i+1, len(candidates))
		}
	}
	slices.SortStableFunc(timings, func(a, b Timing) int { return cmp.Compare(b.FLOPS, a.FLOPS) })
	return timings, nil
}

// flopCount returns the arithmetic of a call: two operations for each term of
// a product, and otherwise one for each element of the input.
func flopCount(call engine.Call) float64 {
	if count := call.Kind.Traits().MultiplyAdds; count != nil {
		return 2 * count(call.Op())
	}
	return float64(public(call.In[0]).Len())
}
