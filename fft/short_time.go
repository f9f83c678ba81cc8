package fft

import (
	"cmp"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// ShortTimeOptions describe the frames of a short-time transform.
type ShortTimeOptions struct {
	// Size is the number of samples in a frame, PyTorch's n_fft. The default is 256.
	Size int

	// Hop is the distance from one frame to the next. The default is a quarter of Size.
	Hop int

	// Window weighs the samples of each frame, and is sampled as by [Periodic]. The default
	// is [Hann].
	Window Window

	// WindowSize, if it is set, makes the window shorter than the frame, in whose middle it lies.
	WindowSize int

	Edges Edges
	Norm  Norm
}

// Edges says how a short-time transform treats the ends of the signal.
type Edges uint8

// With the first two, frame i is centred on sample i·Hop, and the signal is extended by half
// a frame at each end.
const (
	EdgesReflect Edges = iota // with its mirror image, as in PyTorch
	EdgesZero                 // with zeros
	EdgesNone                 // frame i starts at sample i·Hop, as in ONNX
)

// A framing is ShortTimeOptions that are checked, and have no defaults left.
type framing struct {
	size, hop  int
	margin     int // the samples added at each end of the signal
	window     Window
	windowSize int
	transform  Options
}

func (o *ShortTimeOptions) framing() (f framing, err error) {
	f.size = cmp.Or(o.Size, 256)
	f.hop, f.transform = cmp.Or(o.Hop, max(f.size/4, 1)), Options{Lengths: []int{f.size}, Norm: o.Norm}
	f.window, f.windowSize = o.Window, cmp.Or(o.WindowSize, f.size)
	switch {
	case f.size < 1 || f.size > maxLength:
		return f, argumentError("Size is %d, and must be 1 to %d", f.size, maxLength)
	case f.hop < 1:
		return f, argumentError("Hop is %d, and must be at least 1", f.hop)
	case f.windowSize < 1 || f.windowSize > f.size:
		return f, argumentError("WindowSize is %d, and must be 1 to the frame's %d", f.windowSize, f.size)
	case o.Edges > EdgesNone:
		return f, argumentError("%d is none of the Edges", o.Edges)
	case o.Edges != EdgesNone:
		f.margin = f.size / 2
	}
	if f.window == nil {
		f.window = Hann
	}
	return f, nil
}

// weights returns the window over a whole frame. A huge one takes seconds, so shapes are checked first.
func (f *framing) weights() ([]float64, error) {
	weights := make([]float64, f.size)
	return weights, f.window.sample(weights[(f.size-f.windowSize)/2:][:f.windowSize], f.windowSize)
}

// ShortTime returns the short-time Fourier transform of real signals along x's last axis, as
// [..., frames, Size/2+1, 2]. That is ONNX's order of axes: PyTorch's stft puts the
// frequencies before the frames.
func ShortTime(s *ops.Scope, x *tensor.Tensor, opts ShortTimeOptions) *tensor.Tensor {
	return op(s, "fft.ShortTime", func() *tensor.Tensor {
		f, err := opts.framing()
		if err := cmp.Or(checkFloat(x), err); err != nil {
			return fail(err)
		}
		if x.Rank() == 0 {
			return fail(layout.Errorf("a scalar has no axis of samples"))
		}
		y, margins := widened(s, x), [2]int{f.margin, f.margin}
		switch opts.Edges {
		case EdgesReflect:
			y = s.PadWith(y, ops.PadReflect, margins)
		case EdgesZero:
			y = s.Pad(y, 0, margins)
		case EdgesNone:
		}
		if y = frames(s, y, f.size, f.hop); hasFailed(y) {
			return y
		}
		weights, err := f.weights()
		if err != nil {
			return fail(err)
		}
		return s.Cast(f.transform.Real(s, s.Mul(y, ops.FromSliceAs(s, y.DType(), weights))), x.DType())
	}, x)
}

// InverseShortTime undoes [ShortTime] with the same options, and returns signals of some length.
// A length of 0 stands for the least that has so many frames. For a spectrogram that has been
// changed, the signals are those whose frames come closest to it, by least squares.
//
// It is an error if some sample has no weight in any frame, as the first has none with
// [EdgesNone] and [Hann], or so little that rounding hides it. Samples beyond the last frame are zeros.
func InverseShortTime(s *ops.Scope, x *tensor.Tensor, length int, opts ShortTimeOptions) *tensor.Tensor {
	return op(s, "fft.InverseShortTime", func() *tensor.Tensor {
		f, err := opts.framing()
		if err := cmp.Or(checkComplex(x), err); err != nil {
			return fail(err)
		}
		if x.Rank() < 3 || x.Dim(-2) != f.size/2+1 || x.Dim(-3) == 0 {
			return fail(layout.Errorf("shape %v is not [..., frames, %d, 2], as that of some frames of %d samples is", x.Shape(), f.size/2+1, f.size))
		}
		count := x.Dim(-3)
		if length < 0 {
			return fail(argumentError("the length is %d, and must not be negative", length))
		} else if count > 1 && f.hop > f.size {
			return fail(argumentError("frames of %d samples that are %d apart leave gaps, which cannot be recovered", f.size, f.hop))
		}
		f.hop = min(f.hop, f.size)
		covered := (count-1)*f.hop + f.size
		length := cmp.Or(length, covered-2*f.margin)
		kept := min(length, covered-f.margin)
		weights, err := f.weights()
		if err != nil {
			return fail(err)
		}
		if sample := f.firstUnweighted(weights, negligible(x.DType()), count, kept); sample >= 0 {
			return fail(argumentError("sample %d has no weight to speak of in any frame, and cannot be recovered: use a smaller Hop, or another Window or Edges", sample))
		}
		y := f.transform.InverseReal(s, widened(s, x))
		if hasFailed(y) {
			return y
		}
		window := ops.FromSliceAs(s, y.DType(), weights)
		sums := func(frames *tensor.Tensor) *tensor.Tensor {
			return overlapAdd(s, s.Mul(frames, window), f.hop).Narrow(-1, f.margin, kept)
		}
		y = s.Div(sums(y), sums(window.BroadcastTo(count, f.size)))
		return s.Cast(resized(s, y, x.Rank()-3, length), x.DType())
	}, x)
}

// negligible returns the share of a window's peak below which a sample is lost. The inverse divides
// by the weight, and so magnifies the rounding of the whole frame.
func negligible(dt dtype.DType) float64 {
	if dt == dtype.F64 {
		return 1e-12
	}
	return 1e-6
}

// firstUnweighted returns the first of so many samples on which so many frames have at most some
// share of the greatest weight, or −1. Away from the ends the weights repeat with the hop, so it
// looks only within two frames of those.
func (f *framing) firstUnweighted(weights []float64, share float64, count, samples int) int {
	least := share * max(slices.Max(weights), -slices.Min(weights))
	for sample := 0; sample < samples; sample++ {
		if sample == 2*f.size {
			sample = max(sample, samples-2*f.size)
		}
		at, weighted := sample+f.margin, false
		for frame := intmath.CeilDiv(max(at-f.size+1, 0), f.hop); !weighted && frame <= min(at/f.hop, count-1); frame++ {
			weighted = math.Abs(weights[at-frame*f.hop]) > least
		}
		if !weighted {
			return sample
		}
	}
	return -1
}
