package ops_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

var quickly = ops.PlanOptions{Repeats: 1}

func TestGemmPlanUpdatesAViewInPlace(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		a, backing := ops.FromSlice(s, []float32{1, 2, 3, 4}, 2, 2), s.Ones(dtype.F32, 2, 3)
		d := backing.Narrow(1, 1, 2)
		plan, err := ops.NewGemmPlan(d, a, a.T(), ops.GemmOptions{Alpha: new(2.0), Beta: -1, C: d}, quickly)
		must(t, err)
		must(t, plan.Run(s))
		expect(t, backing, 1, 9, 21, 1, 21, 49)
		must(t, s.Assign(a, s.Scalar(1)))
		must(t, plan.Run(s))
		expect(t, backing, 1, -5, -17, 1, -17, -45)

		square, err := ops.NewGemmPlan(a, a, a, ops.GemmOptions{}, quickly)
		must(t, err)
		must(t, square.Run(s))
		expect(t, a, 2, 2, 2, 2)
		a.Release()
		expectError(t, plan.Run(s), tensor.ErrReleased)
		expectError(t, backing.Err(), tensor.ErrReleased)
	})
}

func TestAlphaZeroReadsNoFactor(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	nan, d := s.Full(dtype.F32, math.NaN(), 1, 1), s.Ones(dtype.F32, 1, 1)
	plan, err := ops.NewGemmPlan(d, nan, nan, ops.GemmOptions{Alpha: new(0.0), Beta: 3, C: d}, quickly)
	must(t, err)
	_, err = plan.Tune(t.Context())
	must(t, errors.Join(err, plan.Run(s)))
	expect(t, d, 3)
}

func TestPlansRefuseWhatDoesNotFit(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	x, v := s.Ones(dtype.F32, 2, 2), vector(s, 1, 2)
	_, err := ops.NewGemmPlan(v, x, x, ops.GemmOptions{}, quickly)
	expectError(t, err, tensor.ErrShape)
	_, err = ops.NewGemmPlan(x, x, x, ops.GemmOptions{Algorithm: "magic"}, quickly)
	expectError(t, err, tensor.ErrArgument)
	_, err = ops.NewConvPlan(nil, x, x, ops.ConvOptions{}, quickly)
	expectError(t, err, tensor.ErrArgument)
	_, err = ops.NewMatVecsPlan(tensors{v, v}, v, tensors{x, x}, quickly)
	expectError(t, err, tensor.ErrArgument)
	expect(t, v, 1, 2)
}

func TestAlgorithmLimits(t *testing.T) {
	s := scope(t, testenv.WebGPU(t))
	d, a := s.Zeros(dtype.F32, 8, 8), s.Zeros(dtype.F32, 8, 1<<16)
	list := func(opts ops.PlanOptions) []ops.Algorithm {
		plan, err := ops.NewGemmPlan(d, a, a.T(), ops.GemmOptions{}, opts)
		must(t, err)
		return plan.Algorithms()
	}
	needsWorkspace := func(a ops.Algorithm) bool { return a.Workspace > 0 }
	all := list(ops.PlanOptions{})
	if got := list(ops.PlanOptions{MaxAlgorithms: 2}); !slices.Equal(got, all[:2]) || !slices.ContainsFunc(all, needsWorkspace) {
		t.Errorf("got %v of %v", got, all)
	}
	if got := list(ops.PlanOptions{MaxWorkspace: new(0)}); !slices.Equal(got, slices.DeleteFunc(all, needsWorkspace)) {
		t.Errorf("got %v without workspace", got)
	}
}

type tunable interface {
	Algorithms() []ops.Algorithm
	Run(*ops.Scope) error
	Tune(context.Context) ([]ops.Timing, error)
}

