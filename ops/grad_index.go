package ops

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// gathering is the rule of an ir.Gather. It adds into the table's gradient in place, so
// a look-up costs its own rows, however large the table.
func (b *backward) gathering() {
	table, g := b.inputs[0], b.g()
	addInto := func(sums *tensor.Tensor) error {
		return b.scatter(ir.Scatter{Add: true}, sums, g.Rank()-1, checkedIndex{values: b.saved[0]}, g)
	}
	if table.layout.IsBroadcast() {
		sums := b.Zeros(table.dtype, table.layout.Shape()...)
		b.add(table, resultOrError(sums, addInto(sums)))
	} else {
		b.check(addInto(b.writable(table)))
	}
}

// scattering is the rule of an ir.Scatter, whose third input is the table as it was.
func (b *backward) scattering(adds bool) {
	src, table, g := b.inputs[0], b.inputs[2], b.g()
	last, index := g.Rank()-1, checkedIndex{values: b.saved[0]}
	if src.tracked() {
		var f formula
		picked := f.load(b.gather(g, last, index))
		b.add(src, b.evaluate(isOutside(f.load(index.values), g.Dim(last)).where(picked.constant(0), picked)))
	}
	if !table.tracked() {
		return
	}
	if !adds {
		g = b.cloneInOrder(g)
		b.check(b.scatter(ir.Scatter{}, g, last, index, b.Zeros(g.DType())))
	}
	b.add(table, g)
}

// positions returns the distinct rows of some indices as int32 positions on an axis of a
// given size. An index that is out of range becomes size, which kernels skip.
func (s *Scope) positions(index *tensor.Tensor, size int) *tensor.Tensor {
	var f formula
	rows := distinct(index)
	end := f.constant(dtype.I32, float64(size))
	at := f.load(rows.BroadcastTo(shapeWith(rows, -1, index.Dim(-1))...)).apply(ir.Index, end)
	return s.evaluate(at.less(at.constant(0)).where(end, at))
}

// withoutRepeats returns the indices of a scatter with all but one of those that share a
// position put out of range. The gradient has to know which of them wins.
func (s *Scope) withoutRepeats(index *tensor.Tensor, size int) *tensor.Tensor {
	if index.Dim(-1) == 1 {
		return index
	}
	var f formula
	last, at := index.Rank()-1, checkedIndex{values: s.positions(index, size)}
	places := s.evaluate(new(formula).load(s.iota(dtype.I32, layout.Dense(index.Dim(-1)))))
	winners := s.Zeros(dtype.I32, shapeWith(at.values, last, size)...)
	f.check(s.scatter(ir.Scatter{}, winners, last, at, places))
	won := f.load(s.gather(winners, last, at)).apply(ir.Equal, f.load(places))
	return s.evaluate(won.where(f.load(at.values), f.constant(dtype.I32, float64(size)))).BroadcastTo(shapeOf(index)...)
}
