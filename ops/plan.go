package ops

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// PlanOptions limit a plan's algorithms, and say how they are timed.
type PlanOptions struct {
	// MaxAlgorithms keeps only the most promising ones. 0 keeps all.
	MaxAlgorithms int

	// MaxWorkspace, if not nil, leaves out those that need more scratch bytes.
	MaxWorkspace *int

	// Warmup counts the untimed runs of each algorithm after the one that
	// checks it, and Repeats the timed ones. If Repeats is 0, an algorithm runs
	// for about a tenth of a second, or less if it is far slower than the best.
	Warmup, Repeats int

	// Progress, if not nil, is called after each algorithm is timed. To stop
	// early, cancel the context: closing the device from here would deadlock.
	Progress func(done, total int)
}

func (o *PlanOptions) check() error {
	if min(o.MaxAlgorithms, o.Warmup, o.Repeats) < 0 {
		return argumentError("a count in PlanOptions is negative")
	}
	return nil
}

// An Algorithm is one way for a device to run a plan.
type Algorithm struct {
	Name      string
	Workspace int // bytes of scratch memory, which the device provides
}

// A GemmPlan is a [Scope.Gemm] that writes to an existing tensor, and can look
// for the fastest way to do so. Like the other plans it borrows its tensors,
// holds no memory of its own, and is safe to share between goroutines.
type GemmPlan struct{ plan *plan }

// NewGemmPlan plans d = Gemm(a, b, gemm). The destination may be any view of
// the result's shape, and decides its dtype. For the GEMM of BLAS, give d as C.
func NewGemmPlan(d, a, b *tensor.Tensor, gemm GemmOptions, opts PlanOptions) (*GemmPlan, error) {
	p := &plan{name: "GemmPlan", dsts: []*tensor.Tensor{d}, operands: gemm.operands(a, b), opts: opts}
	err := p.init(func() (engine.Call, error) {
		m, err := newMatmul(a, b)
		if err != nil {
			return engine.Call{}, err
		}
		if gemm.DType != 0 && gemm.DType != d.DType() {
			return engine.Call{}, dtypeError("DType is %v and the destination %v", gemm.DType, d.DType())
		}
		if err := checkDestination(d, m.shape); err != nil {
			return engine.Call{}, err
		}
		return m.call(d, &gemm)
	})
	if err != nil {
		return nil, err
	}
	return &GemmPlan{p}, nil
}

// A ConvPlan is to [Scope.Conv2D] what a [GemmPlan] is to Gemm.
type ConvPlan struct{ plan *plan }

// NewConvPlan plans y = Conv2D(x, w, conv).
func NewConvPlan(y, x, w *tensor.Tensor, conv ConvOptions, opts PlanOptions) (*ConvPlan, error) {
	p := &plan{name: "ConvPlan", dsts: []*tensor.Tensor{y}, operands: convOperands(x, w, conv.Bias), opts: opts}
	err := p.init(func() (engine.Call, error) {
		c, err := newConv(x, w, &conv)
		if err != nil {
			return engine.Call{}, err
		}
		if err := checkDestination(y, c.shape); err != nil {
			return engine.Call{}, err
		}
		return c.call(y)
	})
	if err != nil {
		return nil, err
	}
	return &ConvPlan{p}, nil
}

// A MatVecsPlan is to [Scope.MatVecs] what a [GemmPlan] is to Gemm.
type MatVecsPlan struct{ plan *plan }

// NewMatVecsPlan plans ys = MatVecs(x, matrices...), for one to three matrices.
// The results are separate tensors of f32, or of f64 for f64 operands.
func NewMatVecsPlan(ys []*tensor.Tensor, x *tensor.Tensor, matrices []*tensor.Tensor, opts PlanOptions) (*MatVecsPlan, error) {
	ys, matrices = slices.Clone(ys), slices.Clone(matrices)
	p := &plan{name: "MatVecsPlan", dsts: ys, operands: append([]*tensor.Tensor{x}, matrices...), opts: opts}
	p.run = func(s *Scope, algorithm string) error { return s.matVecs(ys, x, matrices, algorithm) }
	err := p.init(func() (engine.Call, error) {
		if n := len(matrices); n < 1 || n > matricesPerPass || len(ys) != n {
			return engine.Call{}, argumentError("needs one to three matrices and as many results, not %d and %d", n, len(ys))
		}
		if err := checkMatVecs(x, matrices); err != nil {
			return engine.Call{}, err
		}
		for i, y := range ys {
			if err := checkDestination(y, leadingShape(matrices[i], 1)); err != nil {
				return engine.Call{}, err
			}
			if y.DType() != ir.Wide(x.DType()) {
				return engine.Call{}, dtypeError("a result must be %v, not %v", ir.Wide(x.DType()), y.DType())
			}
			if slices.ContainsFunc(ys[:i], func(other *tensor.Tensor) bool { return core(y).Aliases(core(other)) }) {
				return engine.Call{}, argumentError("two results are views of one tensor")
			}
		}
		return matVecsCall(ys, x, matrices), nil
	})
	if err != nil {
		return nil, err
	}
	return &MatVecsPlan{p}, nil
}

