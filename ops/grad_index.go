package ops

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// gathering is the rule of an ir.Gather. It adds into the table's gradient in place, so
// a look-up costs its own rows, however large the table.
func (b *backward) gathering() {
	table, index, g := b.inputs[0], b.saved[0], b.g()
	if table.layout.IsBroadcast() {
		sums := b.Zeros(table.dtype, table.layout.Shape()...)
		b.add(table, resultOrError(sums, b.scatterAddRepeatably(sums, index, g)))
	} else {
		b.check(b.scatterAddRepeatably(b.writable(table), index, g))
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

// scatterAddRepeatably adds src into dst along their last axis, with the same rounding
// in every run. A GPU adds in no fixed order, so there the elements that share a position
// are first sorted together, and summed by a segmented scan.
func (s *Scope) scatterAddRepeatably(dst, index, src *tensor.Tensor) error {
	n, size, axis := index.Dim(-1), dst.Dim(-1), dst.Rank()-1
	if err := firstFailure(dst); err != nil || n == 1 || s.onCPU() {
		return s.scatter(ir.Scatter{Add: true}, dst, axis, checkedIndex{values: index}, src)
	}
	order := memoryOrder(layoutOf(src))
	dst, src, axis = dst.Permute(order...), src.Permute(order...), slices.Index(order, axis)
	at := s.positions(index, size).Permute(order...)
	sorted := checkedIndex{values: s.ArgSort(at, axis)}
	at, sums := s.gather(at, axis, sorted), s.gather(src, axis, sorted)
	for reach := 1; reach < n; reach *= 2 {
		// A frame for each step releases its copy of the sums before the next.
		err := s.op("Grad", at).write(sums, func() error {
			var f formula
			own, ahead := sums.Narrow(axis, 0, n-reach), sums.Narrow(axis, reach, n-reach)
			same := f.load(at.Narrow(axis, 0, n-reach)).apply(ir.Equal, f.load(at.Narrow(axis, reach, n-reach)))
			return s.store(own, same.where(f.load(own).add(f.load(ahead)), f.load(own)))
		})
		if err != nil {
			return err
		}
	}
	// The first of each run now has its total.
	var f formula
	firsts, later := s.clone(at), at.Narrow(axis, 1, n-1)
	repeats := f.load(later).apply(ir.Equal, f.load(at.Narrow(axis, 0, n-1)))
	if err := s.store(firsts.Narrow(axis, 1, n-1), repeats.where(f.constant(dtype.I32, float64(size)), f.load(later))); err != nil {
		return err
	}
	return s.scatter(ir.Scatter{Add: true}, dst, axis, checkedIndex{values: firsts}, sums)
}
