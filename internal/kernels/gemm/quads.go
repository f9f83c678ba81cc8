package gemm

import (
	"encoding/binary"
	"runtime"

	"golang.org/x/sys/cpu"

	"github.com/weftgpu/weft/internal/kernels/simd"
)

// An I8 matrix that is packed ahead may take four steps of K at once. Each element
// then holds four neighbours along K as they are, and panelsOfQuads multiplies and
// adds them all.
const quad = 4

var (
	hasQuads = simd.InstructionSet() == "avx2" || simd.Wide() || simd.InstructionSet() == "neon" && cpu.ARM64.HasASIMDDP

	// AVX2 adds each two products in 16 bits, and saturates.
	quadsSaturate = simd.InstructionSet() == "avx2"

	// The instructions of amd64 take the bytes of A as unsigned. So quadBias is added to
	// each, and the sums start from minus what that adds: quadBias times a column's sum.
	quadBias = map[string]int32{"amd64": 128}[runtime.GOARCH]
)

// cannotSaturate reports whether no A makes any two products of b overflow 16 bits. That
// holds for weights of 7 bits, which quantisers offer for this very reason.
func cannotSaturate(b Matrix[int8], rows, cols int) bool {
	const limit = 128 // times 255, it is the last to fit
	for i := 0; i+1 < rows; i += 2 {
		at := b.From(i, 0).Offset
		for range cols {
			// If the signs differ, either product alone is the worst, and always fits.
			if sum := int(b.Data[at]) + int(b.Data[at+b.RowStride]); sum < -limit || sum > limit {
				return false
			}
			at += b.ColStride
		}
	}
	return true
}

// fillQuads packs into dst some rows of A, over the quads ks. What pads the last quad
// of a row is arbitrary, since it meets zeros in B.
func (t *task[T]) fillQuads(dst, a Matrix[T], rows, ks span) {
	a, length := a.From(rows.start, quad*ks.start), min(quad*ks.size, t.K-quad*ks.start)
	bias := byte(quadBias) // adding it flips a byte's top bit
	for i := range rows.size {
		to, from := view[byte](dst.row(i, ks.size))[:length], a.From(i, 0).Offset
		done := 0
		if a.ColStride == 1 {
			done = flipWords(to, t.A.bytes[from:][:length], bias)
		}
		for j := done; j < length; j++ {
			to[j] = t.A.bytes[from+j*a.ColStride] ^ bias
		}
	}
}

// flipWords sets dst to src with some bits of each byte flipped, but for a tail. It
// returns how many bytes it has done.
func flipWords(dst, src []byte, bits byte) (done int) {
	const step = 32
	mask, order := uint64(bits)*0x0101010101010101, binary.LittleEndian
	for ; done+step <= len(src); done += step {
		to, from := (*[step]byte)(dst[done:]), (*[step]byte)(src[done:])
		order.PutUint64(to[0:], order.Uint64(from[0:])^mask)
		order.PutUint64(to[8:], order.Uint64(from[8:])^mask)
		order.PutUint64(to[16:], order.Uint64(from[16:])^mask)
		order.PutUint64(to[24:], order.Uint64(from[24:])^mask)
	}
	return done
}

// startSums sets part of t.out to what undoes quadBias.
func (t *task[T]) startSums(rows, cols span) {
	for i := range rows.size {
		copy(t.outRow(rows.start+i, cols), t.B.starts[t.cols.start+cols.start:])
	}
}
