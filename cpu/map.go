package cpu

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
)

// planMap sets the last operand to an expression of the others.
func (k *kernel) planMap(expr ir.Expr, operands []operand) {
	k.planTiledMap(k.hoist(expr, operands))
}

func (k *kernel) planTiledMap(expr ir.Expr, operands []operand) {
	operands = forwards(operands)
	p, out := compile(expr, operands), len(operands)-1
	axes := inMemoryOrder(axesOf(operands, 0, operands[out].Rank), out)
	tiles := tileElements(operands, axes, p.block(), p.isCopy())
	p.useScalars(&tiles.first)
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

// forwards reverses each axis along which most operands step backwards, since only
// those that step forwards are used where they lie.
func forwards(operands []operand) []operand {
	operands = slices.Clone(operands)
	for a, size := range operands[0].Shape() {
		votes := 0
		for i := range operands {
			votes += cmp.Compare(operands[i].Strides[a], 0)
		}
		for i := 0; i < len(operands) && votes < 0; i++ {
			o := &operands[i]
			o.Offset, o.Strides[a] = o.Offset+(size-1)*o.Strides[a], -o.Strides[a]
		}
	}
	return operands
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
