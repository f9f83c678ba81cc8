package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Us is Weft's name in a Label.
const Us = "Weft"

// Tuned names the kernel that Weft picks unasked: the winner in the tuning
// cache, or else its best guess.
const Tuned = "tuned"

// Weft is this library on a device.
type Weft struct {
	Device *tensor.Device
	Kernel string // Tuned, or an algorithm's name
}

// Label implements Contender.
func (c Weft) Label() Label {
	return Label{Library: Us, Kernel: c.Kernel, Device: c.Device.String()}
}

// A plan is any of those in package ops.
type plan interface {
	Run(*ops.Scope) error
	RunAlgorithm(*ops.Scope, string) error
	Tune(context.Context) ([]ops.Timing, error)
}

type weftTrial struct {
	scope *ops.Scope
	plan  plan                              // nil but for plain products and convolutions
	run   func(s *ops.Scope) *tensor.Tensor // does the work once

	weights *ops.Quantized // if the work has any
}

// Prepare implements Contender.
func (c Weft) Prepare(ctx context.Context, w Work) (Trial, error) {
	t, err := c.prepare(ctx, w, ops.PlanOptions{})
	if err != nil {
		return nil, err
	}
	return t, nil
}

// NewTrial returns the trial of any function of Weft's. Closing it closes the
// scope, which holds the operands.
func NewTrial(scope *ops.Scope, run func(s *ops.Scope) *tensor.Tensor) Trial {
	return &weftTrial{scope: scope, run: run}
}

// Tune finds the fastest kernel for some work, and stores it in the device's
// tuning cache. It returns no timings if the device has no choice.
func (c Weft) Tune(ctx context.Context, w Work, opts ops.PlanOptions) ([]ops.Timing, error) {
	if !w.Tunable() {
		return nil, fmt.Errorf("%s has no kernels to choose from", w.Op)
	}
	t, err := c.prepare(ctx, w, opts)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	if t.plan != nil {
		return t.plan.Tune(ctx)
	}
	tunings, err := ops.Tune(t.scope, opts, func(s *ops.Scope) { t.run(s) })
	var timings []ops.Timing
	for _, tuning := range tunings {
		timings = append(timings, tuning.Timings...)
	}
	return timings, err
}

// Tunable reports whether a device may have a choice of kernels for w.
func (w Work) Tunable() bool { return operations[w.Op].kind != "" }

func (c Weft) prepare(ctx context.Context, w Work, opts ops.PlanOptions) (*weftTrial, error) {
	if !w.Tunable() && c.Kernel != Tuned {
		return nil, fmt.Errorf("%w: %s has one kernel", ErrUnavailable, w.Op)
	}
	t := &weftTrial{scope: ops.NewScope(ctx, c.Device)}
	if err := t.bind(ctx, w, c.Kernel, opts); err != nil {
		t.Close()
		return nil, unavailable(err)
	}
	return t, nil
}

func (t *weftTrial) bind(ctx context.Context, w Work, kernel string, opts ops.PlanOptions) (err error) {
	s := t.scope
	var in []*tensor.Tensor
	for i, shape := range w.Operands() {
		if w.isWeights(i) {
			if err := t.uploadWeights(ctx, w, i); err != nil {
				return err
			}
			continue
		}
		stored, err := engine.FromBytes(ctx, (*engine.Device)(s.Device()), w.dtype(), shape, w.Data(i))
		if err != nil {
			return err
		}
		x := s.Contiguous((*tensor.Tensor)(stored))
		if stored.Release(); w.Transposed(i) {
			x = x.T()
		}
		in = append(in, x)
	}
	if t.weights != nil {
		t.run = t.quantizedLinear(in[0], kernel)
		return nil
	}
	if o := operations[w.Op]; o.weft != nil {
		t.run = func(s *ops.Scope) *tensor.Tensor { return o.weft(forcing(s, o.kind, kernel), in) }
		return nil
	}
	out := s.Zeros(w.resultDType(), w.Result()...)
	if w.Op == "conv" {
		pad, stride := w.Shape[5]/2, w.Shape[6]
		conv := ops.ConvOptions{Stride: [2]int{stride, stride}, Padding: [2][2]int{{pad, pad}, {pad, pad}}}
		t.plan, err = ops.NewConvPlan(out, in[0], in[1], conv, opts)
	} else {
		t.plan, err = ops.NewGemmPlan(out, in[0], in[1], ops.GemmOptions{}, opts)
	}
	t.run = func(s *ops.Scope) *tensor.Tensor { // out carries any error
		if kernel == Tuned {
			_ = t.plan.Run(s)
		} else {
			_ = t.plan.RunAlgorithm(s, kernel)
		}
		return out
	}
	return err
}

// forcing returns a scope, closed with s, in which the ops of a kind use the
// named kernel.
func forcing(s *ops.Scope, kind, kernel string) *ops.Scope {
	if kernel == Tuned {
		return s
	}
	return (*ops.Scope)((*engine.Scope)(s).Intercept(func(c engine.Call) string {
		if c.Kind.Name() == kind {
			return kernel
		}
		return c.Algorithm
	}))
}

// unavailable marks the errors that say nothing against Weft's results.
func unavailable(err error) error {
	if errors.Is(err, tensor.ErrUnsupported) || errors.Is(err, tensor.ErrOutOfMemory) {
		return fmt.Errorf("%w: %w", ErrUnavailable, engine.Cause(err))
	}
	return err
}

func (t *weftTrial) Sample(ctx context.Context, at []int) ([]float64, error) {
	s := t.scope.Child()
	defer s.Close()
	picked := s.IndexSelect(s.Reshape(t.run(s), -1), 0, ops.FromSliceAs(s, dtype.I32, at))
	values, err := tensor.ReadAs[float64](ctx, picked)
	return values, unavailable(err)
}

func (t *weftTrial) Run(ctx context.Context, n int) (time.Duration, error) {
	start := time.Now()
	for range n {
		s := t.scope.Child()
		t.run(s)
		s.Close()
	}
	err := cmp.Or(t.scope.Device().Sync(ctx), t.scope.Err())
	return time.Since(start), err
}

func (t *weftTrial) Close() {
	t.scope.Close()
	t.weights.Release()
	t.scope.Device().Trim()
}
