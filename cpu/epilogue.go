package cpu

import (
	"slices"

	"github.com/weftgpu/weft/cpu/internal/prefetch"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
)

// An epilogue turns the sums of a product or a convolution into its output.
type epilogue struct {
	program  *program
	operands []operand // the expression's inputs, then the output
	block    int
	trivial  bool // the output is the sums as they are
}

// minEpilogueRow is the length from which rows of sums are finished block by block.
const minEpilogueRow = 16

// planGemmAndEpilogue leaves the epilogue to a map over the output if the product's
// blocks would suit it badly: if their rows are tiny, or an input crosses them.
func (k *kernel) planGemmAndEpilogue() {
	expr, rest := k.op.Expr, k.operands[2:]
	out, sums := rest[len(rest)-1], ir.Wide(k.operands[0].DType)
	crosses := func(o operand) bool { return abs(o.Stride(-1)) > 1 && abs(o.Stride(-2)) == 1 && out.Stride(-1) == 1 }
	awkward := out.Len() >= minHoistElements && (out.Dim(-1) < minEpilogueRow || slices.ContainsFunc(rest, crosses))
	if !awkward || expr.IsLeaf(ir.Acc) || !newEpilogue(expr, rest).canGatherSums(sums) {
		k.planGemm(expr, k.operands, k.algorithm)
		return
	}
	k.planGemm(ir.Expr{{Func: ir.Acc, DType: sums}}, []operand{k.operands[0], k.operands[1], out}, k.algorithm)
	k.planEpilogueAsMap(expr, out)
}

// planEpilogueAsMap runs the op's epilogue on sums that stand in memory, in the output's shape.
func (k *kernel) planEpilogueAsMap(expr ir.Expr, sums operand) {
	expr = slices.Clone(expr)
	for i := range expr {
		if expr[i].Func == ir.Acc {
			expr[i] = ir.Node{Func: ir.Input, DType: sums.DType}
		}
	}
	k.planMap(expr, append([]operand{sums, sums}, k.operands[2:]...)) // the sums take the factors' places
}

// newEpilogue takes the operands that follow the two factors.
func newEpilogue(expr ir.Expr, operands []operand) *epilogue {
	expr = slices.Clone(expr)
	for i := range expr {
		if expr[i].Func == ir.Input {
			expr[i].Args[0] -= 2
		}
	}
	p := compile(expr, operands)
	p.streaming = false // what follows a block of sums is not what comes next
	return &epilogue{p, slices.Clone(operands), min(p.block(), operands[len(operands)-1].Len()), expr.IsLeaf(ir.Acc)}
}

func (e *epilogue) output() *operand { return &e.operands[len(e.operands)-1] }

// canGatherSums reports whether sums of a dtype may build up in the output:
// not if it is of another, or is still to be read.
func (e *epilogue) canGatherSums(d dtype.DType) bool {
	return e.output().DType == d && !slices.ContainsFunc(e.operands, func(o operand) bool { return o.InPlace })
}

// finish runs on rows×cols sums. For each operand, at holds the grid that
// starts at the first of them.
func (e *epilogue) finish(w *worker, sums *grid, at *[maxGrids]grid, rows, cols int) {
	w.machine.bind(e.program, e.block)
	t, out := &w.tile, len(e.operands)-1
	at[accGrid] = *sums
	height, width, byRows := 1, min(cols, e.block), e.goesByRows(at, cols)
	if byRows {
		height = rows
	} else if cols < minDirectRow || at[out].colStride != 1 {
		width = min(width, minDirectRow)
		height = e.block / width
	}
	for row := 0; row < rows; row += height {
		for col := 0; col < cols; col += width {
			t.rows, t.cols = min(height, rows-row), min(width, cols-col)
			for i := range e.operands {
				t.grids[i] = at[i].from(row, col)
			}
			if t.grids[accGrid] = sums.from(row, col); byRows {
				e.finishRows(&w.machine, t, &t.grids[out])
			} else {
				w.machine.store(t, &t.grids[out])
			}
		}
	}
}

// goesByRows reports whether finishRows can take a block: each operand's rows are
// runs, long enough to be worth a call each.
func (e *epilogue) goesByRows(at *[maxGrids]grid, cols int) bool {
	p, out, shortest := e.program, &at[len(e.operands)-1], minDirectRow/2
	if out.rowStride == cols { // a tile of several such rows needs no copy either
		shortest = minDirectRow
	}
	return cols >= shortest && len(p.steps) > 0 && out.colStride == 1 &&
		!slices.ContainsFunc(p.sources, func(s source) bool { return s.iota || at[s.grid].colStride != 1 })
}

// leadRows is how far ahead finishRows prefetches. The rows of a residual are too
// short, and too far apart, for the processor to foresee them.
const leadRows = 4

// finishRows runs the program on each row of a tile where it lies, with no copy.
func (e *epilogue) finishRows(m *machine, t *tile, out *grid) {
	steps, values := e.program.steps, m.values
	for row := range t.rows {
		for _, s := range e.program.sources {
			g := &t.grids[s.grid]
			if values[s.register] = g.at(row, 0); s.grid != accGrid && g.rowStride != 0 {
				prefetch.Lines(uintptr(values[s.register])+uintptr(leadRows*g.rowStride*g.size), t.cols*g.size/prefetch.LineSize)
			}
		}
		for i := range steps {
			s, dst := &steps[i], values[steps[i].dst]
			if i == len(steps)-1 {
				dst = out.at(row, 0)
			}
			s.loop(dst, values[s.args[0]], values[s.args[1]], values[s.args[2]], t.cols)
		}
	}
}
