package cases

import (
	"hash/crc32"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// This file is Weft's side of stored/quantized.py. Both make up the same inputs, so that
// only checksums of the large results are stored.

func madeUpBytes(n int) []byte {
	made := make([]byte, n)
	for i := range made {
		spread := uint32(i) * 2654435761
		made[i] = byte(spread * (spread >> 7) >> 24)
	}
	return made
}

// storedWeights returns a Q4_0 matrix [5, 32] whose scales are about ¼.
func storedWeights(c *check) *ops.Quantized {
	const rows = 5
	blocks := madeUpBytes(rows * ops.Q4_0.BlockBytes())
	for row := range rows {
		blocks[row*ops.Q4_0.BlockBytes()+1] = 0x34
	}
	return c.quantized(ops.Q4_0, blocks, rows, 32).dev
}

func storedQuantizedCalls() map[string]storedCall {
	calls := map[string]storedCall{
		"QuantizedLinear": func(c *check, in tensors) tensors {
			w := storedWeights(c)
			defer w.Release()
			if in[0].DType() == dtype.F64 { // for central differences, which rounding would spoil
				return tensors{c.s.Linear(in[0], c.s.Cast(c.s.Dequantize(w), dtype.F64), in[1])}
			}
			return tensors{c.s.QuantizedLinear(in[0], w, ops.GemmOptions{Bias: in[1]})}
		},
		"QuantizedRows": func(c *check, in tensors) tensors {
			w := storedWeights(c)
			defer w.Release()
			return tensors{c.s.QuantizedRows(w, in[0])}
		},
	}
	for _, f := range blockFormats {
		calls["Dequantize/"+f.String()+" checksum"] = func(c *check, _ tensors) tensors { return tensors{dequantizedChecksum(c, f)} }
	}
	for _, f := range []ops.BlockFormat{ops.Q8_0, ops.Q4_0} {
		calls["Dequantize/checksum of quantising to "+f.String()] = func(c *check, _ tensors) tensors { return tensors{quantizedChecksum(c, f)} }
	}
	return calls
}

const checksumRows, checksumColumns = 63, 768

// dequantizedChecksum masks some rows' bytes, which makes their scales subnormal or zero.
func dequantizedChecksum(c *check, f ops.BlockFormat) *tensor.Tensor {
	rowBytes := checksumColumns / f.BlockLen() * f.BlockBytes()
	blocks := madeUpBytes(checksumRows * rowBytes)
	for i := range blocks {
		blocks[i] &= [...]byte{0xff, 0x83, 0x80}[i/rowBytes%3]
	}
	w := c.quantized(f, blocks, checksumRows, checksumColumns).dev
	defer w.Release()
	return ops.FromSlice(c.s, []uint32{checksum(c.read(c.s.Dequantize(w)))})
}

// quantizedChecksum has rows of zeros, rows with ties, and rows whose scales are subnormal.
func quantizedChecksum(c *check, f ops.BlockFormat) *tensor.Tensor {
	middles, factors := [...]float32{128, 100, 77, 0}, [...]float32{1, 0.37, 1e-6, 0}
	values := make([]float32, checksumRows*checksumColumns)
	for i, b := range madeUpBytes(len(values)) {
		values[i] = (float32(b) - middles[i/checksumColumns%4]) * factors[i/checksumColumns%4]
	}
	w, err := ops.Quantize(c.ctx, ops.FromSlice(c.s, values).View(checksumRows, checksumColumns), f)
	defer w.Release()
	sum := crc32.NewIEEE()
	c.ok(err)
	c.ok(w.Write(c.ctx, sum))
	return ops.FromSlice(c.s, []uint32{sum.Sum32()})
}
