package fft_test

import (
	"fmt"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/fft"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// differences returns the gradient of f at x, by differences of the fourth order.
func differences(t *testing.T, s *ops.Scope, x *tensor.Tensor, f function) []float64 {
	const h = 1e-4
	values := read(t, x)
	gradient := make([]float64, len(values))
	for i, v := range values {
		for step, weight := range map[float64]float64{-2: 1, -1: -8, 1: 8, 2: -1} {
			values[i] = v + step*h
			gradient[i] += weight * read(t, f(s, ops.FromSlice(s, values, x.Shape()...)))[0] / (12 * h)
		}
		values[i] = v
	}
	return gradient
}

func TestGradientsOfTwoOrders(t *testing.T) {
	s := scopeOn(t, testenv.CPU(t))
	ortho := func(n int) fft.Options { return fft.Options{Lengths: []int{n}, Norm: fft.NormOrtho} }
	frames := func(size, hop int) function {
		return func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return fft.Frames(s, x.View(-1), size, hop) }
	}
	for name, f := range map[string]function{
		"Forward":            along(fft.Options{Norm: fft.NormOrtho}.Forward, 0, 1),
		"Inverse of a prime": along(ortho(131).Inverse),
		"Real":               along(ortho(6).Real, 1),
		"Real of odd":        along(ortho(3).Real, 0),
		"InverseReal":        along(ortho(8).InverseReal),
		"InverseReal of 2":   along(ortho(2).InverseReal),
		"Mul":                func(s *ops.Scope, z *tensor.Tensor) *tensor.Tensor { return fft.Mul(s, z, z.Select(0, 1)) },
		"many frames":        frames(4, 3),
		"few frames":         frames(27, 1),
		"frames with gaps":   frames(2, 7),
		"ShortTime":          shortTime(fft.ShortTimeOptions{Size: 4, Hop: 1}),
		"InverseShortTime":   inverseShortTime(0, fft.ShortTimeOptions{Size: 8}),
	} {
		x := noise(s, dtype.F64, 3, 5, 2)
		recomputed := func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
			return s.Recompute(func(s *ops.Scope) *tensor.Tensor { return f(s, x) })
		}
		for order, f := range []function{f, recomputed, gradientOf(f)} {
			want := differences(t, s, x, func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return s.Sum(s.Sin(f(s, x))) })
			const accuracy = 1e-8 / 0x1p-52 // of the differences
			wantClose(t, fmt.Sprintf("%s, form %d", name, order), gradientOf(f)(s, x), want, accuracy)
		}
	}
}
