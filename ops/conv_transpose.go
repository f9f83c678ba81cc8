package ops

import (
	"math"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// ConvTransposeOptions describe the convolution that is to be transposed, as
// [ConvOptions] do. So Padding crops the result.
type ConvTransposeOptions struct {
	Stride, Dilation [2]int
	Padding          [2][2]int
	Groups           int

	// OutputPadding lengthens the far end of the result, to choose among the
	// sizes that a strided convolution maps to the same one.
	OutputPadding [2]int

	Alpha      *float64
	Bias       *tensor.Tensor
	Activation Activation
}

// ConvTranspose2D spreads each pixel of x [N, C, H, W] through the filters w
// [C, O/Groups, KH, KW], as PyTorch's conv_transpose2d does.
func (s *Scope) ConvTranspose2D(x, w *tensor.Tensor, opts ConvTransposeOptions) *tensor.Tensor {
	return s.op("ConvTranspose2D", convOperands(x, w, opts.Bias)...).result(func() *tensor.Tensor {
		c, win, err := newTransposedConv(x, w, &opts)
		if err != nil {
			return fail(err)
		}
		out := s.empty(productDType(x, w), c.shape...)
		return resultOrError(out, s.convolveTransposed(out, &c, &win))
	})
}

// convolveTransposed sets out to the transpose of the convolution that has a window.
// Outputs a stride apart see the same taps, so each such phase is an ordinary
// convolution, and nothing is multiplied by inserted zeros.
func (s *Scope) convolveTransposed(out *tensor.Tensor, c *conv, win *window) error {
	if out.Len() == 0 {
		return firstFailure(out)
	}
	rows, columns := win.reachedPhases(0, out.Dim(-2)), win.reachedPhases(1, out.Dim(-1))
	if len(rows) < min(win.stride[0], out.Dim(-2)) || len(columns) < min(win.stride[1], out.Dim(-1)) {
		blank := *c // the phases that no tap reaches may be very many, and hold only the bias
		blank.w = c.w.Narrow(-1, 0, 0)
		if err := s.submit(blank.call(out)); err != nil {
			return err
		}
	}
	for _, row := range rows {
		for _, column := range columns {
			part, dst := *c, out
			for a, r := range [2]int{row, column} {
				dst = dst.Slice(a-2, r, math.MaxInt, win.stride[a])
				p := win.phase(a, r)
				part.w, part.window.Dilation[a], part.window.Pad[a] = p.taps(part.w, a-2), p.dilation, p.pad
			}
			if err := s.submit(part.call(dst)); err != nil {
				return err
			}
		}
	}
	return nil
}

func newTransposedConv(x, w *tensor.Tensor, opts *ConvTransposeOptions) (conv, window, error) {
	plain := ConvOptions{
		Stride: opts.Stride, Dilation: opts.Dilation, Padding: opts.Padding, Groups: opts.Groups,
		Alpha: opts.Alpha, Bias: opts.Bias, Activation: opts.Activation,
	}
	groups, win, err := checkConv(x, w, &plain)
	if err != nil {
		return conv{}, win, err
	}
	if x.Dim(-3) != w.Dim(0) {
		return conv{}, win, channelMismatch(x, w, groups)
	}
	var size [2]int
	for a, n := range imageSize(x) {
		if !inRange(0, opts.OutputPadding[a], n) {
			return conv{}, win, argumentError("the output padding %v is negative, or it or the image is too large", opts.OutputPadding)
		}
		size[a] = (n-1)*win.stride[a] + win.span(a) + opts.OutputPadding[a] - win.padding[a][0] - win.padding[a][1]
		if n == 0 || size[a] < 1 {
			return conv{}, win, shapeError("padding %v leaves nothing of images %v under filters %v", win.padding, x.Shape(), w.Shape())
		}
	}
	c := conv{w: splitAxis(w, 0, groups).Transpose(1, 2), groups: groups, window: ir.Window{Stride: [2]int{1, 1}}}
	return c, win, c.complete(x, groups*w.Dim(1), size, &plain)
}

// reachedPhases returns the remainders, by the stride, of the outputs on an axis
// that some tap of a transposed convolution reaches.
func (w *window) reachedPhases(axis, outputs int) (phases []int) {
	stride := w.stride[axis]
	for tap := range min(w.size[axis], stride/gcd(stride, w.dilation[axis])) { // after which they repeat
		if r := ((tap*w.dilation[axis]-w.padding[axis][0])%stride + stride) % stride; r < outputs {
			phases = append(phases, r)
		}
	}
	return phases
}

// A phase is the plain convolution that gives the outputs r, r+stride, ... along an axis
// of a transposed one. Its taps go backwards through the filter.
type phase struct{ firstTap, tapStep, dilation, pad int }

// phase returns one of reachedPhases. Output o takes input i through tap k where
// o + pad = i·stride + k·dilation; going down through the taps that allow it, i goes
// up by equal steps.
func (w *window) phase(axis, r int) phase {
	stride, dilation, reach := w.stride[axis], w.dilation[axis], r+w.padding[axis][0]
	tap := w.size[axis] - 1
	for (tap*dilation-reach)%stride != 0 {
		tap--
	}
	common := gcd(stride, dilation)
	return phase{firstTap: tap, tapStep: -stride / common, dilation: dilation / common, pad: (tap*dilation - reach) / stride}
}

// taps returns the phase's part of an axis of the filters.
func (p phase) taps(w *tensor.Tensor, axis int) *tensor.Tensor {
	return w.Slice(axis, p.firstTap, math.MinInt, p.tapStep)
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
