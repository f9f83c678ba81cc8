package main

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/fft"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// flows has the vorticity to start from, on n×n points. The speeds in each are about 1.
var flows = map[string]func(s *ops.Scope, n int) *tensor.Tensor{"shear": shearLayers, "turbulence": turbulence}

// sampled returns a grid of f(x, y).
func sampled(s *ops.Scope, n int, f func(x, y float64) float64) *tensor.Tensor {
	values, spacing := make([]float32, n*n), 2*math.Pi/float64(n)
	for i := range values {
		values[i] = float32(f(float64(i%n)*spacing, float64(i/n)*spacing))
	}
	return ops.FromSlice(s, values, n, n)
}

// shearLayers is a jet along x with a faint ripple across it. The Kelvin-Helmholtz instability
// rolls its two edges up into vortices, which then pair off.
func shearLayers(s *ops.Scope, n int) *tensor.Tensor {
	const thickness = 0.1
	layer := func(y float64) float64 { return 1 / (thickness * math.Pow(math.Cosh(y/thickness), 2)) }
	return sampled(s, n, func(x, y float64) float64 {
		return layer(y-3*math.Pi/2) - layer(y-math.Pi/2) + 0.1*math.Cos(4*x) + 0.02*math.Sin(2*x+y) + 0.01*math.Cos(x)
	})
}

// turbulence is white noise, filtered to eddies of about an eighth of the side. In two
// dimensions they merge into ever larger ones.
func turbulence(s *ops.Scope, n int) *tensor.Tensor {
	const waveNumber, rootMeanSquare = 8, 4
	kx := fft.RealFrequencies(s, dtype.F32, n, waveNumber/float64(n)).View(1, -1, 1)
	ky := fft.Frequencies(s, dtype.F32, n, waveNumber/float64(n)).View(-1, 1, 1)
	squares := s.Add(s.Mul(kx, kx), s.Mul(ky, ky))
	noise := fft.Real(s, s.Normal(dtype.F32, 1, n, n), 0, 1)
	eddies := fft.InverseReal(s, s.Mul(noise, s.Mul(squares, s.Exp(s.Neg(squares)))), 0, 1)
	return s.Mul(eddies, s.Div(s.Scalar(rootMeanSquare), s.Std(eddies)))
}
