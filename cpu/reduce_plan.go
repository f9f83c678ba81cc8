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

	// exactRun is the same for a fold that rounds nothing.
	exactRun = 64

	// rankRun is the same for an Arg fold. The longer it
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

	// longRunBytes is the same for long contiguous rows, which are read just once.
	longRunBytes = 128 << 10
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
	expr, operands = k.storeIfCrossed(k.hoist(expr, operands))
	r := sumOfSquares[T](kind, expr, operands)
	if r == nil {
		r = f.newReduction(kind, expr, operands)
	}
	groups, cost := r.tiles.count/r.group, r.group*(r.tiles.area()*r.program.cost+minDirectRow)
	r.parts = max(min(intmath.CeilDiv(minReduceTasks, groups), cost/taskCost, r.group/r.run), 1)
	r.reserve(k)
	if r.byRows {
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

// storeIfCrossed computes an expression into memory if its inputs run through
// memory along different axes. A map's square tiles suit those, and a fold's do not.
func (k *kernel) storeIfCrossed(expr ir.Expr, operands []operand) (ir.Expr, []operand) {
	out := len(operands) - 1
	whole := slices.DeleteFunc(slices.Clone(operands[:out]), func(o operand) bool { return o.Iota || o.IsBroadcast() })
	if len(whole) < 2 || whole[0].Len() < minHoistElements {
		return expr, operands
	}
	if axes := inMemoryOrder(axesOf(whole, 0, whole[0].Rank), 0); crossGrain(append([]axis{{size: 1}}, axes...)) == 0 {
		return expr, operands
	}
	values := k.temporary(expr.DType(), whole[0].Shape()...)
	k.planTiledMap(expr, append(operands[:out:out], values))
	return ir.Expr{{Func: ir.Input, DType: values.DType}}, []operand{values, operands[out]}
}

// sumOfSquares returns a reduction that squares as it adds, or nil if the fold
// is another, must round its squares, or has rows that are too short.
func sumOfSquares[T ordered](kind ir.Reduce, expr ir.Expr, operands []operand) *reduction[T] {
	root, squares := expr[len(expr)-1], ofType[T](squaresFolder[float32](), squaresFolder[float64]())
	if squares.all == nil || kind.Fold != ir.FoldSum || !kind.FusedProduct || root.Func != ir.Mul || root.Args[0] != root.Args[1] {
		return nil
	}
	r := squares.newReduction(kind, expr[:root.Args[0]+1], operands)
	if r.rowByRow || !r.byColumns && r.takesRows(r.tiles.first.cols) {
		return r
	}
	return nil
}

func (f folder[T]) newReduction(kind ir.Reduce, expr ir.Expr, operands []operand) *reduction[T] {
	r := &reduction[T]{folder: f, fold: kind.Fold, out: len(operands) - 1, program: compile(expr, operands)}
	r.planTiles(operands, kind.Axes)
	evaluated := r.tiles.first
	if r.rowByRow {
		evaluated.rows = 1
	}
	r.area = evaluated.rows * evaluated.cols
	r.program.useScalars(&evaluated)
	return r
}

func (r *reduction[T]) reserve(k *kernel) {
	levels := bits.Len(uint(r.group)) + 1
	r.values, r.indices = reserve[T](k, levels*r.width), reserve[int32](k, levels*r.width)
	r.scratch = reserve[T](k, r.area)
	if r.isArg() && simd.Accelerated() {
		differs, _ := functionLoop(ir.NotEqual, dtype.Of[T]())
		r.ranker = &ranker[T]{
			differs: differs, choose: whereLoop(dtype.I32.Size()),
			before: reserve[T](k, r.width), changed: reserve[bool](k, r.width), position: reserve[int32](k, r.width),
		}
	}
}

// planTiles shapes the tiles to follow the largest input through memory.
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
	axes := slices.Concat(kept, []axis{{size: 1}}, reduced)
	across, along := len(kept)-1, &axes[len(axes)-1]
	acrossStep, alongStep := abs(axes[across].strides[lead]), abs(along.strides[lead])
	acrossFirst, short := axes[across].size > 1 && acrossStep != 0 && acrossStep < alongStep, volume(reduced) < minRowFold
	if short || !acrossFirst {
		across = longAxis(kept, minReduceTile/volume(reduced))
	}
	r.width, r.run = 1, 1
	switch {
	case !acrossFirst && len(reduced) == 1 && along.size <= r.block(along) && (!short || r.suitsShortRows(&axes[across], along, lead, len(kept) == 1)):
		r.tiles = newTiling(operands, axes, across, rowsInBlock(&axes[across], along, r.out, r.block(along)), len(axes)-1, along.size)
		r.width, r.byRows = r.tiles.first.rows, true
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
}

// suitsShortRows reports whether to evaluate short rows as they lie and transpose
// the results. If some input's tiny rows would have to be gathered, it is cheaper
// to transpose the inputs. Tiles share a row if across is the one kept axis.
func (r *reduction[T]) suitsShortRows(across, along *axis, lead int, alone bool) bool {
	for i, stride := range across.strides[:r.out] {
		dense := along.strides[i] == 1 && stride == along.size
		shared := stride == 0 && alone
		if along.size < minRun && !dense && !shared {
			return false
		}
	}
	return abs(along.strides[lead]) == 1
}

// block returns how many elements a tile should hold, given the axis of its rows.
func (r *reduction[T]) block(along *axis) int {
	switch plain := len(r.program.steps) == 0; {
	case plain && along.size >= minDirectRow && along.strides[0] == 1:
		return longRunBytes / sizeOf[T]()
	case plain && along.size >= minRowFold:
		return runBytes / sizeOf[T]()
	default:
		return r.program.block()
	}
}

// tileColumns gives tiles their columns from a kept axis, and their rows from the last reduced one.
func (r *reduction[T]) tileColumns(operands []operand, axes []axis, across int) {
	last, block := len(axes)-1, r.program.block()
	plain := len(r.program.steps) == 0 && r.mulAdd == nil
	if plain {
		block = runBytes / 2 / sizeOf[T]() // the other half is for the sums
	}
	cols, rows := min(axes[across].size, block), 1
	transposes := slices.ContainsFunc(axes[across].strides[:r.out], func(stride int) bool { return abs(stride) > 1 })
	if transposes {
		// An input that does not vary along the other axes is transposed only once if a tile spans this one.
		if width := max(block/axes[last].size&^(minRun-1), transposeWidth); axes[across].size <= 2*width {
			cols, block = axes[across].size, max(block, axes[across].size*(block/width))
		} else {
			cols = width
		}
	}
	switch r.run = r.longestRun(); {
	case transposes, cols < minDirectRow, plain && !r.isArg() && cols <= block/4 && axes[last].strides[0] == cols:
		rows = block / cols
	case !r.isArg():
		r.rowByRow, rows, r.run = true, r.run, 1
	}
	r.tiles, r.byColumns, r.width = newTiling(operands, axes, last, rows, across, cols), true, cols
}

// longestRun returns how many rows may be folded one after another.
func (r *reduction[T]) longestRun() int {
	switch {
	case r.isArg():
		return rankRun
	case dtype.Of[T]().IsFloat() && (r.fold == ir.FoldSum || r.fold == ir.FoldProd):
		return columnRun
	default:
		return exactRun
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
