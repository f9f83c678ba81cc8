package ops_test

import (
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func TestProgramsKeepReleasedWeights(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		owner, s := ops.NewScope(t.Context(), dev), ops.NewScope(t.Context(), dev)
		weights, calls := vector(owner, 2, 3), vector(owner, 0)
		inner := compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor {
			return s.Mul(in[0], weights.Select(0, 1))
		})
		p := compile(t, func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor {
			must(t, s.AddAssign(calls, s.Scalar(1)))
			return s.Concat(0, s.Sum(inner.Run(s.Child(), in[0])[0]).Unsqueeze(0), calls)
		})
		ones := s.Ones(dtype.F32, 40)
		expect(t, p.Run(s, ones.Narrow(0, 0, 1))[0], 3, 1)
		owner.Close()
		for n := 2; n <= 40; n++ { // enough new shapes to evict the first
			expect(t, p.Run(s, ones.Narrow(0, 0, n))[0], float32(3*n), float32(n))
		}
		expect(t, p.Run(s, ones.Narrow(0, 0, 1))[0], 3, 41)
		if p.Recordings() != 41 {
			t.Errorf("%d recordings", p.Recordings())
		}
		expectError(t, p.Run(s, index(s, 1))[0].Err(), tensor.ErrDType) // from an eager run
		expectError(t, s.Neg(weights).Err(), tensor.ErrReleased)

		p.Close()
		s.Close()
		expectNothingLive(t, dev)
	})
}

// A run that leaves no recording keeps the weights too.
func TestProgramsThatRanEagerlyKeepReleasedWeights(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	weight, total := vector(s, 2), s.Neg(s.Scalar(1))
	p := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) tensors {
		y := s.Mul(in[0], weight)
		return tensors{y, s.Add(y, in[1])}
	})
	defer p.Close()
	counter := compile(t, func(s *ops.Scope, _ ...*tensor.Tensor) *tensor.Tensor {
		must(t, s.AddAssign(total, s.Sum(weight)))
		return total
	})
	first := p.Run(s, vector(s, 3), index(s, 1))
	expect(t, first[0], 6)
	expectError(t, first[1].Err(), tensor.ErrDType)
	expect(t, counter.Run(s)[0], 1)

	weight.Release()
	expect(t, p.Run(s, vector(s, 3), vector(s, 1))[1], 7)
	expect(t, counter.Run(s)[0], 3)
}

func TestFailedWritesToStridedInputsFailNothingElse(t *testing.T) {
	step := func(s *ops.Scope, in ...*tensor.Tensor) tensors {
		_ = s.Assign(in[0].Narrow(0, 0, 1), s.Scalar(5)) // the destination has the error
		_ = s.Assign(in[0].Narrow(0, 1, 1), s.IndexSelect(in[1], 0, in[2]))
		return tensors{s.Neg(in[1]), s.Neg(in[0])}
	}
	p := ops.Compile(step)
	defer p.Close()
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		for _, run := range []func(*ops.Scope, ...*tensor.Tensor) tensors{step, p.Run} {
			s := scope(t, dev)
			matrix := s.Zeros(dtype.F32, 2, 2)
			out := run(s, matrix.Select(1, 1), vector(s, 1, 2), index(s, 2))
			expect(t, out[0], -1, -2)
			expectError(t, readError(t, out[1]), tensor.ErrIndex)
			expectError(t, readError(t, matrix), tensor.ErrIndex)
			must(t, matrix.Recover())
			expect(t, matrix.Select(0, 0), 0, 5)
		}
	})
}

func TestReplaysWithoutMemoryFailOnlyDependents(t *testing.T) {
	dev, _ := spyDevice(t, engine.Config{MemoryBudget: 1 << 20})
	s := ops.NewScope(t.Context(), dev)
	p := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) tensors {
		return tensors{s.Neg(in[0]), s.CumSum(s.CumSum(in[1].BroadcastTo(1<<19, 1), 0), 0), s.Neg(in[1])}
	})
	out := p.Run(s, s.Ones(dtype.F32, 400, 400).T(), vector(s, 1))
	expectError(t, out[0].Recover(), tensor.ErrOutOfMemory)
	expectError(t, out[1].Recover(), tensor.ErrOutOfMemory)
	expect(t, out[2], -1)
	p.Close()
	s.Close()
	expectNothingLive(t, dev)
}

func TestEachOpKeepsItsBlameForASharedIndex(t *testing.T) {
	step := func(s *ops.Scope, in ...*tensor.Tensor) tensors {
		return tensors{s.IndexSelect(in[0], 0, in[1]), s.Gather(in[0], 0, in[1])}
	}
	p := ops.Compile(step)
	defer p.Close()
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		for _, run := range []func(*ops.Scope, ...*tensor.Tensor) tensors{step, p.Run} {
			for _, count := range []int{1, 5000} { // checked on the host, and on the device
				out := run(s, vector(s, 1, 2), s.Full(dtype.I32, 2, count))
				for i, op := range []string{"IndexSelect", "Gather"} {
					if failure, ok := errors.AsType[*tensor.OpError](readError(t, out[i])); !ok || failure.Op != op {
						t.Errorf("%s of %d indices gave %v", op, count, failure)
					}
				}
			}
		}
	})
}

func TestOpErrorsGiveTheirPartsApart(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	_, _, here, _ := runtime.Caller(0)
	failure, ok := errors.AsType[*tensor.OpError](s.Neg(s.Exp(index(s, 1))).Err())
	if !ok {
		t.Fatal("the error is no OpError")
	}
	file, line := failure.Site()
	if failure.Op != "Exp" || failure.Err.Error() != "needs a float dtype, not i32" ||
		filepath.Base(file) != "compile_eager_test.go" || line != here+1 {
		t.Errorf("got %q, %q and %s:%d", failure.Op, failure.Err, file, line)
	}
}

// Each column has two squares, so only a fused multiply-add could change their sum.
func TestFusionRoundsSquaresBeforeItAddsThem(t *testing.T) {
	step := func(s *ops.Scope, in ...*tensor.Tensor) tensors { return tensors{s.Sum(s.Mul(in[0], in[0]), 0)} }
	p := ops.Compile(step)
	defer p.Close()
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		x := s.Repeat(vector(s, 0x1p-12, 1+0x1p-12).View(2, 1), 1, 256)
		if got, want := read(t, p.Run(s, x)[0]), read(t, step(s, x)[0]); !slices.Equal(got, want) {
			t.Errorf("the program gives %x, and eager code %x", got[0], want[0])
		}
	})
}
