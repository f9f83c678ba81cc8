package fft

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Forward returns the transform of a complex x along some axes, or the last if none is
// given. It is NumPy's fft, fft2 and fftn.
func Forward(s *ops.Scope, x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return Options{}.Forward(s, x, axes...)
}

// Inverse undoes [Forward]. It is NumPy's ifft, ifft2 and ifftn.
func Inverse(s *ops.Scope, x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return Options{}.Inverse(s, x, axes...)
}

// Real returns the complex transform of a real x along some axes, or the last if none is
// given. Of the n frequencies on the axis that is given last it keeps the first n/2+1, since
// the others are their conjugates. It is NumPy's rfft, rfft2 and rfftn.
func Real(s *ops.Scope, x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return Options{}.Real(s, x, axes...)
}

// InverseReal undoes [Real]. The m frequencies on the axis that is given last become 2(m−1)
// samples, so an odd length takes [Options.Lengths]. Imaginary parts that no real signal
// could give are ignored. It is NumPy's irfft, irfft2 and irfftn.
func InverseReal(s *ops.Scope, x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return Options{}.InverseReal(s, x, axes...)
}

// Options has the transforms as its methods, with NumPy's other arguments.
type Options struct {
	// Lengths gives the signal's length along each of the axes, which by default are then the
	// last so many. The operand is cut to fit, or padded with zeros at the end.
	Lengths []int

	Norm Norm
}

// A Norm says which of a transform and its inverse is divided by the number of points.
type Norm uint8

// The norms, under NumPy's names.
const (
	NormBackward Norm = iota // the inverse
	NormOrtho                // each, by the square root, so that they keep the sum of squares
	NormForward              // the transform, which then gives amplitudes
)

func (norm Norm) scale(n int, inverse bool) float64 {
	switch {
	case norm == NormOrtho:
		return 1 / math.Sqrt(float64(n))
	case inverse == (norm == NormBackward):
		return 1 / float64(n)
	default:
		return 1
	}
}

// Forward is the function [Forward] with options.
func (o Options) Forward(s *ops.Scope, x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return o.op(s, "fft.Forward", transform{}, x, axes)
}

// Inverse is the function [Inverse] with options.
func (o Options) Inverse(s *ops.Scope, x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return o.op(s, "fft.Inverse", transform{inverse: true}, x, axes)
}

// Real is the function [Real] with options.
func (o Options) Real(s *ops.Scope, x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return o.op(s, "fft.Real", transform{real: true}, x, axes)
}

// InverseReal is the function [InverseReal] with options.
func (o Options) InverseReal(s *ops.Scope, x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return o.op(s, "fft.InverseReal", transform{real: true, inverse: true}, x, axes)
}

// An axisTransform is a transform and the axis that it runs along.
type axisTransform struct {
	transform
	axis int
}

func (o Options) op(s *ops.Scope, name string, kind transform, x *tensor.Tensor, axes []int) *tensor.Tensor {
	return op(s, name, func() *tensor.Tensor {
		shape, err := x.Shape(), checkFloat(x)
		if kind.inputParts() == 2 {
			shape, err = shape[:max(len(shape)-1, 0)], checkComplex(x)
		}
		if err != nil {
			return fail(err)
		}
		steps, err := o.steps(kind, shape, axes)
		if err != nil {
			return fail(err)
		}
		y := widened(s, x)
		for _, t := range steps {
			y = reshaped(s, resized(s, y, t.axis, t.inputLength()), t.lines(shape, t.inputLength(), t.inputParts())...)
			shape[t.axis] = t.outputLength()
			if y = t.apply(s, y); t.outputParts() == 2 {
				y = reshaped(s, y, append(slices.Clip(shape), 2)...)
			} else {
				y = reshaped(s, y, shape...)
			}
		}
		return s.Cast(y, x.DType())
	}, x)
}

// lines returns the shape that a transform takes or gives, for a tensor of some shape.
func (t axisTransform) lines(shape []int, length, parts int) []int {
	return []int{intmath.Product(shape[:t.axis]), length, intmath.Product(shape[t.axis+1:]), parts}
}

// steps checks the arguments, and returns a transform for each axis, in the order to run them.
func (o Options) steps(kind transform, shape, axes []int) ([]axisTransform, error) {
	if len(axes) == 0 {
		for axis := -max(len(o.Lengths), 1); axis < 0; axis++ {
			axes = append(slices.Clip(axes), axis)
		}
	}
	if _, err := layout.SetOf(axes, len(shape)); err != nil {
		if kind.inputParts() == 2 {
			return nil, layout.Errorf("%v, which does not count the last axis of %v", err, append(slices.Clip(shape), 2))
		}
		return nil, err
	}
	if len(o.Lengths) > 0 && len(o.Lengths) != len(axes) {
		return nil, argumentError("there are %d lengths for %d axes", len(o.Lengths), len(axes))
	}
	if o.Norm > NormForward {
		return nil, argumentError("%d is not a Norm", o.Norm)
	}
	steps := make([]axisTransform, len(axes))
	for i, axis := range axes {
		t := axisTransform{kind, (axis + len(shape)) % len(shape)}
		t.real, t.n = kind.real && i == len(axes)-1, shape[t.axis]
		cause := tensor.ErrShape
		if len(o.Lengths) > 0 {
			t.n, cause = o.Lengths[i], tensor.ErrArgument
		} else if t.real && t.inverse {
			t.n = 2 * (t.n - 1)
		}
		if t.n < 1 || t.n > maxLength {
			return nil, engine.Errorf(cause, "the signal would have %d points along axis %d of %v, and must have 1 to %d", t.n, axis, shape, maxLength)
		}
		t.scale = o.Norm.scale(t.n, t.inverse)
		steps[i] = t
	}
	if !kind.inverse { // the real axis comes first, and in an inverse last
		slices.Reverse(steps)
	}
	return steps, nil
}
