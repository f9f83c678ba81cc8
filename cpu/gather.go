package cpu

import (
	"math"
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

	// runBlock is the most elements in a tile whose rows each have one index.
	runBlock = 8 * indexBlock
)

// An indexedAxis is the last axis of a table, and the way to read indices into it.
type indexedAxis struct {
	size, stride int
	narrow       func(dst []int32, indices *grid, rows, cols int)
	indexType    dtype.DType
}

// indexed returns the op's operands, with the table as just described, and its
// indexed axis.
func (k *kernel) indexed(table int) ([]operand, indexedAxis) {
	operands := slices.Clone(k.operands)
	last, d := operands[table].Rank-1, operands[indexGrid].DType
	a := indexedAxis{operands[table].Dims[last], operands[table].Strides[last], narrowerOf(d), d}
	operands[table].Dims[last], operands[table].Strides[last] = operands[indexGrid].Dims[last], 0
	return operands, a
}

func narrowerOf(d dtype.DType) func([]int32, *grid, int, int) {
	switch d {
	case dtype.I8:
		return narrowIndices[int8]
	case dtype.U8:
		return narrowIndices[uint8]
	case dtype.I32:
		return narrowIndices[int32]
	case dtype.U32:
		return narrowIndices[uint32]
	default:
		return narrowIndices[int64]
	}
}

// narrowIndices copies indices to dst in row-major order. One that an int32 cannot
// hold stays out of range.
func narrowIndices[T int8 | uint8 | integer](dst []int32, indices *grid, rows, cols int) {
	step := indices.colStride * sizeOf[T]()
	for row := range rows {
		first, out := indices.at(row, 0), dst[row*cols:][:cols]
		for col := range out {
			i := int64(*(*T)(unsafe.Add(first, col*step)))
			if i != int64(int32(i)) {
				i = math.MaxInt32
			}
			out[col] = int32(i)
		}
	}
}

// position returns where an index points on an axis of some size, and whether it is in range.
func position(index int64, size uint64) (int, bool) {
	i := uint64(index) + size&uint64(index>>63)
	return int(i), i < size
}

// An indexType is one that a walk reads in place.
type indexType interface{ int32 | int64 }

// A walk is a tile of a gather or scatter. Its steps are in bytes.
type walk struct {
	rows, cols  int
	table, flat side // flat is the operand that is not indexed
	indices     side // contiguous along a row
	wideIndices bool // whether they are int64, and not int32
	size        uint64
	stride      int // along the indexed axis
}

type side struct {
	first            unsafe.Pointer
	rowStep, colStep int
}

func sideOf(g *grid) side { return side{g.at(0, 0), g.rowStride * g.size, g.colStride * g.size} }

func (s *side) row(r int) unsafe.Pointer { return unsafe.Add(s.first, r*s.rowStep) }

// walk returns the walk of a tile. If one index holds for each whole row, as in a
// look-up of embeddings, it is a walk over those rows, with their length as run.
func (a *indexedAxis) walk(t *tile, table, flat int, scratch []int32) (w walk, run int) {
	grids := [...]grid{t.grids[table], t.grids[flat], t.grids[indexGrid]}
	w.rows, w.cols, run = t.rows, t.cols, 1
	if grids[2].colStride == 0 && t.cols > 1 {
		w.rows, w.cols, run = 1, t.rows, t.cols
		for i := range grids {
			grids[i] = grids[i].transposed()
		}
	}
	w.table, w.flat, w.indices = sideOf(&grids[0]), sideOf(&grids[1]), sideOf(&grids[2])
	w.size, w.stride = uint64(a.size), a.stride*grids[0].size
	indices := &grids[2]
	w.wideIndices = a.indexType == dtype.I64 && indices.colStride == 1
	if !w.wideIndices && (a.indexType != dtype.I32 || indices.colStride != 1) {
		rows := w.rows
		w.indices = side{first: unsafe.Pointer(&scratch[0]), rowStep: w.cols * sizeOf[int32]()}
		if indices.rowStride == 0 {
			rows, w.indices.rowStep = 1, 0
		}
		a.narrow(scratch, indices, rows, w.cols)
	}
	return w, run
}

// eachRun calls f with the start of each run on both sides, for a walk of one row.
func (w *walk) eachRun(f func(table, flat unsafe.Pointer)) {
	if w.wideIndices {
		visitRuns[int64](w, f)
	} else {
		visitRuns[int32](w, f)
	}
}

func visitRuns[I indexType](w *walk, f func(table, flat unsafe.Pointer)) {
	for col, index := range elements[I](w.indices.first, w.cols) {
		if i, ok := position(int64(index), w.size); ok {
			f(unsafe.Add(w.table.first, col*w.table.colStep+i*w.stride), unsafe.Add(w.flat.first, col*w.flat.colStep))
		}
	}
}

