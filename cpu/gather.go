package cpu

import (
	"slices"
	"unsafe"
)

// Gather and Scatter walk the shape of their indices. They see the indexed
// operand with its last axis broadcast, and add each index's step themselves.
const (
	gatherTable, scatterSource = 0, 0
	indexGrid                  = 1
	gatherResult, scatterTable = 2, 2

	// indexBlock is the most indices in a tile.
	indexBlock = 2048
)

// indexed returns the op's operands, with the indexed one as just described,
// and the stride of its indexed axis.
func (k *kernel) indexed(table int) (operands []operand, stride int) {
	operands = slices.Clone(k.operands)
	last := operands[table].Rank - 1
	stride = operands[table].Strides[last]
	operands[table].Dims[last], operands[table].Strides[last] = operands[indexGrid].Dims[last], 0
	return operands, stride
}

// eachIndexRow calls f with the indices of each row of a tile. If one index
// holds for a whole row, as in a look-up of embeddings, f gets only that.
func eachIndexRow(t *tile, scratch []int32, f func(row int, at []int32)) {
	for row := range t.rows {
		g := t.grids[indexGrid].from(row, 0)
		switch g.colStride {
		case 0:
			f(row, elements[int32](g.at(0, 0), 1))
		case 1:
			f(row, elements[int32](g.at(0, 0), t.cols))
		default:
			dst := gridOf(scratch, t.cols)
			copyGrid(&dst, &g, 1, t.cols)
			f(row, scratch[:t.cols])
		}
	}
}

// tileIndices returns a tiling whose rows run along the last of some axes.
func tileIndices(operands []operand, axes []axis) *tiling {
	axes = append([]axis{{size: 1}}, axes...)
	last := len(axes) - 1
	return newTiling(operands, axes, last-1, max(indexBlock/axes[last].size, 1), last, indexBlock)
}

func (k *kernel) planGather() {
	operands, stride := k.indexed(gatherTable)
	tiles := tileIndices(operands, inMemoryOrder(axesOf(operands, 0, operands[0].Rank), gatherResult))
	scratch := reserve[int32](k, tiles.first.cols)
	k.addPhase(tiles.count, tiles.area()*plainCost, func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			t := tiles.locate(w, i)
			eachIndexRow(t, scratch.in(w), func(row int, at []int32) {
				dst, src := t.grids[gatherResult].from(row, 0), t.grids[gatherTable].from(row, 0)
				if len(at) > 1 {
					moveIndexed(&dst, &src, at, 0, stride)
				} else if at[0] >= 0 {
					src.position += int(at[0]) * stride
					copyGrid(&dst, &src, 1, t.cols)
				}
			})
		}
	})
}

func moveIndexed(dst, src *grid, at []int32, dstStride, srcStride int) {
	switch dst.size {
	case 1:
		moveElements[uint8](dst, src, at, dstStride, srcStride)
	case 2:
		moveElements[uint16](dst, src, at, dstStride, srcStride)
	case 4:
		moveElements[uint32](dst, src, at, dstStride, srcStride)
	default:
		moveElements[uint64](dst, src, at, dstStride, srcStride)
	}
}

// moveElements copies the first row of src to that of dst, with each element
// displaced on either side by its index times that side's stride.
func moveElements[T any](dst, src *grid, at []int32, dstStride, srcStride int) {
	d, s, size := *dst, *src, sizeOf[T]()
	for _, index := range at {
		if i := int(index); i >= 0 {
			*(*T)(unsafe.Add(d.base, (d.position+i*dstStride)*size)) = *(*T)(unsafe.Add(s.base, (s.position+i*srcStride)*size))
		}
		d.position += d.colStride
		s.position += s.colStride
	}
}
