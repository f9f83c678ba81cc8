package fft

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Frequencies returns the frequency of each result of [Forward], for n samples that are
// spacing apart: 0, then the positive ones, then the negative. They are in cycles for each
// unit of the spacing, so in hertz if that is in seconds. It is NumPy's fftfreq.
func Frequencies(s *ops.Scope, dt dtype.DType, n int, spacing float64) *tensor.Tensor {
	return op(s, "fft.Frequencies", func() *tensor.Tensor {
		return s.Roll(frequencies(s, dt, n, spacing, -(n/2), n), 0, -(n / 2))
	})
}

// RealFrequencies is [Frequencies] for the n/2+1 results of [Real]. It is NumPy's rfftfreq.
func RealFrequencies(s *ops.Scope, dt dtype.DType, n int, spacing float64) *tensor.Tensor {
	return op(s, "fft.RealFrequencies", func() *tensor.Tensor { return frequencies(s, dt, n, spacing, 0, n/2+1) })
}

// frequencies returns so many of them in ascending order, from the first'th.
func frequencies(s *ops.Scope, dt dtype.DType, n int, spacing float64, first, count int) *tensor.Tensor {
	if err := checkVector(dt, n); err != nil {
		return fail(err)
	}
	if spacing == 0 || math.IsNaN(spacing) || math.IsInf(spacing, 0) {
		return fail(argumentError("the spacing is %v, and must be finite and not 0", spacing))
	}
	steps := s.Arange(ir.Wide(dt), float64(first), float64(first+count), 1)
	return s.Cast(s.Mul(steps, s.Scalar(1/(float64(n)*spacing))), dt)
}

// checkVector checks the dtype and the length of a signal.
func checkVector(dt dtype.DType, n int) error {
	switch {
	case !dt.IsFloat():
		return engine.Errorf(tensor.ErrDType, "%v is not a float dtype", dt)
	case n < 1 || n > maxLength:
		return argumentError("the length is %d, and must be 1 to %d", n, maxLength)
	default:
		return nil
	}
}

// Shift moves frequency 0 to the middle of some axes of x, or of all if none is given, so that
// the frequencies ascend. It is NumPy's fftshift.
//
// It also serves real tensors, such as magnitudes, so its axes are x's own: those of a complex
// matrix are 0 and 1, or −3 and −2. It refuses to shift a last axis of 2, which would exchange
// the parts of complex numbers.
func Shift(s *ops.Scope, x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return shift(s, "fft.Shift", x, axes, 1)
}

// InverseShift undoes [Shift], from which it differs on odd lengths. It is NumPy's ifftshift.
func InverseShift(s *ops.Scope, x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return shift(s, "fft.InverseShift", x, axes, -1)
}

func shift(s *ops.Scope, name string, x *tensor.Tensor, axes []int, direction int) *tensor.Tensor {
	return op(s, name, func() *tensor.Tensor {
		chosen, err := layout.SetOf(axes, x.Rank())
		if err != nil {
			return fail(err)
		}
		y := x
		for axis, n := range x.Shape() {
			switch {
			case len(axes) > 0 && !chosen[axis]:
			case axis == x.Rank()-1 && n == 2:
				return fail(layout.Errorf("the last axis of %v would be shifted: if it holds complex numbers name the other axes, and if not use Roll", x.Shape()))
			default:
				y = s.Roll(y, axis, direction*(n/2))
			}
		}
		return s.Contiguous(y)
	}, x)
}
