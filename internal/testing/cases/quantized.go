package cases

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

var blockFormats = []ops.BlockFormat{ops.Q4_0, ops.Q8_0, ops.Q4_1, ops.Q5_0, ops.Q5_1, ops.Q4_K, ops.Q5_K, ops.Q6_K}

// A quantized is the same matrix on the device and for the reference.
type quantized struct {
	dev *ops.Quantized
	ref *reference.Array
}

// quantized puts blocks on the device. The caller releases them.
func (c *check) quantized(f ops.BlockFormat, blocks []byte, rows, columns int) quantized {
	q, err := ops.ReadQuantized(c.ctx, c.s.Device(), bytes.NewReader(blocks), f, rows, columns)
	c.ok(err)
	return quantized{q, reference.BlockFormats[f.String()].Dequantize(blocks, rows, columns)}
}

// randomBlocks is a matrix of random bytes, but for its F16s, whose bits come from scale.
func (c *check) randomBlocks(f ops.BlockFormat, rows, columns int, scale func() int) quantized {
	format := reference.BlockFormats[f.String()]
	blocks := make([]byte, rows*columns/format.Len*format.Bytes)
	for i := range blocks {
		blocks[i] = byte(c.rng.Uint32())
	}
	for block := range slices.Chunk(blocks, format.Bytes) {
		for _, at := range format.Scales {
			binary.LittleEndian.PutUint16(block[at:], uint16(scale()|c.rng.IntN(2)<<15))
		}
	}
	return c.quantized(f, blocks, rows, columns)
}

// smallScale returns the bits of an F16 in the two binades on either side of the least
// normal one, where the scales of real K blocks lie.
func (c *check) smallScale() int { return 0x200 + c.rng.IntN(0x600) }

func (c *check) edgyScale() int {
	scales := []int{0, 0, 1, 0x3ff, 0x400, 0x3c00, 0x3c00, 0x7bff, 0x7c00, 0x7e00, c.smallScale(), c.rng.IntN(0x7c00)}
	return scales[c.rng.IntN(len(scales))]
}

func dequantizeCases(t *table) {
	for _, f := range blockFormats {
		t.add(name("Dequantize", f), func(c *check) {
			for _, shape := range [][2]int{{67, 3 * f.BlockLen()}, {1, f.BlockLen()}, {6, 2304}} {
				w := c.randomBlocks(f, shape[0], shape[1], c.edgyScale)
				c.want(w.ref).from(c.s.Dequantize(w.dev))
				w.dev.Release()
			}
		})
	}
	t.add("Dequantize/headers and the order of nibbles", func(c *check) {
		w := c.quantized(ops.Q4_1, append([]byte{0x00, 0x38, 0x00, 0xbc}, bytes.Repeat([]byte{0x2f}, 16)...), 1, 32)
		defer w.dev.Release()
		c.equals(c.s.Dequantize(w.dev), dtype.F32, []int{1, 32}, append(slices.Repeat([]float64{6.5}, 16), make([]float64, 16)...)...)
	})
	// The look-up shares its decoding with Dequantize, so two formats stand for all.
	for _, f := range []ops.BlockFormat{ops.Q5_0, ops.Q6_K} {
		t.add(name("QuantizedRows", f), func(c *check) {
			const rows = 203
			w := c.randomBlocks(f, rows, 768, c.edgyScale)
			defer w.dev.Release()
			for _, index := range []operand{
				c.input(strided, c.between(dtype.I32, -rows, rows, 3, 7)),
				c.input(dense, reference.Vector(dtype.I32, rows-1, 0, -1, rows-1)),
				c.input(offset, reference.New(dtype.U8, nil, 201)),
			} {
				c.want(reference.IndexSelect(w.ref, 0, index.ref)).from(c.s.QuantizedRows(w.dev, index.dev))
			}
			c.refuses(c.s.QuantizedRows(w.dev, ops.FromSlice(c.s, []int32{0, rows})), tensor.ErrIndex)
		})
	}
	t.add("QuantizedRows/no rows", func(c *check) {
		w := c.quantized(ops.Q5_0, nil, 0, 32)
		defer w.dev.Release()
		c.refuses(c.s.QuantizedRows(w.dev, ops.FromSlice(c.s, []int32{0})), tensor.ErrIndex)
	})
}

// A quantizedLinear describes one product. Its zero fields take the values in prepare.
type quantizedLinear struct {
	format  ops.BlockFormat
	leading []int // the axes of x before its last
	n, k    int
	x, d    dtype.DType
	layout  layout

	epilogue bool
}

