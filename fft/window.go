package fft

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A Window gives the weight at t, which runs from 0 at one end to 1 at the other. Any such
// function will do. [Periodic] and [Symmetric] sample it.
type Window func(t float64) float64

// Rectangular is the window that changes nothing.
func Rectangular(float64) float64 { return 1 }

// Bartlett is the triangular window that is 0 at its ends.
func Bartlett(t float64) float64 { return 1 - math.Abs(2*t-1) }

// Hann is the raised cosine that is 0 at its ends, which NumPy calls hanning.
func Hann(t float64) float64 { return 0.5 - 0.5*math.Cos(2*math.Pi*t) }

// Hamming is the raised cosine that is 0.08 at its ends.
func Hamming(t float64) float64 { return 0.54 - 0.46*math.Cos(2*math.Pi*t) }

// Blackman is the window of three cosine terms, whose side lobes are lower than [Hann]'s.
func Blackman(t float64) float64 {
	return 0.42 - 0.5*math.Cos(2*math.Pi*t) + 0.08*math.Cos(4*math.Pi*t)
}

// Kaiser returns the window whose side lobes fall, and whose main lobe widens, as beta grows
// from 0. Beyond about 700 its weights overflow, and sampling it is an error.
func Kaiser(beta float64) Window {
	peak := besselI0(beta)
	return func(t float64) float64 { return besselI0(2*beta*math.Sqrt(t*(1-t))) / peak }
}

// besselI0 sums the power series, whose terms are all positive. NaN or overflow ends the loop.
func besselI0(x float64) float64 {
	sum, term := 1.0, 1.0
	for k := 1.0; term > sum*0x1p-54; k++ {
		term *= x * x / (4 * k * k)
		sum += term
	}
	return sum
}

// Periodic returns n samples of a window that leave out its last end, for spectral analysis.
// PyTorch's windows and SciPy's get_window are these.
func Periodic(s *ops.Scope, dt dtype.DType, w Window, n int) *tensor.Tensor {
	return op(s, "fft.Periodic", func() *tensor.Tensor { return w.sampleOn(s, dt, n, n) })
}

// Symmetric returns n samples of a window from end to end, for designing filters. NumPy's
// windows are these.
func Symmetric(s *ops.Scope, dt dtype.DType, w Window, n int) *tensor.Tensor {
	return op(s, "fft.Symmetric", func() *tensor.Tensor { return w.sampleOn(s, dt, n, n-1) })
}

func (w Window) sampleOn(s *ops.Scope, dt dtype.DType, n, period int) *tensor.Tensor {
	if err := checkVector(dt, n); err != nil {
		return fail(err)
	}
	weights := make([]float64, n)
	if err := w.sample(weights, period); err != nil {
		return fail(err)
	}
	return ops.FromSliceAs(s, dt, weights)
}

// sample sets the weights to w at multiples of 1/period. A lone weight is 1, as in NumPy.
func (w Window) sample(weights []float64, period int) error {
	if w == nil {
		return argumentError("the window is nil")
	}
	if len(weights) == 1 {
		weights[0] = 1
		return nil
	}
	for i := range weights {
		t := float64(i) / float64(period)
		if weights[i] = w(t); math.IsNaN(weights[i]) || math.IsInf(weights[i], 0) {
			return argumentError("the window is %v at %v", weights[i], t)
		}
	}
	return nil
}
