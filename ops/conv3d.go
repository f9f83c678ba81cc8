package ops

// A convolution of volumes is one of images, whose channels are the planes that lie under
// the filter. Gathering those planes is a small cost beside the products.

import (
	"cmp"
	"math"
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// Conv3DOptions are [ConvOptions] for depth, height and width.
type Conv3DOptions struct {
	Stride, Dilation [3]int
	Padding          [3][2]int
	Groups           int

	Alpha      *float64
	Bias       *tensor.Tensor
	Activation Activation
}

// Conv3D slides the filters w [O, C/Groups, KD, KH, KW] over the volumes x
// [N, C, D, H, W], as PyTorch's conv3d does. The batch axis may be left out. It
// needs temporary memory of up to KD times that of x.
func (s *Scope) Conv3D(x, w *tensor.Tensor, opts Conv3DOptions) *tensor.Tensor {
	return s.op("Conv3D", convOperands(x, w, opts.Bias)...).result(func() *tensor.Tensor {
		groups, win, err := checkConv3D(x, w, &opts)
		if err != nil {
			return fail(err)
		}
		if x.Dim(-4) != groups*w.Dim(1) {
			return fail(channelMismatch(x, w, groups))
		}
		size, err := win.outputSize(volumeSize(x), false)
		if err != nil {
			return fail(err)
		}
		depth := poolAxis{
			pixels: x.Dim(-3), windows: size[0], taps: w.Dim(2),
			first: -win.depth.padding[0][0], stride: win.depth.stride[0], dilation: win.depth.dilation[0],
		}
		images := s.Conv2D(s.stackPlanes(x, depth), s.reshaped(w, w.Dim(0), w.Dim(1)*w.Dim(2), w.Dim(3), w.Dim(4)), ConvOptions{
			Stride: win.plane.stride, Dilation: win.plane.dilation, Padding: win.plane.padding,
			Groups: groups, Alpha: opts.Alpha, Bias: opts.Bias, Activation: opts.Activation,
		})
		return s.clone(asVolumes(images, leadingShape(x, 4), size[0]))
	})
}

// ConvTranspose3DOptions are [ConvTransposeOptions] for depth, height and width.
type ConvTranspose3DOptions struct {
	Stride, Dilation [3]int
	Padding          [3][2]int
	Groups           int
	OutputPadding    [3]int

	Alpha      *float64
	Bias       *tensor.Tensor
	Activation Activation
}

// ConvTranspose3D spreads each voxel of x [N, C, D, H, W] through the filters w
// [C, O/Groups, KD, KH, KW], as PyTorch's conv_transpose3d does.
func (s *Scope) ConvTranspose3D(x, w *tensor.Tensor, opts ConvTranspose3DOptions) *tensor.Tensor {
	return s.op("ConvTranspose3D", convOperands(x, w, opts.Bias)...).result(func() *tensor.Tensor {
		win, shape, err := opts.check(x, w)
		if err != nil {
			return fail(err)
		}
		inPlane := ConvTransposeOptions{
			Stride: win.plane.stride, Dilation: win.plane.dilation, Padding: win.plane.padding, OutputPadding: [2]int(opts.OutputPadding[1:]),
			Groups: opts.Groups, Alpha: opts.Alpha, Bias: opts.Bias, Activation: opts.Activation,
		}
		// spread sets the planes of dst to what some taps make of the planes of x under them.
		spread := func(dst, taps *tensor.Tensor, depth poolAxis) error {
			filters := s.reshaped(taps.Transpose(1, 2), w.Dim(0)*depth.taps, w.Dim(1), w.Dim(3), w.Dim(4))
			images := s.ConvTranspose2D(s.stackPlanes(x, depth), filters, inPlane)
			return s.Assign(dst, asVolumes(images, leadingShape(x, 4), depth.windows))
		}
		out, stride := s.empty(productDType(x, w), shape...), win.depth.stride[0]
		if err := firstFailure(out); err != nil {
			return out
		}
		phases := win.depth.reachedPhases(0, out.Dim(-3))
		if len(phases) < min(stride, out.Dim(-3)) { // the others hold only the bias
			if err := spread(out, w.Narrow(2, 0, 0), poolAxis{windows: 1}); err != nil {
				return fail(err)
			}
		}
		for _, r := range phases {
			p := win.depth.phase(0, r)
			dst, taps := out.Slice(-3, r, math.MaxInt, stride), p.taps(w, 2)
			depth := poolAxis{pixels: x.Dim(-3), windows: dst.Dim(-3), taps: taps.Dim(2), first: -p.pad, stride: 1, dilation: p.dilation}
			if err := spread(dst, taps, depth); err != nil {
				return fail(err)
			}
		}
		return out
	})
}

// check returns the window of the convolution that is to be transposed, and the result's shape.
func (o *ConvTranspose3DOptions) check(x, w *tensor.Tensor) (win volumeWindow, shape []int, err error) {
	groups, win, err := checkConv3D(x, w, &Conv3DOptions{Stride: o.Stride, Dilation: o.Dilation, Padding: o.Padding, Groups: o.Groups})
	if err != nil {
		return win, nil, err
	}
	if x.Dim(-4) != w.Dim(0) {
		return win, nil, channelMismatch(x, w, groups)
	}
	shape = slices.Concat(leadingShape(x, 4), []int{groups * w.Dim(1)})
	for a, n := range volumeSize(x) {
		if !inRange(0, o.OutputPadding[a], n) {
			return win, nil, argumentError("the output padding %v is negative, or it or the volume is too large", o.OutputPadding)
		}
		size := (n-1)*cmp.Or(o.Stride[a], 1) + win.spans()[a] + o.OutputPadding[a] - o.Padding[a][0] - o.Padding[a][1]
		if n == 0 || size < 1 {
			return win, nil, shapeError("padding %v leaves nothing of volumes %v under filters %v", o.Padding, x.Shape(), w.Shape())
		}
		shape = append(shape, size)
	}
	return win, shape, nil
}

// checkConv3D checks what plain and transposed convolutions of volumes have in common.
func checkConv3D(x, w *tensor.Tensor, opts *Conv3DOptions) (groups int, win volumeWindow, err error) {
	if err := checkMixable(ir.Floats, x, w); err != nil {
		return 0, win, err
	}
	if x.Rank() < 4 || x.Rank() > 5 || w.Rank() != 5 {
		return 0, win, shapeError("needs volumes [N C D H W] and filters of rank 5, not %v and %v", x.Shape(), w.Shape())
	}
	if groups = cmp.Or(opts.Groups, 1); !inRange(1, groups) || w.Dim(0)%groups != 0 {
		return 0, win, channelMismatch(x, w, groups)
	}
	win, err = newVolumeWindow(volumeSize(w), opts.Stride, opts.Dilation, opts.Padding)
	return groups, win, err
}

// stackPlanes returns an image [C·taps, H, W] for each window along the depth of each of
// the volumes x. Planes outside a volume are zeros.
func (s *Scope) stackPlanes(x *tensor.Tensor, depth poolAxis) *tensor.Tensor {
	if x.Rank() == 4 {
		x = x.Unsqueeze(0)
	}
	samples, channels, height, width := x.Dim(0), x.Dim(1), x.Dim(3), x.Dim(4)
	stacks := s.empty(x.DType(), samples, depth.windows, channels, depth.taps, height, width)
	for tap := 0; tap < depth.taps && stacks.Len() > 0; tap++ {
		first := depth.first + tap*depth.dilation
		from, to := depth.inside(first, depth.stride, depth.windows)
		dst := stacks.Select(3, tap).Transpose(1, 2)
		planes := x.Slice(2, first+from*depth.stride, math.MaxInt, depth.stride).Narrow(2, 0, to-from)
		err := cmp.Or(
			s.Assign(dst.Narrow(2, 0, from), s.Scalar(0)),
			s.Assign(dst.Narrow(2, from, to-from), planes),
			s.Assign(dst.Narrow(2, to, depth.windows-to), s.Scalar(0)))
		if err != nil {
			return fail(err)
		}
	}
	return stacks.View(samples*depth.windows, channels*depth.taps, height, width)
}

// asVolumes views images, of which each sample has one for each plane, as [N, C, D, H, W].
// The batch is that of the result: one axis, or none.
func asVolumes(images *tensor.Tensor, batch []int, depth int) *tensor.Tensor {
	return images.View(slices.Concat(batch, []int{depth, images.Dim(1), images.Dim(2), images.Dim(3)})...).Transpose(-4, -3)
}