func quantizedLinearCases(t *table) {
	for _, f := range blockFormats {
		t.add(name("QuantizedLinear", f, "one row"), quantizedLinear{format: f, k: 1024 + f.BlockLen()}.call)
		t.add(name("QuantizedLinear", f, "many rows"), quantizedLinear{format: f, leading: []int{35}, k: 3 * f.BlockLen()}.call)
	}
	for _, each := range []struct {
		name string
		quantizedLinear
	}{
		{"a few rows with an epilogue", quantizedLinear{leading: []int{3}, n: 68, epilogue: true}},
		{"a batch with an epilogue", quantizedLinear{leading: []int{2, 19}, n: 68, d: dtype.F16, epilogue: true}},
		{"strided", quantizedLinear{leading: []int{19}, layout: strided}},
		{"transposed", quantizedLinear{leading: []int{20}, layout: transposed}},
		{"reversed", quantizedLinear{layout: reversed}},
		{"f16", quantizedLinear{x: dtype.F16}},
		{"bf16", quantizedLinear{x: dtype.BF16, layout: offset}},
		{"one output", quantizedLinear{leading: []int{9}, n: 1}},
		{"long rows", quantizedLinear{leading: []int{2}, n: 9, k: 6176}},
		{"no rows", quantizedLinear{leading: []int{0}}},
	} {
		t.add(name("QuantizedLinear", each.name), each.call)
	}
	t.add("QuantizedLinear/any activations", func(c *check) {
		w, x := c.randomBlocks(ops.Q4_0, 67, 96, c.smallScale), c.input(dense, c.varied(dtype.F32, nil, 35, 96))
		defer w.dev.Release()
		want := reference.MatMul(x.ref, w.ref.T())
		if c.dev.Info().API == "cpu" {
			want = reference.RoundedLinear(x.ref, w.ref)
		}
		c.want(want).from(c.s.QuantizedLinear(x.dev, w.dev, ops.GemmOptions{}))
	})
	t.add("QuantizedLinear/NaN stays in its row", func(c *check) {
		w, values := c.randomBlocks(ops.Q4_0, 67, 96, c.smallScale), c.eightBit(dtype.F32, 35, 96)
		defer w.dev.Release()
		values.Data[95], values.Data[34*96] = nan, nan
		x := c.input(dense, values)
		c.want(reference.MatMul(x.ref, w.ref.T())).from(c.s.QuantizedLinear(x.dev, w.dev, ops.GemmOptions{}))
	})
	t.add("QuantizedLinear/every algorithm/a few rows", quantizedLinear{format: ops.Q5_K, leading: []int{2}, k: 1280}.everyAlgorithm)
	t.add("QuantizedLinear/every algorithm/many rows", quantizedLinear{leading: []int{67}, n: 133}.everyAlgorithm)
}

// eightBit returns activations that the CPU's rounding leaves as they are, and that a
// bf16 holds. As with [check.ordinary], none is near zero.
func (c *check) eightBit(dt dtype.DType, shape ...int) *reference.Array {
	a := fill(dt, shape, func() float64 { return c.sign() * float64(64+c.rng.IntN(64)) })
	for run := range slices.Chunk(a.Data, 32) {
		run[c.rng.IntN(len(run))] = c.sign() * 127
		exponent := c.rng.IntN(2) - 7
		for i, v := range run {
			run[i] = math.Ldexp(v, exponent)
		}
	}
	return a
}

// prepare returns the operands of the product, and what it should give.
func (q quantizedLinear) prepare(c *check) (*tensor.Tensor, *ops.Quantized, ops.GemmOptions, *reference.Array) {
	n, k, d := cmp.Or(q.n, 67), cmp.Or(q.k, 96), cmp.Or(q.d, dtype.F32)
	w := c.randomBlocks(cmp.Or(q.format, ops.Q4_0), n, k, c.smallScale)
	x := c.input(cmp.Or(q.layout, dense), c.eightBit(cmp.Or(q.x, dtype.F32), append(slices.Clone(q.leading), k)...))
	want, opts := reference.MatMul(x.ref, w.ref.T()).As(d), ops.GemmOptions{DType: q.d}
	if q.epilogue {
		const alpha = 256 // which brings the sums to the size of the other terms
		addend, bias := c.random(dense, d, want.Shape...), c.random(dense, d, n)
		want = reference.Epilogue{Alpha: alpha, Beta: -1.5, C: addend.ref, Bias: bias.ref, Activation: reference.SiLU}.Of(want)
		opts.Alpha, opts.Beta, opts.C, opts.Bias, opts.Activation = new(float64(alpha)), -1.5, addend.dev, bias.dev, ops.SiLU
	}
	return x.dev, w.dev, opts, want
}

func (q quantizedLinear) call(c *check) {
	x, w, opts, want := q.prepare(c)
	defer w.Release()
	c.want(want).from(c.s.QuantizedLinear(x, w, opts))
}

// everyAlgorithm learns the names from the tuner, since the op has no plan. The CPU has none.
func (q quantizedLinear) everyAlgorithm(c *check) {
	x, w, opts, want := q.prepare(c)
	defer w.Release()
	tunings, err := ops.Tune(c.s, ops.PlanOptions{Repeats: 1}, func(s *ops.Scope) { c.want(want).from(s.QuantizedLinear(x, w, opts)) })
	c.ok(err)
	c.require(len(tunings) == 1 || c.dev.Info().API == "cpu", "the tuner saw %d problems", len(tunings))
	for _, tuning := range tunings {
		for _, timing := range tuning.Timings {
			c.detail, opts.Algorithm = "algorithm "+timing.Name, timing.Name
			c.ok(timing.Err)
			c.want(want).from(c.s.QuantizedLinear(x, w, opts))
		}
	}
}
