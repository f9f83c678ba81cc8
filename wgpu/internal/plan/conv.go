package plan

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
)

// The axes of a Conv's input and output. Its weights have groups, output
// channels, input channels, then the same two last axes.
const (
	convBatch = iota
	convGroup
	convChannel
	convRow
	convCol
)

// depthwise names the algorithm of shaders/conv_depthwise.wgsl.
const depthwise = "depthwise"

func (b *builder) conv(w ir.Window) {
	if name := b.op.Algorithm; name == "" || name == depthwise {
		if boxes := b.depthwiseBoxes(); boxes != nil {
			for _, x := range boxes {
				b.convolveDepthwise(w, x)
			}
			return
		}
		if name == depthwise {
			b.fail(fmt.Errorf("algorithm %q for this convolution is %w", name, backend.ErrUnsupported))
			return
		}
	}
	c := b.convContraction(w)
	if a, ok := b.choose(c.problem()); ok {
		b.contract(c, a)
	}
}

// convContraction describes a Conv as the product of its weights and the
// windows of its input. Where no window leaves the input, as in a 1×1
// convolution, that is a plain strided GEMM.
func (b *builder) convContraction(w ir.Window) *contraction {
	x, weights, out := &b.in[0], &b.in[1], &b.out[0]
	c := newContraction(*out, b.op.Expr, b.in...)
	c.views[slotA], c.views[slotB], c.padded = *weights, *x, slotB
	c.axes = []axis{
		c.outputAxis(colRole, convBatch, 0, x.Strides[convBatch]),
		c.outputAxis(batchRole, convGroup, weights.Strides[0], x.Strides[convGroup]),
		c.outputAxis(rowRole, convChannel, weights.Strides[1], 0),
		depthAxis(x.Dims[convChannel], weights.Strides[2], x.Strides[convChannel]),
	}
	for i := range 2 {
		at, slot := convRow+i, slotY+i
		pixel := c.outputAxis(colRole, at, 0, w.Stride[i]*x.Strides[at])
		tap := depthAxis(weights.Dims[at], weights.Strides[at], w.Dilation[i]*x.Strides[at])
		pixel.strides[slot], tap.strides[slot] = w.Stride[i], w.Dilation[i]
		c.axes = append(c.axes, pixel, tap)
		c.views[slot].Offset = -w.Pad[i]
		c.views[slotB].Offset -= w.Pad[i] * x.Strides[at]
		if last := (pixel.size-1)*w.Stride[i] + (tap.size-1)*w.Dilation[i] - w.Pad[i]; w.Pad[i] > 0 || last >= x.Dims[at] {
			c.image = &image{height: x.Dims[convRow], width: x.Dims[convCol]}
			c.image.lo, c.image.hi = x.Span()
		}
	}
	return c.arranged()
}

// depthwiseBoxes shares the planes of the output among dispatches of the
// depthwise kernel. It returns nil if that does not suit the op, or cannot.
func (b *builder) depthwiseBoxes() []box {
	// With more output channels a group fills the rows of a matrix tile, and a
	// wider filter would unroll into a very long shader.
	const maxOutputs, maxTaps = 3, 15
	weights := &b.in[1]
	if weights.Dims[1] > maxOutputs || weights.Dims[convCol] > maxTaps {
		return nil
	}
	return b.split(space{dims: b.out[0].Dims[:convRow], demand: b.depthwiseDemand})
}

// planes returns the input, the weights and the sink of the output planes in a
// box, each with the output's first three axes as its own.
func (b *builder) planes(x box) (input, weights view, s sink) {
	in, _ := b.in[0].Unsqueeze(convChannel)
	w, _ := b.in[1].Unsqueeze(convBatch)
	in.Dims[convChannel], in.Strides[convChannel] = b.out[0].Dims[convChannel], 0
	w.Dims[convBatch], w.Strides[convBatch] = b.out[0].Dims[convBatch], 0
	s = sink{out: x.of(b.out[0]), counts: []int{3, 1, 1}, expr: b.op.Expr}
	s.inputs = append([]view{s.out, s.out}, x.ofAll(b.in[2:])...)
	return x.of(b.in[0].with(in)), x.of(b.in[1].with(w)), s
}

func (b *builder) depthwiseDemand(x box) demand {
	input, weights, s := b.planes(x)
	channels, cols := weights.Dim(-3), s.out.Dim(-1)
	return demand{
		views:  append(s.views(), input, weights),
		work:   int64(s.out.Len()) * int64(channels*weights.Dim(-2)*weights.Dim(-1)) * untiledCost,
		groups: intmath.CeilDiv(s.out.Len()/cols*intmath.CeilDiv(cols, 4), b.threads()),
		loop:   channels * (weights.Dim(-2) + 2),
	}
}

func (b *builder) convolveDepthwise(w ir.Window, x box) {
	input, weights, s := b.planes(x)
	sum, need := ir.Wide(input.DType), b.depthwiseDemand(x)
	b.needArithmetic(sum)
	k := b.kernel("conv "+depthwise, "conv_depthwise")
	k.blocks(sum, false)
	k.set("THREADS", b.threads())
	k.set("CHANNELS_LAST", s.out.Dims[convGroup] > 1 && abs(s.out.Strides[convGroup]) < abs(s.out.Strides[convCol]))
	k.set("TAPS", weights.Dim(-1))
	k.set("STRIDE", w.Stride[1])
	k.set("DILATION", w.Dilation[1])
	k.set("COLUMNS", touchedColumns(weights.Dim(-1), w.Stride[1], w.Dilation[1]))
	k.param("batches", intmath.Product(x.size))
	k.param("rows", s.out.Dim(-2))
	k.param("cols", s.out.Dim(-1))
	k.param("channels", input.Dim(-3))
	k.param("height", input.Dim(-2))
	k.param("width", input.Dim(-1))
	k.param("x_step", input.Stride(-1))
	k.param("taps", weights.Dim(-2))
	k.param("y_stride", w.Stride[0])
	k.param("y_dilation", w.Dilation[0])
	k.param("top", -w.Pad[0])
	k.param("left", -w.Pad[1])
	views := []view{input, weights}
	coords := []coord{{"plane", mergeEach([]int{3}, views)[0]}, {"channel", 1}, {"y", 1}, {"x", 1}}
	k.input("x", views[0], 1, coords...)
	k.input("w", views[1], 1, coords...)
	k.sink("d", s, "params.cols")
	k.run(need.groups, need.work)
}

// touchedColumns lists the columns that four adjacent windows read, from the first.
func touchedColumns(taps, stride, dilation int) []string {
	var columns []string
	for i := range 4 {
		for j := range taps {
			if c := strconv.Itoa(i*stride + j*dilation); !slices.Contains(columns, c) {
				columns = append(columns, c)
			}
		}
	}
	return columns
}
