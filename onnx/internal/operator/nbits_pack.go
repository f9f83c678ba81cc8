package operator

// This file rewrites the weights of a MatMulNBits in a block format of package ops, with every code as it
// is. Those formats have blocks of 32, f16 scales and a fixed zero point, so:
//
//   - A longer block repeats its scale, and one of 16 is padded.
//   - A power of two is taken out of each row's scales, which brings any f32 ones into f16's range.
//   - Zero points go into the codes, if a format has room for that. Otherwise they make a small second product.

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// runLen is the length of a block in Q4_0, Q5_0 and Q8_0.
const runLen = 32

// span returns how many of a block's columns may be in use, in whole runs if the block has any.
func (w *nBits) span() int { return min(w.blockLen, intmath.RoundUp(w.depth, runLen)) }

// paddedSpan returns how many columns a block has once it is packed.
func (w *nBits) paddedSpan() int { return max(w.span(), runLen) }

// pack is the operator's [Packer].
func (w *nBits) pack(c *call, p *Packed) function {
	switch {
	case w.isOmitted(c):
		return nil
	case c.has(nBitsGroups) && !w.hasPlainGroups(c):
		c.give(Value{Tensor: valid(w.dequantize(c))})
		return func(c *call) *Tensor { return w.floatProduct(c, c.in(nBitsCodes)) }
	}
	codes := w.codes(c) // which checks the sizes before any memory is given to them
	r := &nBitsReader{nBits: w, ctx: Context(c.Scope), codes: codes, scales: readFloats(c, w.scales(c)), zeroPoints: readFloats(c, w.zeroPoints(c))}
	factors := r.normalizeScales()
	c.outputs[0] = Value{Tensor: c.upload(arrayOf(factors, w.rows))}
	if offsets := r.chooseFormat(factors); offsets != nil {
		c.outputs[1] = Value{Tensor: c.upload(arrayOf(offsets, w.rows, w.blocks()))}
	}
	var err error
	p.matrix, err = ops.ReadQuantized(r.ctx, c.Device(), r, r.format, w.rows, w.blocks()*w.paddedSpan())
	check(err)
	return func(c *call) *Tensor { return w.packedProduct(c, p.matrix, c.in(nBitsCodes), c.optional(nBitsScales)) }
}

// hasPlainGroups reports whether g_idx puts each column in the block that it lies in.
func (w *nBits) hasPlainGroups(c *call) bool {
	groups := c.ints(nBitsGroups)
	for column, block := range groups[:min(len(groups), w.depth)] {
		if block < 0 || block >= w.blocks() {
			refuse(tensor.ErrIndex, "g_idx has the value %d, and there are %d blocks", block, w.blocks())
		}
		groups[column] -= column / w.blockLen
	}
	return len(groups) >= w.depth && !slices.ContainsFunc(groups[:w.depth], func(moved int) bool { return moved != 0 })
}

func readFloats(c *call, t *Tensor) []float32 {
	floats, err := tensor.Read[float32](Context(c.Scope), t)
	check(err)
	return floats
}

// packedProduct multiplies by a packed matrix, given the factor of each row, and nil or the offset of each block.
func (w *nBits) packedProduct(c *call, matrix *ops.Quantized, factors, offsets *Tensor) *Tensor {
	x := w.activations(c)
	shape, rows := x.Shape(), x.Len()/w.depth
	shape[len(shape)-1] = w.rows
	padTo := func(x *Tensor, length int) *Tensor {
		if x.Dim(-1) == length {
			return x
		}
		return c.Pad(x, 0, [2]int{0, length - x.Dim(-1)})
	}
	blocks := padTo(c.Reshape(padTo(x, w.blocks()*w.span()), rows, w.blocks(), w.span()), w.paddedSpan())
	opts := ops.GemmOptions{ScaleB: factors, Bias: w.bias(c)}
	if offsets != nil {
		opts.Beta, opts.C = 1, c.Linear(c.Sum(blocks, 2), offsets, nil)
	}
	columns := matrix.Shape()[1]
	if w.allowsInt8 || c.Device().Info().API != "cpu" {
		return c.Reshape(c.QuantizedLinear(c.Reshape(blocks, rows, columns), matrix, opts), shape...)
	}
	// The CPU rounds activations to 8 bits, which this node does not allow. So it is given them in two parts:
	// what that rounding leaves as it is, and the rest. One pass over the weights serves both.
	runs := c.Reshape(blocks, rows, columns/runLen, runLen)
	coarse := roundRuns(c, c.Detach(runs))
	parts := c.QuantizedLinear(c.Stack(0, coarse, c.Sub(runs, coarse)).View(2, rows, columns), matrix, ops.GemmOptions{ScaleB: factors})
	y := c.Add(parts.Select(0, 0), parts.Select(0, 1))
	for _, addend := range []*Tensor{opts.C, opts.Bias} {
		if addend != nil {
			y = c.Add(y, addend)
		}
	}
	return c.Reshape(y, shape...)
}

