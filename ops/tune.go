package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

const (
	// Without a set count, an algorithm's time is the least of a few rounds,
	// each long enough to hide the cost of waiting for the device.
	tuneRounds    = 3
	tuneRound     = 30 * time.Millisecond
	maxRoundRuns  = 1000
	plainlyBeaten = 3 // times slower than the best so far
)

// A Timing is how one algorithm fared in tuning.
type Timing struct {
	Algorithm
	Time  time.Duration // of one run
	FLOPS float64       // floating-point operations a second

	// Err says why the algorithm was rejected, if it was. It has no time then.
	Err error
}

func (p *plan) tune(ctx context.Context) ([]Timing, error) {
	if p == nil {
		return nil, engine.Blame("Tune", errNoPlan)
	}
	s := NewScope(ctx, p.device())
	defer s.Close()
	var timings []Timing
	err := s.op("Tune", p.operands...).Write(func() (err error) {
		if timings, err = p.race(s); err != nil || len(timings) == 0 {
			return err
		}
		if timings[0].Err != nil {
			return fmt.Errorf("every algorithm was rejected, %s because %w", timings[0].Name, timings[0].Err)
		}
		var sound []Algorithm
		for _, t := range timings {
			if t.Err == nil {
				sound = append(sound, t.Algorithm)
			}
		}
		p.candidates.Store(&sound)
		if p.call.Algorithm != "" { // a race of one shows nothing about the others
			return nil
		}
		return s.core().Device().Prefer(p.call, timings[0].Name)
	})
	return timings, err
}

func (p *plan) race(s *Scope) ([]Timing, error) {
	candidates := p.algorithms()
	if len(candidates) == 0 {
		return nil, nil
	}
	t, err := newTrial(s, p.call)
	if err != nil {
		return nil, err
	}
	timings, best := make([]Timing, len(candidates)), time.Duration(math.MaxInt64/plainlyBeaten)
	for i, candidate := range candidates {
		timing := Timing{Algorithm: candidate, Err: t.check(candidate.Name)}
		if timing.Err == nil {
			timing.Time, timing.Err = t.time(candidate.Name, &p.opts, best*plainlyBeaten)
		}
		if timing.Err == nil {
			timing.FLOPS, best = p.flop/timing.Time.Seconds(), min(best, timing.Time)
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

// A trial is a call on stand-in tensors, and the outputs that it should give.
type trial struct {
	s    *Scope
	call engine.Call
	want [][]float32
}

func newTrial(s *Scope, call engine.Call) (*trial, error) {
	seed := uint64(0)
	standIn := func(t *engine.Tensor) *engine.Tensor {
		seed++
		return core(s.standIn(public(t), seed))
	}
	call.In, call.Out = mapSlice(call.In, standIn), mapSlice(call.Out, standIn)
	t := &trial{s: s, call: call}
	var err error
	t.want, err = t.outputs(ir.Naive)
	return t, err
}

// standIn returns a tensor laid out as t, of small whole numbers. Their sums
// are exact, so that right algorithms agree whatever their order of adding. No
// float among them is 0, which as a scale would hide every wrong sum.
func (s *Scope) standIn(t *tensor.Tensor, seed uint64) *tensor.Tensor {
	l := *layoutOf(t)
	lo, hi := l.Span()
	l.Offset -= lo &^ 63 // keeps the alignment, which kernels depend on
	var f formula
	u := f.load(s.Uniform(dtype.F32, seed, hi-lo&^63))
	n := u.mul(u.constant(4)).apply(ir.Floor).sub(u.constant(2))
	whole := n.less(n.constant(0)).where(n, n.add(n.constant(1)))
	return view(s.evaluate(whole.cast(t.DType())), l)
}

// outputs runs an algorithm on outputs that hold an unlikely value.
func (t *trial) outputs(algorithm string) ([][]float32, error) {
	s, outs := t.s, mapSlice(t.call.Out, public)
	for _, out := range outs {
		if err := s.Assign(out, s.Full(out.DType(), 112)); err != nil {
			return nil, err
		}
	}
	if err := s.core().Submit(withAlgorithm(t.call, algorithm)); err != nil {
		return nil, err
	}
	values := make([][]float32, len(outs))
	for i, out := range outs {
		floats := s.Cast(out, dtype.F32)
		var err error
		if values[i], err = tensor.Read[float32](s.core().Context(), floats); err != nil {
			return nil, err
		}
		floats.Release()
	}
	return values, nil
}

var errWrongOutput = errors.New("its output is wrong")

func (t *trial) check(algorithm string) error {
	got, err := t.outputs(algorithm)
	for i, values := range got {
		// Only an epilogue, or a transform such as Winograd's, has rounding to differ in.
		bits := min(significandBits(t.call.Out[i].DType()), 18)
		for at, v := range values {
			want := t.want[i][at]
			tolerance := 0.0
			if bits > 0 {
				tolerance = math.Ldexp(math.Abs(float64(want)), 1-bits) + 0x1p-7
			}
			bothNaN := math.IsNaN(float64(v)) && math.IsNaN(float64(want))
			if v != want && !bothNaN && !(math.Abs(float64(v-want)) <= tolerance) {
				return fmt.Errorf("%w: element %d is %v, not %v", errWrongOutput, at, v, want)
			}
		}
	}
	return err
}

// time returns how long one run takes, giving up precision past hopeless.
func (t *trial) time(algorithm string, opts *PlanOptions, hopeless time.Duration) (time.Duration, error) {
	if opts.Warmup > 0 {
		if _, err := t.mean(algorithm, opts.Warmup); err != nil {
			return 0, err
		}
	}
	if opts.Repeats > 0 {
		return t.mean(algorithm, opts.Repeats)
	}
	least, err := t.mean(algorithm, 1)
	for round := 0; round < tuneRounds && err == nil && (least < hopeless || least < tuneRound && round == 0); round++ {
		var each time.Duration
		each, err = t.mean(algorithm, int(min(tuneRound/least+1, maxRoundRuns)))
		least = min(least, each)
	}
	return least, err
}

func (t *trial) mean(algorithm string, runs int) (time.Duration, error) {
	start := time.Now()
	for range runs {
		if err := t.s.core().Submit(withAlgorithm(t.call, algorithm)); err != nil {
			return 0, err
		}
	}
	if err := t.s.Device().Sync(t.s.core().Context()); err != nil {
		return 0, err
	}
	return max(time.Since(start)/time.Duration(runs), 1), nil // a browser's clock may not have moved
}
