package cpu

import (
	"math/bits"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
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
)

func (numbers[T]) planReduce(k *kernel) { planReduction[T](k, k.op.Kind.(ir.Reduce), k.op.Expr) }

func planReduction[T number](k *kernel, kind ir.Reduce, expr ir.Expr) {
	r := &reduction[T]{folder: folderOf[T](kind.Fold), fold: kind.Fold, out: len(k.operands) - 1}
	r.program = compile(expr, k.operands)
	r.planTiles(k.operands, kind.Axes)
	groups, cost := r.tiles.count/r.group, r.group*(r.tiles.area()*r.program.cost+minDirectRow)
	r.parts = max(min(intmath.CeilDiv(minReduceTasks, groups), cost/taskCost, r.group/r.run), 1)
	levels := bits.Len(uint(r.group)) + 1
	r.values = reserve[T](k, levels*r.width+r.tiles.area())
	r.indices = reserve[int32](k, levels*r.width)
	k.addPhase(groups*r.parts, cost/r.parts, r.foldParts)
	if r.parts > 1 {
		r.partValues = k.temporary(dtype.Of[T](), groups, r.parts, r.width)
		r.partIndices = k.temporary(dtype.I32, groups, r.parts, r.width)
		k.addPhase(groups, r.parts*r.width, r.joinParts)
	}
}

func (r *reduction[T]) planTiles(operands []operand, reducedAxes int) {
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
	r.chooseTiles(operands, kept, reduced, lead)
}

// chooseTiles shapes the tiles to follow the lead input through memory.
func (r *reduction[T]) chooseTiles(operands []operand, kept, reduced []axis, lead int) {
	across, along := &kept[len(kept)-1], &reduced[len(reduced)-1]
	acrossStep, alongStep := abs(across.strides[lead]), abs(along.strides[lead])
	r.byColumns = across.size > 1 && (acrossStep != 0 && acrossStep < alongStep || volume(reduced) < minRowFold)
	axes := slices.Concat(kept, []axis{{size: 1}}, reduced)
	last, block := len(axes)-1, r.program.block()
	if r.byColumns {
		cols, rows := min(across.size, block), 1
		if acrossStep > 1 {
			cols = min(cols, max(block/along.size, transposeWidth))
		}
		if acrossStep > 1 || cols < minDirectRow {
			rows = block / cols
		}
		r.tiles, r.width, r.run = newTiling(operands, axes, last, rows, len(kept)-1, cols), cols, columnRun
		if r.isArg() {
			r.run = rankRun
		}
	} else {
		rows := 1
		if along.size < minDirectRow {
			rows = block / along.size
		}
		r.tiles, r.width, r.run = newTiling(operands, axes, last-1, rows, last, block), 1, 1
	}
	r.group = volume(r.tiles.steps[len(kept):])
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
