package cpu

import (
	"unsafe"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// minResampledRow is the length from which whole rows are scaled and added as vectors.
const minResampledRow = 16

// A sparseMatrix holds the weights of an ir.Resample, as compressed sparse rows.
type sparseMatrix[T simd.Float] struct {
	starts, columns []int32
	weights         []T
}

func (floats[T]) planResample(k *kernel) {
	x, out := k.planDense(k.operands[0], k.operands[0].DType), k.operands[4]
	outer, n, m, inner := x.Dim(0), x.Dim(1), out.Dim(1), x.Dim(2)
	taps := intmath.CeilDiv(k.operands[2].Len(), m)
	bind := func(w *worker) (dst, src []T, matrix sparseMatrix[T]) {
		return denseElements[T](w, &out), denseElements[T](w, &x), sparseMatrix[T]{
			denseElements[int32](w, &k.operands[1]), denseElements[int32](w, &k.operands[2]), denseElements[T](w, &k.operands[3]),
		}
	}
	if inner >= minResampledRow {
		k.addPhase(outer*m, taps*(inner+minDirectRow), func(w *worker, from, to int) {
			dst, src, matrix := bind(w)
			for row := from; row < to; row++ {
				matrix.addRows(dst[row*inner:][:inner], src[row/m*n*inner:], row%m)
			}
		})
		return
	}
	lines := outer * inner
	k.addPhase(intmath.CeilDiv(lines, 4), 4*m*taps*plainCost, func(w *worker, from, to int) {
		dst, src, matrix := bind(w)
		for group := from; group < to; group++ {
			var dsts, srcs [4]unsafe.Pointer
			for i := range dsts {
				line := min(4*group+i, lines-1) // the last group may do a line again
				a, b := line/inner, line%inner
				dsts[i], srcs[i] = unsafe.Pointer(&dst[a*m*inner+b]), unsafe.Pointer(&src[a*n*inner+b])
			}
			matrix.multiplyLines(&dsts, &srcs, inner*sizeOf[T]())
		}
	})
}

func denseElements[T any](w *worker, o *operand) []T {
	return elements[T](unsafe.Add(w.bases[o.buffer], o.Offset*sizeOf[T]()), o.Len())
}

// addRows sets dst to the rows of src, each as long as dst, summed with one row of weights.
func (s *sparseMatrix[T]) addRows(dst, src []T, row int) {
	first, end := s.starts[row], s.starts[row+1]
	if first == end {
		clear(dst)
		return
	}
	simd.MulScalar(dst, src[int(s.columns[first])*len(dst):], s.weights[first])
	for i := first + 1; i < end; i++ {
		simd.AddScaled(dst, dst, src[int(s.columns[i])*len(dst):], s.weights[i])
	}
}

// multiplyLines multiplies four vectors, whose elements are step bytes apart. Together they
// share the loads of the matrix, and their sums do not wait for each other.
func (s *sparseMatrix[T]) multiplyLines(dsts, srcs *[4]unsafe.Pointer, step int) {
	x0, x1, x2, x3 := srcs[0], srcs[1], srcs[2], srcs[3]
	columns, i := s.columns, 0
	weights := s.weights[:len(columns)]
	for row, end := range s.starts[1:] {
		var y0, y1, y2, y3 T
		for ; i < int(end); i++ {
			at, weight := int(columns[i])*step, weights[i]
			y0 += weight * *(*T)(unsafe.Add(x0, at))
			y1 += weight * *(*T)(unsafe.Add(x1, at))
			y2 += weight * *(*T)(unsafe.Add(x2, at))
			y3 += weight * *(*T)(unsafe.Add(x3, at))
		}
		*(*T)(unsafe.Add(dsts[0], row*step)), *(*T)(unsafe.Add(dsts[1], row*step)) = y0, y1
		*(*T)(unsafe.Add(dsts[2], row*step)), *(*T)(unsafe.Add(dsts[3], row*step)) = y2, y3
	}
}
