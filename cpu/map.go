package cpu

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
)

// planMap sets the last operand to an expression of the others.
func (k *kernel) planMap(expr ir.Expr, operands []operand) {
	k.planTiledMap(k.hoist(expr, operands))
}

func (k *kernel) planTiledMap(expr ir.Expr, operands []operand) {
	p, out := compile(expr, operands), len(operands)-1
	axes := inMemoryOrder(axesOf(operands, 0, operands[out].Rank), out)
	tiles := tileElements(operands, axes, p.block())
	run := isRun(operands, axes) && !p.streaming
	k.addPhase(tiles.count, tiles.area()*p.cost, func(w *worker, from, to int) {
		w.machine.bind(p, tiles.area())
		if run {
			t := tiles.locate(w, from)
			w.machine.storeRun(t, &t.grids[out], min(to*tiles.area(), axes[0].size)-from*tiles.area())
			return
		}
		for i := from; i < to; i++ {
			t := tiles.locate(w, i)
			w.machine.store(t, &t.grids[out])
		}
	})
}

// planDense returns an operand with src's values that is dense and of dtype
// d. If src is not, a phase copies it to scratch memory.
func (k *kernel) planDense(src operand, d dtype.DType) operand {
	if src.DType == d && src.IsDense() {
		return src
	}
	dst := k.temporary(d, src.Shape()...)
	k.planMap(ir.Expr{{Func: ir.Input, DType: src.DType}, {Func: ir.Cast, DType: d}}, []operand{src, dst})
	return dst
}
