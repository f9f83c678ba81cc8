package cpu

import (
	"math/bits"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

const (
	// minRowFold is the length from which a row is better folded by itself than
	// transposed and folded along with its neighbours.
	minRowFold = 48

	// columnRun is how many tiles are added in sequence before pairing begins:
	// no more than a vector lane of a row's sum takes.
	columnRun = 16

	// rankRun is the same for an Arg fold, which rounds nothing. The longer it
	// runs, the rarer a new best, and the branch for one is seldom mispredicted.
	rankRun = 512

	// minReduceTasks is how many pieces a large reduction is cut into at least.
	minReduceTasks = 64

	// minReduceTile is the number of elements below which a tile's overhead costs
	// more than to gather a larger one from along another axis.
	minReduceTile = 256

	// runBytes is the size of a tile that is folded where it lies, and so shares the
	// first-level cache with no register.
	runBytes = 16 << 10
)

func (numbers[T]) planReduce(k *kernel) {
	if kind := k.op.Kind.(ir.Reduce); !k.planByteExtremes(kind) {
		planReduction[T](k, kind, k.op.Expr)
	}
}

func planReduction[T number](k *kernel, kind ir.Reduce, expr ir.Expr) {
	folderOf[T](kind.Fold).plan(k, kind, expr, k.operands)
}

// plan adds the phases that fold an expression into the last operand.
func (f folder[T]) plan(k *kernel, kind ir.Reduce, expr ir.Expr, operands []operand) {
	expr, operands = k.hoist(expr, operands)
	r := &reduction[T]{folder: f, fold: kind.Fold, out: len(operands) - 1, program: compile(expr, operands)}
	byRows := r.planTiles(operands, kind.Axes)
	groups, cost := r.tiles.count/r.group, r.group*(r.tiles.area()*r.program.cost+minDirectRow)
	r.parts = max(min(intmath.CeilDiv(minReduceTasks, groups), cost/taskCost, r.group/r.run), 1)
	r.reserve(k)
	if byRows {
		k.addPhase(groups, cost, r.foldRows)
		return
	}
	k.addPhase(groups*r.parts, cost/r.parts, r.foldParts)
	if r.parts > 1 {
		r.partValues = k.temporary(dtype.Of[T](), groups, r.parts, r.width)
		r.partIndices = k.temporary(dtype.I32, groups, r.parts, r.width)
		k.addPhase(groups, r.parts*r.width, r.joinParts)
	}
}

func (r *reduction[T]) reserve(k *kernel) {
	levels := bits.Len(uint(r.group)) + 1
	r.values, r.indices = reserve[T](k, levels*r.width), reserve[int32](k, levels*r.width)
	r.scratch = reserve[T](k, r.tiles.area())
	if r.isArg() && simd.Accelerated() {
		differs, _ := functionLoop(ir.NotEqual, dtype.Of[T]())
		r.ranker = &ranker[T]{
			differs: differs, choose: whereLoop(dtype.I32.Size()),
			before: reserve[T](k, r.width), changed: reserve[bool](k, r.width), position: reserve[int32](k, r.width),
		}
	}
}

// planTiles shapes the tiles to follow the largest input through memory, and
// reports whether they hold whole rows.
func (r *reduction[T]) planTiles(operands []operand, reducedAxes int) (byRows bool) {
	lead := largestInput(operands[:r.out])
	keptAxes := operands[r.out].Rank
	kept := inMemoryOrder(axesOf(operands, 0, keptAxes), lead)
	reduced := axesOf(operands[:r.out], keptAxes, keptAxes+reducedAxes)
	if r.isArg() {
		// A grid with no memory counts positions in row-major order.
		for a := range reduced {
			reduced[a].strides[r.out+1] = volume(reduced[a+1:])
		}
		operands = append(slices.Clone(operands), operand{})
		reduced = merged(reduced)
	} else {
		reduced = inMemoryOrder(reduced, lead)
	}
	axes := slices.Concat(kept, []axis{{size: 1}}, reduced)
	across, along := len(kept)-1, &axes[len(axes)-1]
	acrossStep, alongStep := abs(axes[across].strides[lead]), abs(along.strides[lead])
	acrossFirst, short := axes[across].size > 1 && acrossStep != 0 && acrossStep < alongStep, volume(reduced) < minRowFold
	if short || !acrossFirst {
		across = longAxis(kept, minReduceTile/volume(reduced))
	}
	r.width, r.run = 1, 1
	switch {
	case !acrossFirst && len(reduced) == 1 && along.size <= r.block(along) && (!short || alongStep == 1):
		r.tiles = newTiling(operands, axes, across, rowsInBlock(&axes[across], along, r.block(along)), len(axes)-1, along.size)
		r.width, byRows = r.tiles.first.rows, true
	case acrossFirst || short && axes[across].size > 1:
		r.tileColumns(operands, axes, across)
	default:
		rows := 1
		if along.size < minDirectRow {
			rows = r.block(along) / along.size
		}
		r.tiles = newTiling(operands, axes, len(axes)-2, rows, len(axes)-1, r.block(along))
	}
	r.group = volume(r.tiles.steps[len(kept):])
	return byRows
}

// block returns how many elements a tile should hold, given the axis of its rows.
func (r *reduction[T]) block(along *axis) int {
	if len(r.program.steps) == 0 && along.size >= minRowFold {
		return runBytes / sizeOf[T]()
	}
	return r.program.block()
}

// tileColumns gives tiles their columns from a kept axis, and their rows from the last reduced one.
func (r *reduction[T]) tileColumns(operands []operand, axes []axis, across int) {
	last, block := len(axes)-1, r.program.block()
	cols, rows := min(axes[across].size, block), 1
	transposes := slices.ContainsFunc(axes[across].strides[:r.out], func(stride int) bool { return abs(stride) > 1 })
	if transposes {
		cols = min(cols, max(block/axes[last].size, transposeWidth))
	}
	if transposes || cols < minDirectRow {
		rows = block / cols
	}
	r.tiles, r.byColumns, r.width, r.run = newTiling(operands, axes, last, rows, across, cols), true, cols, columnRun
	if r.isArg() {
		r.run = rankRun
	}
}

// largestInput returns the input whose order in memory matters most.
func largestInput(inputs []operand) int {
	largest, most := 0, 0
	for i := range inputs {
		distinct := inputs[i].Unbroadcast()
		if n := distinct.Len(); n > most && !inputs[i].Iota {
			largest, most = i, n
		}
	}
	return largest
}
