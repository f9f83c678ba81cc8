package cpu

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
)

// maxGrids is room for an op's operands and one more of a kernel's own.
const maxGrids = ir.MaxOperands + 1

// An axis is one dimension of an op, with each operand's stride along it.
type axis struct {
	size    int
	strides [maxGrids]int
}

// axesOf returns axes [from, to) of operands that agree on their sizes.
func axesOf(operands []operand, from, to int) []axis {
	axes := make([]axis, to-from)
	for a := range axes {
		axes[a].size = operands[0].Dims[from+a]
		for i := range operands {
			axes[a].strides[i] = operands[i].Strides[from+a]
		}
	}
	return axes
}

// volume returns the number of indices that axes span.
func volume(axes []axis) int {
	n := 1
	for a := range axes {
		n *= axes[a].size
	}
	return n
}

// inMemoryOrder sorts axes so that an operand's smallest step comes last, and
// merges them.
func inMemoryOrder(axes []axis, operand int) []axis {
	slices.SortStableFunc(axes, func(a, b axis) int {
		return cmp.Compare(abs(b.strides[operand]), abs(a.strides[operand]))
	})
	return merged(axes)
}

// merged drops axes of size 1, and joins neighbours that every operand steps
// through evenly. It returns at least one axis.
func merged(axes []axis) []axis {
	joined := []axis{{size: 1}}
	for _, next := range axes {
		switch last := &joined[len(joined)-1]; {
		case next.size == 1:
		case last.size == 1 || last.continuesInto(&next):
			*last = axis{last.size * next.size, next.strides}
		default:
			joined = append(joined, next)
		}
	}
	return joined
}

func (a *axis) continuesInto(next *axis) bool {
	for i, stride := range next.strides {
		if a.strides[i] != stride*next.size {
			return false
		}
	}
	return true
}

func abs(i int) int { return max(i, -i) }

// A tile is the same rectangle of indices in each operand of an op.
type tile struct {
	rows, cols int
	grids      [maxGrids]grid
}

// transpose swaps the rows and columns of so many grids.
func (t *tile) transpose(grids int) {
	t.rows, t.cols = t.cols, t.rows
	for i := range grids {
		t.grids[i] = t.grids[i].transposed()
	}
}

// A tiling cuts an index space into tiles, which it numbers in row-major order.
type tiling struct {
	first            tile   // the largest, with no bases
	buffers          []int  // of the grids in use
	steps            []axis // from tile to tile
	rowAxis, colAxis int
	rows, cols       int // the sizes of those axes
	count            int
}

// newTiling returns the tiling of axes in which a tile has up to rows entries
// of one axis, cols of another, and one of each of the rest.
func newTiling(operands []operand, axes []axis, rowAxis, rows, colAxis, cols int) *tiling {
	t := &tiling{steps: slices.Clone(axes), rowAxis: rowAxis, colAxis: colAxis}
	t.rows, t.cols = axes[rowAxis].size, axes[colAxis].size
	t.first.rows, t.first.cols = min(rows, t.rows), min(cols, t.cols)
	for i := range operands {
		t.buffers = append(t.buffers, operands[i].buffer)
		t.first.grids[i] = grid{
			size: operands[i].DType.Size(), position: operands[i].Offset,
			rowStride: axes[rowAxis].strides[i], colStride: axes[colAxis].strides[i],
		}
	}
	t.steps[rowAxis].coarsen(t.first.rows)
	t.steps[colAxis].coarsen(t.first.cols)
	t.count = volume(t.steps)
	return t
}

// coarsen makes each step along a cover n of its entries.
func (a *axis) coarsen(n int) {
	a.size = intmath.CeilDiv(a.size, n)
	for i := range a.strides {
		a.strides[i] *= n
	}
}

// area returns the number of indices in the largest tile.
func (t *tiling) area() int { return t.first.rows * t.first.cols }

