package ops

import (
	"cmp"

	"github.com/weftgpu/weft/internal/core/ir"
)

// maxExtent bounds strides, dilations and paddings, so that no size overflows.
const maxExtent = 1 << 30

// inRange reports whether all the values are between least and maxExtent.
func inRange(least int, values ...int) bool {
	for _, v := range values {
		if v < least || v > maxExtent {
			return false
		}
	}
	return true
}

// A window describes how a filter slides over the two axes of an image.
type window struct {
	size, stride, dilation [2]int
	padding                [2][2]int
}

// newWindow checks its arguments. A stride or dilation of 0 means 1.
func newWindow(size, stride, dilation [2]int, padding [2][2]int) (window, error) {
	w := window{size: size, padding: padding}
	for a := range 2 {
		w.stride[a], w.dilation[a] = cmp.Or(stride[a], 1), cmp.Or(dilation[a], 1)
		if !inRange(1, size[a]) {
			return w, shapeError("the window %v is empty or too large", size)
		}
		if !inRange(0, stride[a], dilation[a], padding[a][0], padding[a][1]) {
			return w, argumentError("stride %v, dilation %v or padding %v is negative or too large", stride, dilation, padding)
		}
	}
	return w, nil
}

// span returns how many entries of an axis lie under the filter, gaps included.
func (w *window) span(axis int) int { return (w.size[axis]-1)*w.dilation[axis] + 1 }

// outputSize returns the size of the output for an image. With ceilMode, as in
// PyTorch, the last window may reach past the padded end, provided that it starts
// before the padding does.
func (w *window) outputSize(image [2]int, ceilMode bool) (out [2]int, err error) {
	for a, size := range image {
		room := size + w.padding[a][0] + w.padding[a][1] - w.span(a)
		if ceilMode {
			room += w.stride[a] - 1
		}
		if room < 0 {
			return out, shapeError("a window of %v does not fit an image of %v with padding %v",
				[2]int{w.span(0), w.span(1)}, image, w.padding)
		}
		out[a] = room/w.stride[a] + 1
		if ceilMode && (out[a]-1)*w.stride[a] >= size+w.padding[a][0] {
			out[a]--
		}
	}
	return out, nil
}

func (w *window) toIR() ir.Window {
	return ir.Window{Stride: w.stride, Dilation: w.dilation, Pad: [2]int{w.padding[0][0], w.padding[1][0]}}
}
