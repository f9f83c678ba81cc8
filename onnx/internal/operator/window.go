package operator

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// windowAttributes say how a filter steps over the axes that follow the batch and the channels.
type windowAttributes struct {
	size, strides, dilations, pads []int
	autoPad                        string
}

// A windowAxis is how a filter steps along one axis.
type windowAxis struct {
	size, stride, dilation int
	pad                    [2]int
}

type window []windowAxis

// maxWindowAxes is the most that convolutions and pools take.
const maxWindowAxes = 3

func (n *node) window() windowAttributes {
	w := windowAttributes{
		size: n.ints("kernel_shape"), strides: n.ints("strides"), dilations: n.ints("dilations"), pads: n.ints("pads"),
		autoPad: n.oneOf("auto_pad", "NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID", ""),
	}
	if len(w.size) > maxWindowAxes {
		n.lacks("a window of %d axes", len(w.size))
	}
	if w.autoPad != "NOTSET" && w.autoPad != "" && slices.ContainsFunc(w.pads, func(pad int) bool { return pad != 0 }) {
		n.malformed("it has both pads and auto_pad")
	}
	return w
}

func (w *windowAttributes) isSame() bool {
	return w.autoPad == "SAME_UPPER" || w.autoPad == "SAME_LOWER"
}

// explicit returns the window of a filter of some size, without regard to auto_pad.
func (w *windowAttributes) explicit(size []int) window {
	rank := len(size)
	need(rank > 0, "the window has no axes")
	need(len(w.size) == 0 || slices.Equal(w.size, size), "kernel_shape is %v for a filter of %v", w.size, size)
	list := func(name string, given []int, count, least int) []int {
		if len(given) == 0 {
			return slices.Repeat([]int{least}, count)
		}
		need(len(given) == count && slices.Min(given) >= least && slices.Max(given) <= maxExtent, "the %s %v do not suit a window of %d axes", name, given, rank)
		return given
	}
	size, pads := list("sizes", size, rank, 1), list("pads", w.pads, 2*rank, 0)
	strides, dilations := list("strides", w.strides, rank, 1), list("dilations", w.dilations, rank, 1)
	return mapped(span(0, rank), func(a int) windowAxis {
		return windowAxis{size[a], strides[a], dilations[a], [2]int{pads[a], pads[rank+a]}}
	})
}

// over returns the window of a filter of some size on the images x.
func (w *windowAttributes) over(x *Tensor, size []int) window {
	need(x.Rank() == len(size)+2, "an input of shape %v does not fit a window of %v", x.Shape(), size)
	win := w.explicit(size)
	if w.isSame() {
		for a, axis := range win {
			length := x.Dim(2 + a)
			win[a].pad = w.halves(max((intmath.CeilDiv(length, axis.stride)-1)*axis.stride+axis.span()-length, 0))
		}
	}
	return win
}

// halves splits the padding of an axis between its two ends.
func (w *windowAttributes) halves(total int) [2]int {
	if w.autoPad == "SAME_UPPER" {
		return [2]int{total / 2, total - total/2}
	}
	return [2]int{total - total/2, total / 2}
}

func (a windowAxis) span() int { return (a.size-1)*a.dilation + 1 }

// steps returns how many places the window has on an axis of some length.
func (a windowAxis) steps(length int) int {
	room := length + a.pad[0] + a.pad[1] - a.span()
	need(room >= 0, "a window of %d does not fit an axis of size %d with padding %v", a.span(), length, a.pad)
	return room/a.stride + 1
}

// windowOptions are a window's numbers as package ops takes them. Leading axes that it lacks have size 1.
type windowOptions struct {
	size, stride, dilation [maxWindowAxes]int
	padding                [maxWindowAxes][2]int
}

func (w window) checkAxes() {
	if len(w) > maxWindowAxes {
		refuse(tensor.ErrUnsupported, "a window of %d axes is not supported", len(w))
	}
}

func (w window) options() (o windowOptions) {
	w.checkAxes()
	for a, axis := range append(slices.Repeat(window{{1, 1, 1, [2]int{}}}, maxWindowAxes-len(w)), w...) {
		o.size[a], o.stride[a], o.dilation[a], o.padding[a] = axis.size, axis.stride, axis.dilation, axis.pad
	}
	return o
}

// lastTwo returns the entries for height and width.
func lastTwo[T any](all [maxWindowAxes]T) [2]T { return [2]T(all[1:]) }

// asImages runs an op of two axes on signals of one, by giving its operands a height of 1.
func (w window) asImages(op func(operands ...*Tensor) *Tensor, operands ...*Tensor) *Tensor {
	if len(w) == 2 {
		return op(operands...)
	}
	return op(mapped(operands, func(t *Tensor) *Tensor { return t.Unsqueeze(2) })...).Squeeze(2)
}

// unfold returns the view [N, C, steps..., taps...] of the windows of x [N, C, ...], padded
// with a value. If steps is nil there are as many as fit, and otherwise the padding grows to suit.
func (c *call) unfold(x *Tensor, w window, value float64, steps []int) *Tensor {
	if w.checkAxes(); steps == nil {
		steps = mapped(span(0, len(w)), func(a int) int { return w[a].steps(x.Dim(2 + a)) })
	}
	widths := make([][2]int, 2, x.Rank())
	for a, axis := range w {
		widths = append(widths, [2]int{axis.pad[0], max((steps[a]-1)*axis.stride+axis.span()-axis.pad[0]-x.Dim(2+a), 0)})
	}
	x = c.padOrCrop(x, value, widths)
	source := layoutOf(x)
	view := source.Axes(0, 2)
	for a, axis := range w {
		view.Push(steps[a], source.Stride(2+a)*axis.stride)
	}
	for a, axis := range w {
		view.Push(axis.size, source.Stride(2+a)*axis.dilation)
	}
	view.Offset = source.Offset
	check(layout.Check(view.Shape()))
	return viewOf(x, view)
}