func checkDestination(dst *tensor.Tensor, shape []int) error {
	if !slices.Equal(shapeOf(dst), shape) {
		return shapeError("the destination is %v and the result %v", dst.Shape(), shape)
	}
	if layoutOf(dst).IsBroadcast() {
		return shapeError("the destination %v is broadcast", dst.Shape())
	}
	return nil
}

// A plan is a checked call, and the choice of an algorithm for it.
type plan struct {
	name           string
	dsts, operands []*tensor.Tensor
	opts           PlanOptions
	call           engine.Call
	describe       func() (engine.Call, error) // builds call
	run            func(s *Scope, algorithm string) error
	candidates     atomic.Pointer[[]Algorithm] // the first is the one that Run uses
}

func (p *plan) device() *tensor.Device { return p.operands[0].Device() }

// init checks the plan's tensors as an op would, builds its call with describe,
// and lists its algorithms.
func (p *plan) init(describe func() (engine.Call, error)) error {
	p.describe = describe
	all := slices.Concat(p.operands, p.dsts)
	if err := firstFailure(all...); err != nil {
		return err
	}
	s := NewScope(context.Background(), p.device())
	defer s.Close()
	return s.op("New"+p.name, all...).Write(func() (err error) {
		if err := p.opts.check(); err != nil {
			return err
		}
		if p.call, err = describe(); err != nil {
			return err
		}
		if p.run == nil {
			p.run = func(s *Scope, algorithm string) error {
				call, err := p.currentCall()
				return s.submit(withAlgorithm(call, algorithm), err)
			}
		}
		return p.listAlgorithms()
	})
}

// currentCall returns the plan's call. It builds it anew if one of its Scalars has
// been written, and so has become an input.
func (p *plan) currentCall() (engine.Call, error) {
	if slices.ContainsFunc(p.call.Scalars, func(t *engine.Tensor) bool { return !t.IsConstant() }) {
		return p.describe()
	}
	return p.call, nil
}

func (p *plan) listAlgorithms() error {
	p.candidates.Store(new([]Algorithm))
	if slices.ContainsFunc(p.call.In, func(t *engine.Tensor) bool { return isEmpty(public(t)) }) || isEmpty(p.dsts[0]) {
		return nil
	}
	offered, err := (*engine.Device)(p.device()).Algorithms(p.call)
	if err != nil || len(offered) == 0 {
		return err
	}
	offered = slices.DeleteFunc(offered, func(a backend.Algorithm) bool {
		return p.opts.MaxWorkspace != nil && a.Workspace > *p.opts.MaxWorkspace ||
			p.call.Algorithm != "" && a.Name != p.call.Algorithm
	})
	if len(offered) == 0 {
		return argumentError("no algorithm of this device meets the options")
	}
	if p.opts.MaxAlgorithms > 0 {
		offered = offered[:min(len(offered), p.opts.MaxAlgorithms)]
	}
	p.candidates.Store(new(mapSlice(offered, func(a backend.Algorithm) Algorithm { return Algorithm(a) })))
	return nil
}

// errNoPlan is the cause of failure of a nil or zero plan.
var errNoPlan = argumentError("the plan is nil")

// algorithms returns a copy of the candidates. Like the other methods behind
// the public ones, it takes a nil plan.
func (p *plan) algorithms() []Algorithm {
	if p == nil {
		return nil
	}
	return slices.Clone(*p.candidates.Load())
}

// choice returns the name of the algorithm that Run uses, if there is one.
func (p *plan) choice() string {
	if p == nil {
		return ""
	}
	if candidates := *p.candidates.Load(); len(candidates) > 0 {
		return candidates[0].Name
	}
	return ""
}

func (p *plan) runAlgorithm(s *Scope, name string) error {
	if p == nil {
		return s.op("Run").Write(func() error { return errNoPlan })
	}
	return s.op(p.name, p.operands...).Write(func() error { return p.run(s, name) }, cores(p.dsts...)...)
}
