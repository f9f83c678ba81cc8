package cpu

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
)

// A scatterFunc writes n elements of the first row of src into that of dst,
// each displaced by its index times stride. There are n indices or one for all.
type scatterFunc func(dst, src grid, at []int32, n, stride int)

func (k *kernel) planScatter() {
	if k.op.Kind.(ir.Scatter).Add {
		numbersOf(k.operands[scatterTable].DType).planScatterAdd(k)
		return
	}
	k.planSlabs(func(dst, src grid, at []int32, n, stride int) {
		switch {
		case len(at) > 1:
			moveIndexed(&dst, &src, at, stride, 0)
		case at[0] >= 0:
			dst.position += int(at[0]) * stride
			copyGrid(&dst, &src, 1, n)
		}
	})
}

func (numbers[T]) planScatterAdd(k *kernel) {
	sum := folderOf[T](ir.FoldSum)
	k.planSlabs(func(dst, src grid, at []int32, n, stride int) {
		if len(at) == 1 && at[0] >= 0 && dst.colStride == 1 && src.colStride == 1 {
			dst.position += int(at[0]) * stride
			sum.into(elements[T](dst.at(0, 0), n), src.at(0, 0))
			return
		}
		dst.rowStride = stride
		for col := range n {
			if index := at[min(col, len(at)-1)]; index >= 0 {
				*(*T)(dst.at(int(index), col)) += *(*T)(src.at(0, col))
			}
		}
	})
}

// planSlabs gives each thread its own slab of the leading axes, so that no two
// write one element, and sums are made in the order of the indices.
func (k *kernel) planSlabs(scatter scatterFunc) {
	operands, table := k.indexed(scatterTable)
	slabs := cutSlabs(operands, min(k.threads, operands[0].Len()*plainCost/taskCost))
	scratch := reserve[int32](k, indexBlock)
	k.addPhase(len(slabs), taskCost, func(w *worker, from, to int) {
		for _, tiles := range slabs[from:to] {
			for i := 0; i < tiles.count && w.err() == nil; i++ {
				t := tiles.locate(w, i)
				table.eachRow(t, scratch.in(w), func(row int, at []int32) {
					scatter(t.grids[scatterTable].from(row, 0), t.grids[scatterSource].from(row, 0), at, t.cols, table.stride)
				})
			}
		}
	})
}

// cutSlabs returns tilings of up to count parts of the longest leading axis.
func cutSlabs(operands []operand, count int) []*tiling {
	shape := operands[scatterSource].Shape()
	cut := 0
	if len(shape) == 1 {
		count = 1
	} else {
		cut = slices.Index(shape, slices.Max(shape[:len(shape)-1]))
	}
	slabs := make([]*tiling, max(min(count, shape[cut]), 1))
	for s := range slabs {
		from, to := s*shape[cut]/len(slabs), (s+1)*shape[cut]/len(slabs)
		parts := slices.Clone(operands)
		for i := range parts {
			parts[i].Layout = parts[i].Window(cut, from, to-from)
		}
		slabs[s] = tileIndices(parts, inMemoryOrder(axesOf(parts, 0, len(shape)), scatterSource))
	}
	return slabs
}
