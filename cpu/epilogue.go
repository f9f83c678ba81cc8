package cpu

import (
	"slices"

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
	height, width := 1, min(cols, e.block)
	if cols < minDirectRow || at[out].colStride != 1 {
		width = min(width, minDirectRow)
		height = e.block / width
	}
	for row := 0; row < rows; row += height {
		for col := 0; col < cols; col += width {
			t.rows, t.cols = min(height, rows-row), min(width, cols-col)
			for i := range e.operands {
				t.grids[i] = at[i].from(row, col)
			}
			t.grids[accGrid] = sums.from(row, col)
			w.machine.store(t, &t.grids[out])
		}
	}
}
