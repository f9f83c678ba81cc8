package ops

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// Resize resamples the last axes of x, one for each entry of opts.Size or opts.Scale. It
// covers ONNX's Resize and PyTorch's interpolate. A pixel reaches only the results that give
// it a weight, even if it is NaN or infinite. An axis that keeps its size, at a scale of 1,
// is left as it is.
//
// [ResizeNearest] takes any dtype. The other modes take floats, and i8 and u8, whose results
// they round and clamp.
func (s *Scope) Resize(x *tensor.Tensor, opts ResizeOptions) *tensor.Tensor {
	return s.op("Resize", x).result(func() *tensor.Tensor {
		axes, err := opts.axes(x)
		if err != nil {
			return fail(err)
		}
		shape := x.Shape()
		for _, a := range axes {
			shape[a.axis] = a.out
		}
		if err := layout.Check(shape); err != nil {
			return fail(err)
		}
		if len(axes) == 0 {
			return s.clone(x)
		}
		if slices.Contains(shape, 0) {
			return s.empty(x.DType(), shape...)
		}
		y, outside := x, make([][2]int, x.Rank())
		if opts.Mode != ResizeNearest && x.DType() != dtype.F64 {
			y = s.asDType(x, dtype.F32)
		}
		for _, a := range inCheapestOrder(axes) {
			from, to := a.inside()
			y, outside[a.axis] = s.resample(y, a.axis, a.resampler(from, to)), [2]int{from, a.out - to}
		}
		if y.DType() != x.DType() && x.DType().IsInteger() {
			y = s.Round(y)
		}
		y = s.asDType(y, x.DType())
		if !slices.Equal(shapeOf(y), shape) {
			y = s.Pad(y, opts.Outside, outside...)
		}
		return y
	})
}

// inCheapestOrder puts the axes that shrink before those that grow. The last axis, whose
// elements are picked one by one, gets its turn when the tensor is smallest.
func inCheapestOrder(axes []resizeAxis) []resizeAxis {
	var shrinking, growing []resizeAxis
	for _, a := range axes {
		if a.out < a.in {
			shrinking = append(shrinking, a)
		} else {
			growing = append(growing, a)
		}
	}
	slices.Reverse(growing)
	return append(shrinking, growing...)
}

// axes checks the options, and returns the axes of x that they change.
func (o *ResizeOptions) axes(x *tensor.Tensor) (axes []resizeAxis, err error) {
	n := max(len(o.Size), len(o.Scale))
	if err := o.check(n, x.DType()); err != nil {
		return nil, err
	}
	if n > x.Rank() {
		return nil, shapeError("%d sizes or scales are too many for shape %v", n, x.Shape())
	}
	for i := range n {
		a := resizeAxis{ResizeOptions: o, axis: x.Rank() - n + i, in: x.Dim(i - n), region: [2]float64{0, 1}}
		size := 0.0
		if len(o.Scale) > 0 {
			a.perOutput, a.perInput = asFraction(o.Scale[i])
			size = math.Floor(float64(a.in) * o.Scale[i])
		}
		if len(o.Size) > 0 {
			size = float64(o.Size[i])
		}
		if len(o.Scale) == 0 {
			a.perInput, a.perOutput = float64(a.in), size
		}
		if len(o.Region) > 0 {
			a.region = o.Region[i]
		}
		if size == float64(a.in) && a.perInput == a.perOutput && a.region == [2]float64{0, 1} {
			continue
		}
		if size < 0 || size > 0 && a.in == 0 {
			return nil, shapeError("cannot resize axis %d of shape %v to %.0f", a.axis, x.Shape(), size)
		}
		if a.out = int(min(size, maxResizeTaps)); size > 0 && size*a.window() > maxResizeTaps {
			return nil, shapeError("resizing axis %d of shape %v to %.0f would pass the limit of %d weights", a.axis, x.Shape(), size, maxResizeTaps)
		}
		if err := checkIndexable(a.in); err != nil {
			return nil, err
		}
		axes = append(axes, a)
	}
	return axes, nil
}