// locate sets w.tile to the i'th tile, and returns it.
func (t *tiling) locate(w *worker, i int) *tile {
	found := &w.tile
	found.rows, found.cols = t.first.rows, t.first.cols
	grids := found.grids[:len(t.buffers)]
	for g := range grids {
		grids[g] = t.first.grids[g]
		grids[g].base = w.bases[t.buffers[g]]
	}
	for a := len(t.steps) - 1; i > 0; a-- {
		step := &t.steps[a]
		index := i
		if i < step.size {
			i = 0
		} else {
			i, index = i/step.size, i%step.size
		}
		for g := range grids {
			grids[g].position += index * step.strides[g]
		}
		switch a {
		case t.rowAxis:
			found.rows = min(found.rows, t.rows-index*found.rows)
		case t.colAxis:
			found.cols = min(found.cols, t.cols-index*found.cols)
		}
	}
	return found
}

const (
	// minDirectRow is the length from which rows are worked on one at a time,
	// where they lie. Shorter ones are copied together, to share the overhead.
	minDirectRow = 128

	// transposeWidth is the side of a tile that some operand crosses against its
	// grain. A longer one reads memory in longer runs both ways, but must leave
	// room for a few such tiles in the second-level cache.
	transposeWidth = 128

	// copiedBlocks is how many blocks of long rows a copy takes as one tile.
	copiedBlocks = 16

	// A band of whole rows spares the operands that lie with the grain from being
	// copied together. It must fit in the same cache.
	bandRows      = 32
	maxBandLength = 1024
)

// tileElements returns a tiling of merged axes for work on single elements,
// with tiles of about block of them. A copy, unlike other work, takes tiles as
// they lie, and gains nothing from keeping them small.
func tileElements(operands []operand, axes []axis, block int, isCopy bool) *tiling {
	axes = append([]axis{{size: 1}}, axes...)
	along := len(axes) - 1
	if across := crossGrain(axes); across > 0 {
		if contiguousBytes(operands, &axes[across]) > contiguousBytes(operands, &axes[along]) {
			along, across = across, along // so that fewer operands are transposed
		}
		if n := axes[along].size; !isCopy && n > transposeWidth && n <= maxBandLength && anyDense(operands, &axes[across], &axes[along]) {
			return newTiling(operands, axes, across, bandRows, along, n)
		}
		cols := min(axes[along].size, max(transposeWidth, block/axes[across].size))
		return newTiling(operands, axes, across, max(transposeWidth, block/cols), along, cols)
	}
	cols, across := min(axes[along].size, block), along-1
	if cols < minDirectRow {
		across = longAxis(axes[:along], minDirectRow/cols)
	} else if isCopy {
		return newTiling(operands, axes, across, copiedBlocks*block/cols, along, cols)
	}
	return newTiling(operands, axes, across, rowsInBlock(&axes[across], &axes[along], len(operands), block), along, cols)
}

// rowsInBlock returns how many rows along an axis a tile should take: as many as
// fit, unless they are long and one of the first so many operands would have its
// rows copied together, or filled with a value each.
func rowsInBlock(across, along *axis, operands, block int) int {
	for i, stride := range across.strides[:operands] {
		step := along.strides[i]
		copied, filled := step == 1 && stride != along.size, step == 0 && along.size >= 2*minDirectRow
		if along.size >= minDirectRow && stride != 0 && (copied || filled) {
			return 1
		}
	}
	return max(block/along.size, 1)
}

// longAxis returns the last axis of at least some size, or else the longest.
func longAxis(axes []axis, size int) int {
	long := len(axes) - 1
	for a := long - 1; a >= 0 && axes[long].size < size; a-- {
		if axes[a].size > axes[long].size {
			long = a
		}
	}
	return long
}

// contiguousBytes sums the sizes of the elements of the operands that are contiguous along a.
func contiguousBytes(operands []operand, a *axis) (bytes int) {
	for i := range operands {
		if a.strides[i] == 1 && !operands[i].Iota {
			bytes += operands[i].DType.Size()
		}
	}
	return bytes
}

// anyDense reports whether some operand's rows along an axis follow each other with no gap.
func anyDense(operands []operand, across, along *axis) bool {
	for i := range operands {
		if along.strides[i] == 1 && across.strides[i] == along.size && !operands[i].Iota {
			return true
		}
	}
	return false
}

// crossGrain returns an axis along which some operand is contiguous that
// jumps along the last one, or 0 if there is none.
func crossGrain(axes []axis) int {
	for i, stride := range axes[len(axes)-1].strides {
		for a := range axes {
			if abs(stride) > 1 && abs(axes[a].strides[i]) == 1 {
				return a
			}
		}
	}
	return 0
}