func TestTuneLeavesTensorsAlone(t *testing.T) {
	t.Setenv("WEFT_CACHE_DIR", t.TempDir())
	for _, dev := range []*tensor.Device{testenv.CPU(t), testenv.WebGPU(t)} {
		s := scope(t, dev)
		a, v, x, w := whole(s, 1, 24, 24), whole(s, 2, 24), whole(s, 3, 1, 4, 6, 6), whole(s, 4, 4, 4, 3, 3)
		opts := ops.PlanOptions{MaxAlgorithms: 3, Warmup: 1, Repeats: 2}
		check := func(dst, want *tensor.Tensor, plan tunable, err error) {
			t.Helper()
			must(t, err)
			before, candidates := read(t, dst), len(plan.Algorithms())
			timings, err := plan.Tune(t.Context())
			must(t, err)
			sound := func(t ops.Timing) bool { return t.Err == nil && t.Time > 0 && t.FLOPS > 0 }
			if len(slices.DeleteFunc(slices.Clone(timings), sound)) > 0 || len(timings) != candidates || plan.Algorithms()[0] != timings[0].Algorithm {
				t.Fatalf("timings are %+v", timings)
			}
			expect(t, dst, before...)
			must(t, plan.Run(s))
			expect(t, dst, read(t, want)...)
		}
		d, y, u := whole(s, 5, 24, 24), whole(s, 6, 1, 4, 4, 4), whole(s, 7, 24)
		gemm, err := ops.NewGemmPlan(d, a, a, ops.GemmOptions{Beta: 1, C: d}, opts)
		check(d, s.Add(d, s.MatMul(a, a)), gemm, err)
		conv, err := ops.NewConvPlan(y, x, w, ops.ConvOptions{}, opts)
		check(y, s.Conv2D(x, w, ops.ConvOptions{}), conv, err)
		matVecs, err := ops.NewMatVecsPlan(tensors{u}, v, tensors{a}, opts)
		check(u, s.MatMul(a, v), matVecs, err)
	}
}

// spoil returns a spy's prepare that changes the ops of all algorithms but two.
func spoil(change func(op *ir.Op)) func(op *ir.Op) (*ir.Op, error) {
	return func(op *ir.Op) (*ir.Op, error) {
		if op.Algorithm == "" || op.Algorithm == ir.Naive || op.Algorithm == ir.Tiled {
			return op, nil
		}
		spoiled := *op
		spoiled.In, spoiled.Out = slices.Clone(op.In), slices.Clone(op.Out)
		change(&spoiled)
		return &spoiled, nil
	}
}

func TestTuneSeesWrongSumsUnderAScale(t *testing.T) {
	dev, spy := spyDevice(t, engine.Config{})
	spy.prepare = spoil(func(op *ir.Op) { // a term is missed
		op.In[0].Dims[1]--
		op.In[1].Dims[0]--
	})
	s := scope(t, dev)
	a, scales := s.Ones(dtype.F32, 8, 8), s.Ones(dtype.F32, 16)
	for i := range scales.Len() { // each has another stand-in
		plan, err := ops.NewGemmPlan(a, a, a, ops.GemmOptions{ScaleA: scales.Select(0, i)}, quickly)
		must(t, err)
		_, err = plan.Tune(t.Context())
		must(t, err)
		if sound := plan.Algorithms(); len(sound) != 2 {
			t.Errorf("with scale %d, tuning passed %v", i, sound)
		}
	}
}

func TestTuneRejectsWrongAlgorithmsAndMatMulUsesTheWinner(t *testing.T) {
	cache := new(memoryCache)
	dev, spy := spyDevice(t, engine.Config{TuningCache: cache})
	spy.prepare = spoil(func(op *ir.Op) { // a row is missed
		op.In[0].Dims[0]--
		op.Out[0].Dims[0]--
	})
	s := scope(t, dev)
	a, progress := whole(s, 1, 40, 40), 0
	plan, err := ops.NewGemmPlan(s.MatMul(a, a), a, a, ops.GemmOptions{}, ops.PlanOptions{Progress: func(done, _ int) { progress = done }})
	must(t, err)
	timings, err := plan.Tune(t.Context())
	must(t, err)
	if progress != len(timings) || len(plan.Algorithms()) != 2 || timings[1].Err != nil || timings[2].Err == nil {
		t.Fatalf("timings are %+v", timings)
	}

	later, laterSpy := spyDevice(t, engine.Config{TuningCache: cache})
	for dev, spy := range map[*tensor.Device]*spyBackend{dev: spy, later: laterSpy} {
		s := scope(t, dev)
		a := whole(s, 2, 40, 40)
		spy.kinds(func() { s.MatMul(a, a); s.MatMul(a, a.T()) })
		if got := []string{spy.launched[0].Algorithm, spy.launched[1].Algorithm}; !slices.Equal(got, []string{timings[0].Name, ""}) {
			t.Errorf("MatMul ran %q after %s won", got, timings[0].Name)
		}
	}
}

func TestTuneStopsWithItsContext(t *testing.T) {
	dev, _ := spyDevice(t, engine.Config{})
	s := scope(t, dev)
	ctx, cancel := context.WithCancel(t.Context())
	a := s.Ones(dtype.F32, 8, 8)
	plan, err := ops.NewGemmPlan(a, a, a, ops.GemmOptions{}, ops.PlanOptions{Repeats: 1, Progress: func(int, int) { cancel() }})
	must(t, err)
	_, err = plan.Tune(ctx)
	expectError(t, err, context.Canceled)
	s.Close()
	expectNothingLive(t, dev)
}