// tileIndices returns a tiling whose rows run along the last of some axes.
func tileIndices(operands []operand, axes []axis) *tiling {
	axes = append([]axis{{size: 1}}, axes...)
	last := len(axes) - 1
	rows := indexBlock / axes[last].size
	if axes[last].strides[indexGrid] == 0 { // a whole row takes one index
		rows = min(runBlock/axes[last].size, indexBlock)
	}
	return newTiling(operands, axes, last-1, max(rows, 1), last, indexBlock)
}

func (k *kernel) planGather() {
	operands, table := k.indexed(gatherTable)
	tiles := tileIndices(operands, inMemoryOrder(axesOf(operands, 0, operands[0].Rank), gatherResult))
	scratch := reserve[int32](k, indexBlock)
	k.addPhase(tiles.count, tiles.area()*plainCost, func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			t := tiles.locate(w, i)
			if t.cols < minRun && t.rows > t.cols && t.grids[indexGrid].rowStride == 0 {
				t.transpose(len(operands)) // so that each index picks a whole column
			}
			walk, run := table.walk(t, gatherTable, gatherResult, scratch.in(w))
			walk.move(&t.grids[gatherTable], &t.grids[gatherResult], run, false)
		}
	})
}

// move copies runs of elements from the table, or to it. A short run that is
// contiguous on both sides moves as one element.
func (w *walk) move(table, flat *grid, run int, toTable bool) {
	bytes := run * table.size
	if run > 1 && (table.colStride != 1 || flat.colStride != 1) {
		bytes = 0
	}
	switch bytes {
	case 1:
		moveElements[uint8](w, toTable)
	case 2:
		moveElements[[2]byte](w, toTable)
	case 4:
		moveElements[[4]byte](w, toTable)
	case 8:
		moveElements[[8]byte](w, toTable)
	case 12:
		moveElements[[12]byte](w, toTable)
	case 16:
		moveElements[[16]byte](w, toTable)
	default:
		w.moveRuns(table, flat, run, toTable)
	}
}

func (w *walk) moveRuns(table, flat *grid, run int, toTable bool) {
	dst, src := grid{size: flat.size, colStride: flat.colStride}, grid{size: table.size, colStride: table.colStride}
	if toTable {
		dst, src = src, dst
	}
	w.eachRun(func(from, to unsafe.Pointer) {
		if toTable {
			from, to = to, from
		}
		if dst.colStride == 1 && src.colStride == 1 {
			copy(elements[byte](to, run*dst.size), elements[byte](from, run*dst.size))
			return
		}
		dst.base, src.base = to, from
		copyGrid(&dst, &src, 1, run)
	})
}

func moveElements[T any](w *walk, toTable bool) {
	switch {
	case toTable && w.wideIndices:
		scatterElements[T, int64](w)
	case toTable:
		scatterElements[T, int32](w)
	case w.wideIndices:
		gatherElements[T, int64](w)
	default:
		gatherElements[T, int32](w)
	}
}

// isPacked reports whether all of a row of the walk indexes one contiguous vector
// of elements of some size, and is contiguous itself.
func (w *walk) isPacked(size int) bool {
	return w.table.colStep == 0 && w.stride == size && w.flat.colStep == size
}

func gatherElements[T any, I indexType](w *walk) {
	packed := w.isPacked(sizeOf[T]())
	for r := range w.rows {
		if table, flat, indices := w.table.row(r), w.flat.row(r), elements[I](w.indices.row(r), w.cols); packed {
			gatherPacked(elements[T](table, int(w.size)), elements[T](flat, w.cols), indices)
		} else {
			gatherRow[T](table, flat, indices, w)
		}
	}
}

// gatherPacked spends one comparison on an index that counts from the start.
func gatherPacked[T any, I indexType](table, flat []T, indices []I) {
	flat = flat[:len(indices)]
	for j, index := range indices {
		if i, size := uint64(index), uint64(len(table)); i < size {
			flat[j] = table[i]
		} else if i += size; i < size {
			flat[j] = table[i]
		}
	}
}

func gatherRow[T any, I indexType](table, flat unsafe.Pointer, indices []I, w *walk) {
	size, stride, tableStep, flatStep := w.size, w.stride, w.table.colStep, w.flat.colStep
	t, f := 0, 0
	for _, index := range indices {
		if i, ok := position(int64(index), size); ok {
			*(*T)(unsafe.Add(flat, f)) = *(*T)(unsafe.Add(table, t+i*stride))
		}
		t, f = t+tableStep, f+flatStep
	}
}
