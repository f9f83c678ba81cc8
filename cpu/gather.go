package cpu

import (
	"slices"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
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

// An indexedAxis is the last axis of a table, and the way to read indices into it.
type indexedAxis struct {
	size, stride int
	resolve      func(positions []int32, indices grid, size int)
}

// indexed returns the op's operands, with the table as just described, and its
// indexed axis.
func (k *kernel) indexed(table int) ([]operand, indexedAxis) {
	operands := slices.Clone(k.operands)
	last := operands[table].Rank - 1
	a := indexedAxis{operands[table].Dims[last], operands[table].Strides[last], resolverOf(operands[indexGrid].DType)}
	operands[table].Dims[last], operands[table].Strides[last] = operands[indexGrid].Dims[last], 0
	return operands, a
}

func resolverOf(d dtype.DType) func([]int32, grid, int) {
	switch d {
	case dtype.I8:
		return resolveIndices[int8]
	case dtype.U8:
		return resolveIndices[uint8]
	case dtype.I32:
		return resolveIndices[int32]
	case dtype.U32:
		return resolveIndices[uint32]
	default:
		return resolveIndices[int64]
	}
}

// resolveIndices turns the first row of indices into positions on an axis of a
// given size, with -1 for each that is out of range.
func resolveIndices[T int8 | uint8 | integer](positions []int32, indices grid, size int) {
	first, step := indices.at(0, 0), indices.colStride*sizeOf[T]()
	for col := range positions {
		i := int64(*(*T)(unsafe.Add(first, col*step)))
		if i < 0 {
			i += int64(size)
		}
		if uint64(i) >= uint64(size) {
			i = -1
		}
		positions[col] = int32(i)
	}
}

// eachRow calls f with the positions for each row of a tile. If one index holds
// for a whole row, as in a look-up of embeddings, f gets only that.
func (a *indexedAxis) eachRow(t *tile, scratch []int32, f func(row int, at []int32)) {
	indices, at := &t.grids[indexGrid], scratch[:t.cols]
	if indices.colStride == 0 {
		at = at[:1]
	}
	for row := range t.rows {
		if row == 0 || indices.rowStride != 0 {
			a.resolve(at, indices.from(row, 0), a.size)
		}
		f(row, at)
	}
}

// tileIndices returns a tiling whose rows run along the last of some axes.
func tileIndices(operands []operand, axes []axis) *tiling {
	axes = append([]axis{{size: 1}}, axes...)
	last := len(axes) - 1
	return newTiling(operands, axes, last-1, max(indexBlock/axes[last].size, 1), last, indexBlock)
}

func (k *kernel) planGather() {
	operands, table := k.indexed(gatherTable)
	tiles := tileIndices(operands, inMemoryOrder(axesOf(operands, 0, operands[0].Rank), gatherResult))
	scratch := reserve[int32](k, tiles.first.cols)
	k.addPhase(tiles.count, tiles.area()*plainCost, func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			t := tiles.locate(w, i)
			table.eachRow(t, scratch.in(w), func(row int, at []int32) {
				dst, src := t.grids[gatherResult].from(row, 0), t.grids[gatherTable].from(row, 0)
				if len(at) > 1 {
					moveIndexed(&dst, &src, at, 0, table.stride)
				} else if at[0] >= 0 {
					src.position += int(at[0]) * table.stride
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
