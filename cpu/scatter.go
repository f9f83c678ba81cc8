package cpu

import (
	"slices"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
)

// A scatterFunc takes one tile's walk, over runs of so many elements of its grids.
type scatterFunc func(w walk, table, src *grid, run int)

func (k *kernel) planScatter() {
	if k.op.Kind.(ir.Scatter).Add {
		numbersOf(k.operands[scatterTable].DType).planScatterAdd(k)
		return
	}
	k.planSlabs(func(w walk, table, src *grid, run int) { w.move(table, src, run, true) })
}

func scatterElements[T any, I indexType](w *walk) {
	packed := w.isPacked(sizeOf[T]())
	for r := range w.rows {
		if table, flat, indices := w.table.row(r), w.flat.row(r), elements[I](w.indices.row(r), w.cols); packed {
			scatterPacked(elements[T](table, int(w.size)), elements[T](flat, w.cols), indices)
		} else {
			scatterRow[T](table, flat, indices, w)
		}
	}
}

func scatterPacked[T any, I indexType](table, flat []T, indices []I) {
	flat = flat[:len(indices)]
	for j, index := range indices {
		if i, size := uint64(index), uint64(len(table)); i < size {
			table[i] = flat[j]
		} else if i += size; i < size {
			table[i] = flat[j]
		}
	}
}

func scatterRow[T any, I indexType](table, flat unsafe.Pointer, indices []I, w *walk) {
	size, stride, tableStep, flatStep := w.size, w.stride, w.table.colStep, w.flat.colStep
	t, f := 0, 0
	for _, index := range indices {
		if i, ok := position(int64(index), size); ok {
			*(*T)(unsafe.Add(table, t+i*stride)) = *(*T)(unsafe.Add(flat, f))
		}
		t, f = t+tableStep, f+flatStep
	}
}

func addElements[T number, I indexType](w *walk) {
	packed := w.isPacked(sizeOf[T]())
	for r := range w.rows {
		if table, flat, indices := w.table.row(r), w.flat.row(r), elements[I](w.indices.row(r), w.cols); packed {
			addPacked(elements[T](table, int(w.size)), elements[T](flat, w.cols), indices)
		} else {
			addRow[T](table, flat, indices, w)
		}
	}
}

func addPacked[T number, I indexType](table, flat []T, indices []I) {
	flat = flat[:len(indices)]
	for j, index := range indices {
		if i, size := uint64(index), uint64(len(table)); i < size {
			table[i] += flat[j]
		} else if i += size; i < size {
			table[i] += flat[j]
		}
	}
}

func addRow[T number, I indexType](table, flat unsafe.Pointer, indices []I, w *walk) {
	size, stride, tableStep, flatStep := w.size, w.stride, w.table.colStep, w.flat.colStep
	t, f := 0, 0
	for _, index := range indices {
		if i, ok := position(int64(index), size); ok {
			*(*T)(unsafe.Add(table, t+i*stride)) += *(*T)(unsafe.Add(flat, f))
		}
		t, f = t+tableStep, f+flatStep
	}
}

func (numbers[T]) planScatterAdd(k *kernel) {
	add, _ := functionLoop(ir.Add, dtype.Of[T]())
	k.planSlabs(func(w walk, table, src *grid, run int) {
		if run == 1 && w.wideIndices {
			addElements[T, int64](&w)
			return
		} else if run == 1 {
			addElements[T, int32](&w)
			return
		}
		w.eachRun(func(to, from unsafe.Pointer) {
			if run >= minRun && table.colStride == 1 && src.colStride == 1 {
				add(to, to, from, nil, run)
				return
			}
			for i := range run {
				*(*T)(unsafe.Add(to, i*table.colStride*table.size)) += *(*T)(unsafe.Add(from, i*src.colStride*src.size))
			}
		})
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
				walk, run := table.walk(t, scatterTable, scatterSource, scratch.in(w))
				scatter(walk, &t.grids[scatterTable], &t.grids[scatterSource], run)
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
