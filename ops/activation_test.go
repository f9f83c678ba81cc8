package ops_test

import (
	"math"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// The stored gradients keep away from kinks, and from where a formula changes.
func TestSlopesAtKinksAndExtremes(t *testing.T) {
	leaky := func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return s.LeakyReLU(x, 0.25) }
	elu := func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return s.ELU(x, 2) }
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		for name, c := range map[string]struct {
			f         func(*ops.Scope, *tensor.Tensor) *tensor.Tensor
			at, slope []float32
		}{
			"LeakyReLU":   {leaky, []float32{0}, []float32{0.25}},
			"ELU":         {elu, []float32{0, 200}, []float32{2, 1}},
			"Softplus":    {(*ops.Scope).Softplus, []float32{0, 200, -200}, []float32{0.5, 1, 0}},
			"LogSigmoid":  {(*ops.Scope).LogSigmoid, []float32{0, 200, -200}, []float32{0.5, 0, 1}},
			"Softsign":    {(*ops.Scope).Softsign, []float32{0, 1e10}, []float32{1, 1e-20}},
			"Mish":        {(*ops.Scope).Mish, []float32{0, 1e30, -200}, []float32{0.6, 1, 0}},
			"HardSigmoid": {(*ops.Scope).HardSigmoid, []float32{-3, 3}, []float32{0, 0}},
			"HardSwish":   {(*ops.Scope).HardSwish, []float32{-3, 3}, []float32{0, 1}},
			"Asinh":       {(*ops.Scope).Asinh, []float32{0, -1e30}, []float32{1, 1e-30}},
			"Acosh":       {(*ops.Scope).Acosh, []float32{1e30}, []float32{1e-30}},
			"Atanh":       {(*ops.Scope).Atanh, []float32{0}, []float32{1}},
		} {
			x := vector(s, c.at...)
			_, grads := s.Grad(tensors{x}, func(s *ops.Scope) *tensor.Tensor { return s.Sum(c.f(s, x)) })
			for i, got := range read(t, grads[0]) {
				if !(math.Abs(float64(got-c.slope[i])) <= 1e-6*float64(c.slope[i])) {
					t.Errorf("the slope of %s at %v is %v, want %v", name, c.at[i], got, c.slope[i])
				}
			}
		}
	})
}

func TestBitcastIsAConstantOfGradients(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	x := vector(s, 1.5, -3)
	f := func(s *ops.Scope) *tensor.Tensor {
		doubled := s.Bitcast(s.Add(s.Bitcast(x, dtype.I32), s.Scalar(1<<23)), dtype.F32)
		return s.Sum(s.Mul(x, doubled))
	}
	for _, f := range []func(s *ops.Scope) *tensor.Tensor{f, func(s *ops.Scope) *tensor.Tensor { return s.Recompute(f) }} {
		gradient := func(s *ops.Scope, _ ...*tensor.Tensor) *tensor.Tensor {
			_, grads := s.Grad(tensors{x}, f)
			return grads[0]
		}
		expect(t, gradient(s), 3, -6)
		expect(t, compile(t, gradient).Run(s)[0], 3, -6)
	}
	must(t, s.Assign(s.Bitcast(x, dtype.I32), s.Scalar(0)))
	expect(t, x, 1.5, -3)
}
