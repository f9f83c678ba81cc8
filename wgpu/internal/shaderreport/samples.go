package main

import (
	"fmt"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

// A sample is an op of the kind and size that real programs run. The report
// covers the shaders that the planner picks for it.
type sample struct {
	name string
	op   ir.Op

	// floor is the least share of multiply-adds, in percent, in the hot loop of
	// the op's main shader. If it is set, that loop must also prefetch.
	floor int

	// binding is the most bytes that a binding shows, if the op must meet that limit.
	binding int

	// source, if it is set, takes the place of op. It is that of an ir.Custom which one of
	// Weft's packages runs, and which no planner changes.
	source func() (string, error)
}

const (
	productFloor   = 80
	attentionFloor = 60
)

func samples() []sample {
	return slices.Concat(products(), quantizedOps(), convolutions(), attentions(), rowOps(), elementOps(), transforms(), linalgKernels())
}

func products() []sample {
	var all []sample
	for _, d := range []dtype.DType{dtype.F32, dtype.F16} {
		for _, order := range []string{"nn", "nt", "tn"} {
			all = append(all, sample{name: fmt.Sprintf("gemm-%v-%s", d, order), op: gemm(d, order, 2048, 2048, 2048), floor: productFloor})
		}
		all = append(all,
			sample{name: fmt.Sprintf("matvec-%v-nn", d), op: gemm(d, "nn", 1, 4096, 4096)},
			sample{name: fmt.Sprintf("matvec-%v-nt", d), op: gemm(d, "nt", 1, 4096, 4096)},
		)
	}
	weights, result := dense(dtype.BF16, 2048, 2048), dense(dtype.F32, 2048)
	return append(all,
		sample{name: "gemm-bf16-nt", op: gemm(dtype.BF16, "nt", 2048, 2048, 2048)},
		sample{name: "gemm-i8-nt", op: gemm(dtype.I8, "nt", 2048, 2048, 2048)},
		sample{name: "gemm-f64-nn", op: gemm(dtype.F64, "nn", 1024, 1024, 1024)},
		sample{name: "gemm-odd", op: gemm(dtype.F32, "nn", 1023, 1023, 1023)},
		sample{name: "gemm-small", op: gemm(dtype.F32, "nn", 128, 128, 128)},
		sample{name: "gemm-deep", op: gemm(dtype.F32, "nt", 64, 64, 16384)},
		sample{name: "gemm-linear-gelu", op: withBias(gemm(dtype.F32, "nt", 512, 3072, 768), -1, ir.GELU)},
		sample{name: "matvec-three", op: ir.Op{
			Kind: ir.MatVecs{}, In: operands(result, weights, weights, weights), Out: operands(result, result, result),
		}},
	)
}

// gemm multiplies [m, k] by [k, n]. The letters of order say, as in BLAS, which
// factors are stored transposed.
func gemm(d dtype.DType, order string, m, n, k int) ir.Op {
	matrix := func(letter byte, rows, cols int) ir.Operand {
		o := dense(d, rows, cols)
		if letter == 't' {
			o.Strides[0], o.Strides[1] = 1, rows
		}
		return o
	}
	result := d
	if !d.IsFloat() {
		result = ir.Wide(d)
	}
	var b ir.Builder
	return ir.Op{
		Kind: ir.Gemm{}, In: operands(matrix(order[0], m, k), matrix(order[1], k, n)), Out: operands(dense(result, m, n)),
		Expr: b.Expr(b.Cast(b.Add(ir.Node{Func: ir.Acc, DType: ir.Wide(d)}), result)),
	}
}

// withBias gives an f32 product a bias along one axis of its output, and then
// an activation.
func withBias(op ir.Op, axis int, activation ir.Func) ir.Op {
	op.In = append(op.In, along(op.Out[0], axis))
	var b ir.Builder
	sum := b.Apply(ir.Add, b.Add(ir.Node{Func: ir.Acc, DType: dtype.F32}), b.Input(2, dtype.F32))
	op.Expr = b.Expr(b.Apply(activation, sum))
	return op
}

// convolutions returns layers of ResNet-50, and a depthwise one of MobileNet.
func convolutions() []sample {
	return []sample{
		{name: "conv-3x3", op: conv{channels: 128, outputs: 128, size: 28, taps: 3, stride: 1}.op(), floor: productFloor},
		{name: "conv-3x3-early", op: conv{channels: 64, outputs: 64, size: 56, taps: 3, stride: 1}.op()},
		{name: "conv-3x3-stride2", op: conv{channels: 256, outputs: 256, size: 28, taps: 3, stride: 2}.op()},
		{name: "conv-1x1", op: conv{channels: 512, outputs: 128, size: 28, taps: 1, stride: 1}.op(), floor: productFloor},
		{name: "conv-stem", op: conv{channels: 3, outputs: 64, size: 224, taps: 7, stride: 2}.op()},
		{name: "conv-late-silu", op: withBias(conv{channels: 512, outputs: 512, size: 7, taps: 3, stride: 1}.op(), 2, ir.SiLU)},
		{name: "conv-depthwise", op: conv{groups: 144, channels: 1, outputs: 1, size: 56, taps: 3, stride: 1}.op()},
	}
}

// A conv is a padded, square convolution of a batch of images. Its channels and
// outputs are those of one group.
type conv struct{ groups, channels, outputs, size, taps, stride int }

func (c conv) op() ir.Op {
	const batch = 32
	groups, side := max(c.groups, 1), c.size/c.stride
	return ir.Op{
		Kind: ir.Conv{Window: window(c.taps, c.stride)},
		In: operands(
			dense(dtype.F32, batch, groups, c.channels, c.size, c.size),
			dense(dtype.F32, groups, c.outputs, c.channels, c.taps, c.taps)),
		Out:  operands(dense(dtype.F32, batch, groups, c.outputs, side, side)),
		Expr: ir.Expr{{Func: ir.Acc, DType: dtype.F32}},
	}
}

func window(taps, stride int) ir.Window {
	return ir.Window{Stride: [2]int{stride, stride}, Dilation: [2]int{1, 1}, Pad: [2]int{taps / 2, taps / 2}}
}

func attentions() []sample {
	var all []sample
	for _, width := range []int{64, 128} {
		all = append(all,
			sample{name: fmt.Sprintf("attention-tiled-%d", width), op: attention(ir.Attention{}, 1024, 1024, width), floor: attentionFloor},
			sample{name: fmt.Sprintf("attention-causal-%d", width), op: attention(ir.Attention{Limit: true}, 1024, 1024, width), floor: attentionFloor},
			sample{name: fmt.Sprintf("attention-decode-%d", width), op: attention(ir.Attention{Limit: true}, 1, 4096, width)},
		)
	}
	return append(all,
		sample{name: "attention-masked-64", op: attention(ir.Attention{Mask: true}, 512, 512, 64)},
		sample{name: "attention-causal-f16", op: withCache(attention(ir.Attention{Limit: true}, 1024, 1024, 128), dtype.F16)},
		sample{name: "attention-decode-f16", op: withCache(attention(ir.Attention{Mask: true, Limit: true}, 1, 4096, 128), dtype.F16)},
	)
}

// withCache gives an attention's keys and values another dtype.
func withCache(op ir.Op, d dtype.DType) ir.Op {
	op.In[1].DType, op.In[2].DType = d, d
	return op
}

func attention(kind ir.Attention, queries, keys, width int) ir.Op {
	const heads = 16
	q, kv := dense(dtype.F32, heads, queries, width), dense(dtype.F32, heads, keys, width)
	in := operands(q, kv, kv)
	if kind.Mask {
		in = append(in, along(dense(dtype.Bool, heads, queries, keys), -1))
	}
	if kind.Limit {
		in = append(in, along(dense(dtype.I32, heads, queries), -1))
	}
	kind.Scale = 0.125
	return ir.Op{Kind: kind, In: in, Out: operands(q)}
}

// rowOps returns the kinds that work along an axis, on many short rows and on
// one long one.
func rowOps() []sample {
	rows, long, logits := dense(dtype.F32, 4096, 1024), dense(dtype.F32, 1, 1<<24), dense(dtype.F32, 1, 50_000)
	narrow, columns, weight := dense(dtype.F32, 65536, 64), rows, along(rows, -1)
	columns.Strides[0], columns.Strides[1] = 1, rows.Dims[0]
	wide := dense(dtype.F32, 512, 8192) // the longest rows that a workgroup holds in registers
	layerNorm := ir.Norm{Center: true, Weight: true, Bias: true, Eps: 1e-5}

	reduce := func(fold ir.Fold, x ir.Operand, result dtype.DType) ir.Op {
		return ir.Op{
			Kind: ir.Reduce{Fold: fold, Axes: 1}, In: operands(x), Out: operands(dense(result, x.Dims[0])),
			Expr: ir.Expr{{Func: ir.Input, DType: x.DType}},
		}
	}
	keepShape := func(kind ir.Kind, in ...ir.Operand) ir.Op { return ir.Op{Kind: kind, In: in, Out: in[:1]} }
	sort := func(x ir.Operand, first int) ir.Op {
		return ir.Op{Kind: ir.Sort{Descending: true}, In: operands(x), Out: operands(dense(dtype.I32, x.Dims[0], first))}
	}
	return []sample{
		{name: "sum-rows", op: reduce(ir.FoldSum, rows, dtype.F32)},
		{name: "sum-columns", op: reduce(ir.FoldSum, columns, dtype.F32)},
		{name: "sum-all", op: reduce(ir.FoldSum, long, dtype.F32)},
		{name: "max-rows", op: reduce(ir.FoldMax, rows, dtype.F32)},
		{name: "argmax-logits", op: reduce(ir.FoldArgMax, logits, dtype.I32)},
		{name: "argmin-rows", op: reduce(ir.FoldArgMin, rows, dtype.I32)},
		{name: "softmax-rows", op: keepShape(ir.Softmax{}, rows)},
		{name: "softmax-narrow", op: keepShape(ir.Softmax{}, narrow)},
		{name: "softmax-logits", op: keepShape(ir.Softmax{}, logits)},
		{name: "softmax-wide", op: keepShape(ir.Softmax{}, wide)},
		{name: "softmax-columns", op: keepShape(ir.Softmax{}, columns)},
		{name: "softmax-log", op: keepShape(ir.Softmax{Log: true}, rows)},
		{name: "norm-layer", op: keepShape(layerNorm, rows, weight, weight)},
		{name: "norm-wide", op: keepShape(layerNorm, wide, along(wide, -1), along(wide, -1))},
		{name: "norm-long", op: keepShape(ir.Norm{Center: true, Eps: 1e-5}, logits)},
		{name: "norm-rms", op: keepShape(ir.Norm{Weight: true, Eps: 1e-5}, rows, weight)},
		{name: "softmax-gradient", op: keepShape(ir.SoftmaxGradient{}, rows, rows)},
		{name: "softmax-log-gradient", op: keepShape(ir.SoftmaxGradient{Of: ir.Softmax{Log: true}}, rows, rows)},
		{name: "norm-gradient", op: keepShape(ir.NormGradient{Of: layerNorm}, rows, rows, weight)},
		{name: "scan-rows", op: keepShape(ir.Scan{}, rows)},
		{name: "scan-all", op: keepShape(ir.Scan{}, long)},
		{name: "sort-rows", op: sort(rows, 1024)},
		{name: "sort-narrow", op: sort(narrow, 64)},
		{name: "sort-past-binding", op: sort(long, 1<<24), binding: 32 << 20},
		{name: "sort-top", op: sort(logits, 40)},
	}
}

// elementOps returns the kinds that give each thread its own elements.
func elementOps() []sample {
	x, positions := dense(dtype.F32, 4096, 1024), dense(dtype.I32, 4096, 1024)
	flipped := x
	flipped.Strides[0], flipped.Strides[1] = 1, x.Dims[0]

	apply := func(f ir.Func, in ...ir.Operand) ir.Op {
		var b ir.Builder
		var args []uint8
		for i, o := range in {
			args = append(args, b.Input(i, o.DType))
		}
		return ir.Op{Kind: ir.Map{}, In: in, Out: operands(x), Expr: b.Expr(b.Apply(f, args...))}
	}
	cast := func(from ir.Operand, to dtype.DType) ir.Op {
		var b ir.Builder
		return ir.Op{
			Kind: ir.Map{}, In: operands(from), Out: operands(dense(to, from.Shape()...)),
			Expr: b.Expr(b.Cast(b.Input(0, from.DType), to)),
		}
	}
	pool := func(fold ir.Fold) ir.Op {
		return ir.Op{
			Kind: ir.Pool{Window: window(3, 2), Size: [2]int{3, 3}, Fold: fold},
			In:   operands(dense(dtype.F32, 8, 64, 112, 112)), Out: operands(dense(dtype.F32, 8, 64, 56, 56)),
		}
	}
	index := func(kind ir.Kind) ir.Op { return ir.Op{Kind: kind, In: operands(x, positions), Out: operands(x)} }
	return []sample{
		{name: "map-add", op: apply(ir.Add, x, along(x, -1))},
		{name: "map-gelu", op: apply(ir.GELU, x)},
		{name: "map-sin", op: apply(ir.Sin, x)},
		{name: "map-pow", op: apply(ir.Pow, x, x)},
		{name: "map-to-f16", op: cast(x, dtype.F16)},
		{name: "map-transpose", op: cast(flipped, dtype.F32)},
		{name: "pool-max", op: pool(ir.FoldMax)},
		{name: "pool-sum", op: pool(ir.FoldSum)},
		{name: "gather", op: index(ir.Gather{})},
		{name: "scatter-set", op: index(ir.Scatter{})},
		{name: "scatter-add", op: index(ir.Scatter{Add: true})},
	}
}

func operands(o ...ir.Operand) []ir.Operand { return o }

func dense(d dtype.DType, shape ...int) ir.Operand {
	return ir.Operand{Layout: layout.Dense(shape...), DType: d}
}

// along returns a vector that lies along one axis of o, broadcast to o's shape.
func along(o ir.Operand, axis int) ir.Operand {
	clear(o.Strides[:])
	o.Strides[(axis+o.Rank)%o.Rank] = 1
	return o
}

func transforms() []sample {
	transform := func(name string, d dtype.DType, kind ir.Fourier, outer, n, inner int) sample {
		in, out := dense(d, outer, n, inner, 2), dense(d, outer, n, inner, 2)
		if kind.Real {
			in, out = dense(d, outer, n, inner, 1), dense(d, outer, n/2+1, inner, 2)
		}
		if kind.Scale = 1; kind.Inverse {
			in, out = out, in
		}
		return sample{name: name, op: ir.Op{Kind: kind, In: operands(in), Out: operands(out)}}
	}
	return []sample{
		transform("fft-long", dtype.F32, ir.Fourier{}, 1, 1<<20, 1),
		transform("fft-rows", dtype.F32, ir.Fourier{}, 1024, 4096, 1),
		transform("fft-primes", dtype.F32, ir.Fourier{}, 1024, 7*11*13, 1),
		transform("fft-real", dtype.F32, ir.Fourier{Real: true}, 4096, 400, 1),
		transform("fft-f64-inverse", dtype.F64, ir.Fourier{Real: true, Inverse: true}, 1, 96, 1024),
	}
}
