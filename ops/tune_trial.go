package ops

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/quant"
	"github.com/weftgpu/weft/tensor"
)

// Without a set count, an algorithm's time is the least of a few rounds, each
// long enough to hide the cost of waiting for the device.
const (
	tuneRounds   = 3
	tuneRound    = 30 * time.Millisecond
	maxRoundRuns = 1000
)

// A trial is a call on stand-in tensors, and the outputs that it should give.
type trial struct {
	s    *Scope
	call engine.Call
	want [][]float32
}

func newTrial(s *Scope, call engine.Call) (*trial, error) {
	inputs, seed, largest := call.In, uint64(0), largestStandIn(call.Kind)
	product, quantized := call.Kind.(ir.QuantizedGemm)
	standIn := func(t *engine.Tensor) *engine.Tensor {
		if t.IsIota() || quantized && t == inputs[1] {
			return t
		}
		seed++
		return core(s.standIn(public(t), seed, largest))
	}
	standIns := len(inputs)
	if _, ok := call.Kind.(ir.Attention); ok {
		standIns = 3 // the mask and the limit decide how much work there is
	}
	call.In, call.Out = append(mapSlice(inputs[:standIns], standIn), inputs[standIns:]...), mapSlice(call.Out, standIn)
	if quantized {
		call.In[1] = core(s.quantizedStandIn(product.Format, public(call.Out[0]).Dim(1), public(call.In[0]).Dim(1)))
	}
	t := &trial{s: s, call: call}
	var err error
	t.want, err = t.outputs(t.runReference)
	return t, err
}

// largestStandIn returns the magnitude up to which stand-ins make an op's
// result exact in any order, and sensitive to each element.
func largestStandIn(kind ir.Kind) float64 {
	switch reduce, ok := kind.(ir.Reduce); {
	case !ok || reduce.Fold == ir.FoldSum:
		return 2
	case reduce.Fold == ir.FoldProd:
		return 1
	default: // few elements should tie for the extreme
		return 1 << 15
	}
}

// standIn returns a tensor laid out as t, of random whole numbers up to a
// magnitude. None of them is 0, which as a scale would hide every wrong sum.
func (s *Scope) standIn(t *tensor.Tensor, seed uint64, largest float64) *tensor.Tensor {
	l := *layoutOf(t)
	lo, hi := l.Span()
	l.Offset -= lo &^ 63 // keeps the alignment, which kernels depend on
	var f formula
	u := f.load(s.Uniform(dtype.F32, seed, hi-lo&^63))
	n := u.times(2 * largest).apply(ir.Floor).sub(u.constant(largest))
	whole := n.less(n.constant(0)).where(n, n.plus(1))
	return view(s.evaluate(whole.cast(t.DType())), l)
}

// quantizedStandIn returns the bands of a random matrix with which sums are exact.
func (s *Scope) quantizedStandIn(f quant.Format, rows, columns int) *tensor.Tensor {
	random := rand.NewPCG(1, 2)
	q, err := newQuantized(s.core().Context(), s.Device(), BlockFormat(f), rows, columns, func(row []byte) error {
		f.Sample(row, random.Uint64)
		return nil
	})
	if err != nil {
		return fail(err)
	}
	defer q.Release()
	return s.Contiguous(q.bands)
}

// run runs the call with an algorithm.
func (t *trial) run(algorithm string) error {
	return t.s.core().Submit(withAlgorithm(t.call, algorithm))
}

// runReference runs the call in the way that algorithms are checked against: a
// fused op as its decomposition, and any other with the naive kernel.
func (t *trial) runReference() error {
	in, out := mapSlice(t.call.In, public), public(t.call.Out[0])
	next := func(present bool) (operand *tensor.Tensor) {
		if present {
			operand, in = in[0], in[1:]
		}
		return operand
	}
	switch kind := t.call.Kind.(type) {
	case ir.Softmax:
		return t.s.softmaxInSteps(kind, out, in[0], out.Rank()-1)
	case ir.Norm:
		x, weight, bias := next(true), next(kind.Weight), next(kind.Bias)
		return t.s.normInSteps(kind.Center, out, x, &NormOptions{Weight: weight, Bias: bias, Eps: kind.Eps})
	case ir.Attention:
		q, k, v, mask, limit := next(true), next(true), next(true), next(kind.Mask), next(kind.Limit)
		return t.s.attendInSteps(attentionOperands{dst: out, q: q, k: k, v: v, mask: mask, limit: limit, scale: kind.Scale})
	default:
		return t.run(ir.Naive)
	}
}

// outputs fills the outputs with an unlikely value, calls run, and reads them.
func (t *trial) outputs(run func() error) ([][]float32, error) {
	s, outs := t.s, mapSlice(t.call.Out, public)
	for _, out := range outs {
		if err := s.Assign(out, s.Full(out.DType(), 112)); err != nil {
			return nil, err
		}
	}
	if err := run(); err != nil {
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

// check runs an algorithm, and compares its outputs with the reference's.
func (t *trial) check(algorithm string) error {
	got, err := t.outputs(func() error { return t.run(algorithm) })
	absolute := absoluteTolerance(t.call.Kind)
	for i, values := range got {
		bits := min(significandBits(t.call.Out[i].DType()), 18)
		for at, v := range values {
			want := t.want[i][at]
			tolerance := 0.0
			if bits > 0 {
				tolerance = math.Ldexp(math.Abs(float64(want)), 1-bits) + absolute
			}
			bothNaN := math.IsNaN(float64(v)) && math.IsNaN(float64(want))
			if v != want && !bothNaN && !(math.Abs(float64(v-want)) <= tolerance) {
				return fmt.Errorf("%w: element %d is %v, not %v", errWrongOutput, at, v, want)
			}
		}
	}
	return err
}

// absoluteTolerance returns the error that cancellation explains in a float
// result, whatever its size.
func absoluteTolerance(kind ir.Kind) float64 {
	switch kind.(type) {
	case ir.Gemm, ir.QuantizedGemm, ir.MatVecs, ir.Conv, ir.Reduce: // sums are exact, but for a fused expression or Winograd's transform
		return 0x1p-7
	case ir.Norm, ir.Attention:
		return 0x1p-12
	default: // as for Softmax, where nothing cancels; a kind that needs more has its algorithms rejected
		return 0
	}
}

// time returns how long one run takes. It stops early on an algorithm that takes
// longer than giveUpAt.
func (t *trial) time(algorithm string, opts *PlanOptions, giveUpAt time.Duration) (time.Duration, error) {
	if opts.Warmup > 0 {
		if _, err := t.mean(algorithm, opts.Warmup); err != nil {
			return 0, err
		}
	}
	if opts.Repeats > 0 {
		return t.mean(algorithm, opts.Repeats)
	}
	least, err := t.mean(algorithm, 1)
	for round := 0; round < tuneRounds && err == nil && (least < giveUpAt || least < tuneRound && round == 0); round++ {
		var each time.Duration
		each, err = t.mean(algorithm, int(min(tuneRound/least+1, maxRoundRuns)))
		least = min(least, each)
	}
	return least, err
}

// mean returns the mean time of some runs, including one wait for the device.
func (t *trial) mean(algorithm string, runs int) (time.Duration, error) {
	start := time.Now()
	for range runs {
		if err := t.run(algorithm); err != nil {
			return 0, err
		}
	}
	if err := t.s.Device().Sync(t.s.core().Context()); err != nil {
		return 0, err
	}
	return max(time.Since(start)/time.Duration(runs), 1), nil // a browser's clock may not have moved
}
