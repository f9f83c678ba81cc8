package ops

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// PoolOptions describe a pooling window. Pairs are for height, then width.
type PoolOptions struct {
	Size     [2]int    // 0 stands for the whole axis
	Stride   [2]int    // 0 stands for the size
	Dilation [2]int    // 0 stands for 1
	Padding  [2][2]int // before and after; less than the window

	// CeilMode keeps a last window that hangs over the end.
	CeilMode bool

	// ExcludePadding makes an average divide by the pixels under the window,
	// not counting the padding.
	ExcludePadding bool
}

// MaxPool2D returns the greatest of each window over the last two axes of x,
// or NaN if there is one.
func (s *Scope) MaxPool2D(x *tensor.Tensor, opts PoolOptions) *tensor.Tensor {
	return s.op("MaxPool2D", x).result(func() *tensor.Tensor {
		out, _ := s.pool(ir.FoldMax, ir.Numbers, x, &opts)
		return s.asDType(out, x.DType())
	})
}

// AvgPool2D returns the mean of each window over the last two axes of x.
func (s *Scope) AvgPool2D(x *tensor.Tensor, opts PoolOptions) *tensor.Tensor {
	return s.op("AvgPool2D", x).result(func() *tensor.Tensor {
		sums, win := s.pool(ir.FoldSum, ir.Floats, x, &opts)
		if sums.Len() == 0 {
			return s.asDType(sums, x.DType())
		}
		var f formula
		count := func(axis int) term {
			taps := win.countTaps(axis, imageSize(x)[axis], imageSize(sums)[axis], opts.ExcludePadding)
			if slices.Min(taps) == slices.Max(taps) {
				return f.constant(sums.DType(), float64(taps[0]))
			}
			shape := []int{1, 1}
			shape[axis] = len(taps)
			return f.load(FromSlice(s, taps, shape...)).cast(sums.DType())
		}
		return s.evaluate(f.load(sums).div(count(0).mul(count(1))).cast(x.DType()))
	})
}

// countTaps counts, for each of steps windows along an axis of an image, the taps
// that fall on the image, or on the padded image.
func (w *window) countTaps(axis, size, steps int, excludePadding bool) []int32 {
	lo, hi := -w.padding[axis][0], size+w.padding[axis][1]
	if excludePadding {
		lo, hi = 0, size
	}
	counts := make([]int32, steps)
	for step := range counts {
		start := step*w.stride[axis] - w.padding[axis][0]
		before := func(edge int) int { return min(intmath.CeilDiv(max(edge-start, 0), w.dilation[axis]), w.size[axis]) }
		counts[step] = int32(before(hi) - before(lo))
	}
	return counts
}

// pool folds each window of x, in its wide dtype.
func (s *Scope) pool(fold ir.Fold, class ir.Class, x *tensor.Tensor, opts *PoolOptions) (*tensor.Tensor, window) {
	win, size, err := opts.window(x)
	if err := cmp.Or(checkDType(class, x.DType()), err); err != nil {
		return fail(err), win
	}
	out := s.empty(ir.Wide(x.DType()), slices.Concat(leadingShape(x, 2), size[:])...)
	return resultOrError(out, s.run(ir.Pool{Window: win.toIR(), Size: win.size, Fold: fold}, out, s.widened(x))), win
}

// window returns the window over x, and the size of the result.
func (o *PoolOptions) window(x *tensor.Tensor) (win window, out [2]int, err error) {
	image := imageSize(x)
	if image[0] == 0 || image[1] == 0 {
		return win, out, shapeError("needs images [... H W] with pixels, not shape %v", x.Shape())
	}
	size := [2]int{cmp.Or(o.Size[0], image[0]), cmp.Or(o.Size[1], image[1])}
	stride := [2]int{cmp.Or(o.Stride[0], size[0]), cmp.Or(o.Stride[1], size[1])}
	if win, err = newWindow(size, stride, o.Dilation, o.Padding); err != nil {
		return win, out, err
	}
	for a, padding := range o.Padding {
		if max(padding[0], padding[1]) >= win.span(a) {
			return win, out, argumentError("padding %v would hold a whole window of %v", o.Padding, size)
		}
	}
	out, err = win.outputSize(image, o.CeilMode)
	return win, out, err
}