// roundRuns rounds each run on the last axis to multiples of 1/127 of its largest magnitude.
func roundRuns(c *call, runs *Tensor) *Tensor {
	const leastStep = 0x1p-126
	step := c.Maximum(c.Div(c.Max(c.Abs(runs), -1, ops.KeepDims), c.Scalar(127)), c.Scalar(leastStep))
	return c.Mul(c.Round(c.Div(runs, step)), step)
}

// An nBitsReader yields the weights as blocks of a format. It brings their codes to the host a few rows at a time.
type nBitsReader struct {
	*nBits
	ctx                context.Context
	codes              *Tensor
	scales, zeroPoints []float32
	format             ops.BlockFormat

	next            int // the first row that has not been converted
	packed, results []byte
	unread          []byte // the end of the results
}

// normalizeScales divides each row's scales by a power of two, which it returns, and rounds them to f16.
func (r *nBitsReader) normalizeScales() (factors []float32) {
	// The greatest scale comes just under 2 to this power. That leaves 24 binades below it with all 11 bits.
	const topExponent = 11
	for row := range slices.Chunk(r.scales, r.blocks()) {
		peak := 0.0
		for _, scale := range row {
			if magnitude := math.Abs(float64(scale)); magnitude <= math.MaxFloat32 {
				peak = max(peak, magnitude)
			}
		}
		_, exponent := math.Frexp(peak)
		factor := math.Ldexp(1, max(exponent-topExponent, -126)) // a GPU may flush one that is subnormal
		for i, scale := range row {
			row[i] = dtype.NewFloat16(float64(scale) / factor).Float32()
		}
		factors = append(factors, float32(factor))
	}
	return factors
}

// chooseFormat picks the smallest format that holds each code less its zero point. If there is none, it makes all
// the zero points the default, and returns what is then to be added to each weight of each block.
func (r *nBitsReader) chooseFormat(factors []float32) (offsets []float32) {
	formats := map[int]ops.BlockFormat{2: ops.Q4_0, 4: ops.Q4_0, 8: ops.Q8_0}
	middle := float32(r.middle())
	if r.format = formats[r.bits]; !slices.ContainsFunc(r.zeroPoints, func(z float32) bool { return z != middle }) {
		return nil
	}
	isNoCode := func(z float32) bool { return !(z >= 0 && z < 2*middle && z == float32(int(z))) }
	if r.bits < 8 && !slices.ContainsFunc(r.zeroPoints, isNoCode) {
		if r.bits == 4 {
			r.format = ops.Q5_0 // and not Q4_1, whose offset would be rounded, and would leave no weight exactly 0
		}
		return nil
	}
	offsets = make([]float32, len(r.scales))
	for i, scale := range r.scales {
		offsets[i], r.zeroPoints[i] = (middle-r.zeroPoints[i])*scale*factors[i/r.blocks()], middle
	}
	return offsets
}

func (r *nBitsReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		if err := r.convertRows(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *nBitsReader) convertRows() error {
	const bytesAtOnce = 1 << 18
	rowBytes := r.codes.Dim(1)
	count := min(intmath.CeilDiv(bytesAtOnce, rowBytes), r.rows-r.next)
	if count == 0 {
		return io.EOF
	}
	r.packed = slices.Grow(r.packed[:0], count*rowBytes)[:count*rowBytes]
	if err := tensor.ReadInto(r.ctx, r.codes.Narrow(0, r.next, count), r.packed); err != nil {
		return err
	}
	r.results = r.results[:0]
	block := r.next * r.blocks()
	for packed := range slices.Chunk(r.packed, r.bytesFor(r.blockLen)) {
		scale, zeroPoint := dtype.NewFloat16(float64(r.scales[block])), byte(r.zeroPoints[block])
		for run := range slices.Chunk(packed[:r.bytesFor(r.span())], r.bytesFor(runLen)) {
			r.results = appendRun(append(r.results, byte(scale), byte(scale>>8)), r.format, r.center(run, zeroPoint))
		}
		block++
	}
	r.next, r.unread = r.next+count, r.results
	return nil
}

// center returns some packed codes less a zero point, in two's complement, with zeros after them.
func (w *nBits) center(packed []byte, zeroPoint byte) (codes [runLen]byte) {
	mask, i := byte(int(1)<<w.bits-1), 0
	for _, b := range packed {
		for shift := 0; shift < 8; shift, i = shift+w.bits, i+1 {
			codes[i] = b>>shift&mask - zeroPoint
		}
	}
	return codes
}

// appendRun appends what follows the scale in a block of Q8_0, Q5_0 or Q4_0.
func appendRun(dst []byte, format ops.BlockFormat, codes [runLen]byte) []byte {
	if format == ops.Q8_0 {
		return append(dst, codes[:]...)
	}
	zeroPoint := byte(8)
	if format == ops.Q5_0 {
		zeroPoint = 16
		var fifthBits uint32
		for i, code := range codes {
			fifthBits |= uint32((code+zeroPoint)>>4) << i
		}
		dst = append(dst, byte(fifthBits), byte(fifthBits>>8), byte(fifthBits>>16), byte(fifthBits>>24))
	}
	for i, code := range codes[:runLen/2] {
		dst = append(dst, (code+zeroPoint)&15|(codes[i+runLen/2]+zeroPoint)<<4)
	}
	return dst
}
