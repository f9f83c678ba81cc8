package fft

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// maxLength keeps four times the length of a Bluestein convolution within 32 bits, in which a
// shader reduces its angles.
const maxLength = 1 << 28

// A transform works on lines: the second axis of a tensor [A, length, B, parts], where a real
// number has one part and a complex number two.
type transform struct {
	n             int // the signal's length
	real, inverse bool
	scale         float64
}

func (t transform) inputLength() int { return t.opposite().outputLength() }
func (t transform) inputParts() int  { return t.opposite().outputParts() }

func (t transform) outputLength() int {
	if t.real && !t.inverse {
		return t.n/2 + 1
	}
	return t.n
}

func (t transform) outputParts() int {
	if t.real && t.inverse {
		return 1
	}
	return 2
}

func (t transform) opposite() transform {
	t.inverse = !t.inverse
	return t
}

// apply transforms lines of a wide float dtype. The result may alias them.
func (t transform) apply(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	switch {
	case hasFailed(x):
		return x
	case x.Len() == 0:
		return s.Zeros(x.DType(), x.Dim(0), t.outputLength(), x.Dim(2), t.outputParts())
	case t.hasKernel(s):
		return withAdjoint(s, x, t.runKernel, t.adjoint)
	case t.real:
		return t.asComplex(s, x)
	case t.n == 1:
		return x
	default:
		return t.bluestein(s, x)
	}
}

// hasKernel reports whether t meets the contract of an ir.Fourier on the scope's device.
func (t transform) hasKernel(s *ops.Scope) bool {
	rest, largest := t.n, ir.MaxRadix
	if engineOf(s).Device().Info().Class == backend.CPU {
		if largest = ir.MaxRadixOnCPU; t.real && t.n%2 != 0 {
			return false
		}
	}
	for factor := 2; factor <= largest && rest > largest; factor++ {
		for rest%factor == 0 {
			rest /= factor
		}
	}
	return t.n > 1 && rest <= largest
}

func (t transform) runKernel(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	out := engineOf(s).Empty(x.DType(), x.Dim(0), t.outputLength(), x.Dim(2), t.outputParts())
	if err := engineOf(s).Submit(engine.Call{
		Kind: ir.Fourier{Inverse: t.inverse, Real: t.real, Scale: t.scale},
		In:   []*engine.Tensor{core(reshaped(s, x, x.Shape()...))}, Out: []*engine.Tensor{out},
	}); err != nil {
		return fail(err)
	}
	return public(out)
}

// adjoint takes a gradient back through t. It is the transform of the opposite sign, but for
// the frequencies of a real signal that also stand for their conjugates.
func (t transform) adjoint(s *ops.Scope, g *tensor.Tensor) *tensor.Tensor {
	if !t.real {
		return t.opposite().apply(s, g)
	}
	counts := slices.Repeat([]float64{1}, t.n/2+1)
	for k := 1; 2*k < t.n; k++ {
		counts[k] = 2
	}
	weights := ops.FromSliceAs(s, g.DType(), counts, len(counts), 1, 1)
	if t.inverse {
		return s.Mul(t.opposite().apply(s, g), weights)
	}
	return t.opposite().apply(s, s.Div(g, weights))
}

// asComplex does a real transform as a complex one.
func (t transform) asComplex(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	whole := t
	whole.real = false
	if !t.inverse {
		return t.withRealEnds(s, whole.apply(s, s.Pad(x, 0, [2]int{0, 1})).Narrow(1, 0, t.n/2+1))
	}
	x = t.withRealEnds(s, x)
	mirrored := x.Narrow(1, 1, (t.n-1)/2).Slice(1, -1, math.MinInt, -1)
	conjugates := s.Mul(mirrored, ops.FromSliceAs(s, x.DType(), []float64{1, -1}))
	return whole.apply(s, s.Concat(1, x, conjugates)).Narrow(3, 0, 1)
}

// withRealEnds returns half of a spectrum with exact zeros where a real signal has them.
func (t transform) withRealEnds(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	isZero := make([]bool, 2*(t.n/2+1))
	isZero[1] = true
	if t.n%2 == 0 {
		isZero[len(isZero)-1] = true
	}
	return s.Where(ops.FromSlice(s, isZero, t.n/2+1, 1, 2), s.Scalar(0), x)
}
