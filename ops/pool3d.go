package ops

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// Pool3DOptions are [PoolOptions] for depth, height and width.
type Pool3DOptions struct {
	Size     [3]int    // 0 stands for the whole axis
	Stride   [3]int    // 0 stands for the size
	Dilation [3]int    // 0 stands for 1
	Padding  [3][2]int // before and after; less than the window

	CeilMode       bool
	ExcludePadding bool
}

// MaxPool3D returns the greatest of each window over the last three axes of x,
// or NaN if there is one.
func (s *Scope) MaxPool3D(x *tensor.Tensor, opts Pool3DOptions) *tensor.Tensor {
	return s.pool3D("MaxPool3D", ir.Numbers, s.MaxPool2D, x, &opts)
}

// AvgPool3D returns the mean of each window over the last three axes of x.
func (s *Scope) AvgPool3D(x *tensor.Tensor, opts Pool3DOptions) *tensor.Tensor {
	return s.pool3D("AvgPool3D", ir.Floats, s.AvgPool2D, x, &opts)
}

// pool3D pools the depth and the planes in turn, since maxima and means are both separable.
func (s *Scope) pool3D(
	name string, class ir.Class, pool2D func(*tensor.Tensor, PoolOptions) *tensor.Tensor, x *tensor.Tensor, opts *Pool3DOptions,
) *tensor.Tensor {
	return s.op(name, x).result(func() *tensor.Tensor {
		win, size, err := opts.window(x)
		if err := cmp.Or(checkDType(class, x.DType()), err); err != nil {
			return fail(err)
		}
		over := func(w window) PoolOptions {
			return PoolOptions{w.size, w.stride, w.dilation, w.padding, opts.CeilMode, opts.ExcludePadding}
		}
		alongDepth := func(x *tensor.Tensor) *tensor.Tensor {
			if err := firstFailure(x); err != nil {
				return x
			}
			rows := s.reshaped(x, slices.Concat(leadingShape(x, 2), []int{x.Dim(-2) * x.Dim(-1)})...)
			return pool2D(rows, over(win.depth)).View(shapeWith(x, -3, size[0])...)
		}
		// Whole planes make long vectors, so the depth is the quicker to take first. But a
		// gradient goes to the first of equal maxima in row-major order only if it comes last.
		if s.recording() != nil {
			return s.asDType(alongDepth(pool2D(s.widened(x), over(win.plane))), x.DType())
		}
		return s.asDType(pool2D(alongDepth(s.widened(x)), over(win.plane)), x.DType())
	})
}

// window returns the window over x, and the size of the result.
func (o *Pool3DOptions) window(x *tensor.Tensor) (win volumeWindow, out [3]int, err error) {
	volume := volumeSize(x)
	if slices.Contains(volume[:], 0) {
		return win, out, shapeError("needs volumes [... D H W] with voxels, not shape %v", x.Shape())
	}
	var size, stride [3]int
	for a := range volume {
		size[a] = cmp.Or(o.Size[a], volume[a])
		stride[a] = cmp.Or(o.Stride[a], size[a])
	}
	if win, err = newVolumeWindow(size, stride, o.Dilation, o.Padding); err != nil {
		return win, out, err
	}
	for a, span := range win.spans() {
		if max(o.Padding[a][0], o.Padding[a][1]) >= span {
			return win, out, argumentError("padding %v would hold a whole window of %v", o.Padding, size)
		}
	}
	out, err = win.outputSize(volume, o.CeilMode)
	return win, out, err
}
