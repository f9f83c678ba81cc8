package ops

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// ConvOptions describe a convolution, whose result is
//
//	Activation(Alpha·conv(x, w) + Bias)
//
// Pairs are for height, then width.
type ConvOptions struct {
	Stride, Dilation [2]int    // 0 stands for 1
	Padding          [2][2]int // zeros before and after
	Groups           int       // 0 stands for 1; as many as channels is depthwise

	Alpha      *float64       // 1 if nil
	Bias       *tensor.Tensor // optional, with an element for each output channel
	Activation Activation

	// AllowWinograd lets the device use Winograd's algorithm, which on the CPU makes
	// 3×3 filters with a stride of 1 up to twice as fast. Rounding errors are then in
	// proportion to the largest input in a window, even if its weight is 0, and an
	// infinite result may come out as NaN.
	AllowWinograd bool

	// Algorithm forces one of [ConvPlan.Algorithms].
	Algorithm string
}

// Conv2D slides the filters w [O, C/Groups, KH, KW] over the images x
// [N, C, H, W], as PyTorch's conv2d does, and returns [N, O, OH, OW]. The batch
// axis may be left out. Other orders of axes are views: for NHWC pass
// x.Permute(0, 3, 1, 2). The dtypes are floats, which mix as in [Scope.Gemm].
func (s *Scope) Conv2D(x, w *tensor.Tensor, opts ConvOptions) *tensor.Tensor {
	return s.op("Conv2D", convOperands(x, w, opts.Bias)...).result(func() *tensor.Tensor {
		c, err := newConv(x, w, &opts)
		if err != nil {
			return fail(err)
		}
		out := s.empty(productDType(x, w), c.shape...)
		return resultOrError(out, s.submit(c.call(out)))
	})
}

// Conv1DOptions are [ConvOptions] for one axis.
type Conv1DOptions struct {
	Stride, Dilation int
	Padding          [2]int
	Groups           int

	Alpha      *float64
	Bias       *tensor.Tensor
	Activation Activation
}

// Conv1D slides the filters w [O, C/Groups, K] over the signals x [N, C, L].
func (s *Scope) Conv1D(x, w *tensor.Tensor, opts Conv1DOptions) *tensor.Tensor {
	return s.op("Conv1D", convOperands(x, w, opts.Bias)...).result(func() *tensor.Tensor {
		if x.Rank() < 2 || x.Rank() > 3 || w.Rank() != 3 {
			return fail(shapeError("needs signals [N C L] and filters [O C K], not %v and %v", x.Shape(), w.Shape()))
		}
		return s.Conv2D(x.Unsqueeze(-2), w.Unsqueeze(-2), ConvOptions{
			Stride: [2]int{1, opts.Stride}, Dilation: [2]int{1, opts.Dilation}, Padding: [2][2]int{{}, opts.Padding},
			Groups: opts.Groups, Alpha: opts.Alpha, Bias: opts.Bias, Activation: opts.Activation,
		}).Squeeze(-2)
	})
}

func convOperands(x, w, bias *tensor.Tensor) []*tensor.Tensor {
	return append([]*tensor.Tensor{x, w}, nonNil(bias)...)
}

// A conv is a checked convolution, with its operands as ir.Conv wants them.
type conv struct {
	x, w      *tensor.Tensor
	groups    int
	window    ir.Window
	shape     []int // of the result, as the user sees it
	epilogue  epilogue
	algorithm string
	winograd  bool
}

func newConv(x, w *tensor.Tensor, opts *ConvOptions) (conv, error) {
	groups, win, err := checkConv(x, w, opts)
	if err != nil {
		return conv{}, err
	}
	if x.Dim(-3) != groups*w.Dim(1) {
		return conv{}, channelMismatch(x, w, groups)
	}
	size, err := win.outputSize(imageSize(x), false)
	if err != nil {
		return conv{}, err
	}
	c := conv{w: splitAxis(w, 0, groups), groups: groups, window: win.toIR(), algorithm: opts.Algorithm, winograd: opts.AllowWinograd}
	return c, c.complete(x, w.Dim(0), size, opts)
}

// checkConv checks what all convolutions have in common.
func checkConv(x, w *tensor.Tensor, opts *ConvOptions) (groups int, win window, err error) {
	if err := checkMixable(ir.Floats, x, w); err != nil {
		return 0, win, err
	}
	if x.Rank() < 3 || x.Rank() > 4 || w.Rank() != 4 {
		return 0, win, shapeError("needs images [N C H W] and filters of rank 4, not %v and %v", x.Shape(), w.Shape())
	}
	if groups = cmp.Or(opts.Groups, 1); !inRange(1, groups) || w.Dim(0)%groups != 0 {
		return 0, win, channelMismatch(x, w, groups)
	}
	win, err = newWindow(imageSize(w), opts.Stride, opts.Dilation, opts.Padding)
	return groups, win, err
}

func channelMismatch(x, w *tensor.Tensor, groups int) error {
	return shapeError("the channels of images %v and filters %v do not agree, with Groups = %d", x.Shape(), w.Shape(), groups)
}

// complete sets the fields that plain and transposed convolutions work out alike:
// the images, the result's shape and the epilogue.
func (c *conv) complete(x *tensor.Tensor, channels int, size [2]int, opts *ConvOptions) error {
	c.x = c.grouped(x)
	c.shape = slices.Concat(leadingShape(x, 3), []int{channels}, size[:])
	c.epilogue = epilogue{alpha: opts.Alpha, activation: opts.Activation}
	if bias := opts.Bias; bias != nil {
		if !slices.Equal(shapeOf(bias), []int{channels}) {
			return shapeError("a bias of shape %v does not fit %d output channels", bias.Shape(), channels)
		}
		c.epilogue.bias = bias.Unsqueeze(1, 2)
	}
	return nil
}

func (c *conv) call(dst *tensor.Tensor) (engine.Call, error) {
	if err := firstFailure(dst, c.x, c.w); err != nil {
		return engine.Call{}, err
	}
	call, err := c.epilogue.call(ir.Conv{Window: c.window, AllowWinograd: c.winograd}, dst, c.x, c.w, c.grouped)
	return withAlgorithm(call, c.algorithm), err
}

// grouped views images as [N, G, C/G, H, W].
func (c *conv) grouped(t *tensor.Tensor) *tensor.Tensor {
	if t.Rank() == 3 {
		t = t.Unsqueeze(0)
	}
	return splitAxis(t, 1, c.groups)
}

// imageSize returns the sizes of t's last two axes.
func imageSize(t *tensor.Tensor) [2]int { return [2]int{t.Dim(-2), t.Dim(-1)} }
