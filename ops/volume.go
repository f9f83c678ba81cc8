package ops

import (
	"cmp"

	"github.com/weftgpu/weft/tensor"
)

// A volumeWindow describes how a filter slides over the three axes of a volume. The kernels
// know two axes, so the depth is a window of its own, over images one column wide.
type volumeWindow struct{ depth, plane window }

// newVolumeWindow checks its arguments. A stride or dilation of 0 means 1.
func newVolumeWindow(size, stride, dilation [3]int, padding [3][2]int) (volumeWindow, error) {
	depth, depthErr := newWindow([2]int{size[0], 1}, [2]int{stride[0]}, [2]int{dilation[0]}, [2][2]int{padding[0]})
	plane, planeErr := newWindow([2]int(size[1:]), [2]int(stride[1:]), [2]int(dilation[1:]), [2][2]int(padding[1:]))
	switch {
	case !inRange(1, size[:]...):
		return volumeWindow{}, shapeError("the window %v is empty or too large", size)
	case cmp.Or(depthErr, planeErr) != nil:
		return volumeWindow{}, argumentError("stride %v, dilation %v or padding %v is negative or too large", stride, dilation, padding)
	}
	return volumeWindow{depth, plane}, nil
}

func (w *volumeWindow) spans() [3]int {
	return [3]int{w.depth.span(0), w.plane.span(0), w.plane.span(1)}
}

func (w *volumeWindow) padding() [3][2]int {
	return [3][2]int{w.depth.padding[0], w.plane.padding[0], w.plane.padding[1]}
}

// outputSize is [window.outputSize] for a volume.
func (w *volumeWindow) outputSize(volume [3]int, ceilMode bool) ([3]int, error) {
	depth, depthErr := w.depth.outputSize([2]int{volume[0], 1}, ceilMode)
	plane, planeErr := w.plane.outputSize([2]int(volume[1:]), ceilMode)
	if cmp.Or(depthErr, planeErr) != nil {
		return [3]int{}, shapeError("a window of %v does not fit a volume of %v with padding %v", w.spans(), volume, w.padding())
	}
	return [3]int{depth[0], plane[0], plane[1]}, nil
}

// volumeSize returns the sizes of t's last three axes.
func volumeSize(t *tensor.Tensor) [3]int { return [3]int{t.Dim(-3), t.Dim(-2), t.Dim(-1)} }
