package ops

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// Cast converts x to another dtype. Floats round to nearest, ties to even. A
// float becomes an integer by truncation, saturating at the integer's limits,
// with NaN as 0. An integer wraps into a narrower one, and is true unless 0.
func (s *Scope) Cast(x *tensor.Tensor, dt dtype.DType) *tensor.Tensor {
	return s.op("Cast", x).result(func() *tensor.Tensor {
		if x.DType() == dt {
			return s.clone(x)
		}
		if err := checkDType(ir.Any, dt); err != nil {
			return fail(err)
		}
		var f formula
		if isConstant(x) { // not by way of float32, which would round it
			return s.evaluate(f.convertConstant(x, dt))
		}
		return s.evaluate(f.load(x).cast(dt))
	})
}

// Contiguous returns a copy of x whose elements lie in row-major order.
func (s *Scope) Contiguous(x *tensor.Tensor) *tensor.Tensor {
	return s.op("Contiguous", x).result(func() *tensor.Tensor { return s.clone(x) })
}

// Reshape returns x's elements under another shape, in which one size may be
// -1 for whatever is left. The result acts as a copy; if x is already in
// row-major order, the two share memory until one is written (copy-on-write).
func (s *Scope) Reshape(x *tensor.Tensor, shape ...int) *tensor.Tensor {
	return s.op("Reshape", x).result(func() *tensor.Tensor {
		l, err := layoutOf(x).Infer(shape)
		if err != nil {
			return fail(err)
		}
		return view(s.clone(x), l)
	})
}

// Flatten is a [Scope.Reshape] that merges the axes from first to last, both
// included, as PyTorch's flatten does. Flatten(x, 0, -1) gives a vector, also
// for rank 0, and Flatten(x, 1, -1) keeps a batch axis.
func (s *Scope) Flatten(x *tensor.Tensor, first, last int) *tensor.Tensor {
	return s.op("Flatten", x).result(func() *tensor.Tensor {
		shape := x.Shape()
		if len(shape) == 0 {
			shape = []int{1}
		}
		from, firstErr := layout.Axis(first, len(shape))
		to, lastErr := layout.Axis(last, len(shape))
		if err := cmp.Or(firstErr, lastErr); err != nil {
			return fail(err)
		}
		if from > to {
			return fail(shapeError("axis %d comes after axis %d in shape %v", first, last, x.Shape()))
		}
		return s.Reshape(x, slices.Replace(shape, from, to+1, intmath.Product(shape[from:to+1]))...)
	})
}

// reshaped is Reshape for use within an op: it returns a view of x if it can.
func (s *Scope) reshaped(x *tensor.Tensor, shape ...int) *tensor.Tensor {
	if l, ok := layoutOf(x).Reshape(shape...); ok {
		return view(x, l)
	}
	return s.Reshape(x, shape...)
}

// Flip reverses the given axes of x, or all if none is given.
func (s *Scope) Flip(x *tensor.Tensor, axes ...int) *tensor.Tensor {
	return s.op("Flip", x).result(func() *tensor.Tensor {
		set, err := chosenAxes(x.Rank(), axes)
		if err != nil {
			return fail(err)
		}
		for a := range x.Rank() {
			if set[a] {
				x = reversed(x, a)
			}
		}
		return s.clone(x)
	})
}

// chosenAxes checks a list of axes. An empty list means all of them.
func chosenAxes(rank int, axes []int) (layout.AxisSet, error) {
	set, err := layout.SetOf(axes, rank)
	for a := range rank {
		set[a] = set[a] || len(axes) == 0
	}
	return set, err
}

// Repeat concatenates copies of x, counts[i] along axis i, as NumPy's tile
// does. If there are fewer counts than axes they apply to the last ones, and if
// there are more, x gains leading axes.
func (s *Scope) Repeat(x *tensor.Tensor, counts ...int) *tensor.Tensor {
	return s.op("Repeat", x).result(func() *tensor.Tensor {
		for range len(counts) - x.Rank() {
			x = x.Unsqueeze(0)
		}
		if !slices.ContainsFunc(counts, func(count int) bool { return count != 1 }) {
			return s.clone(x)
		}
		for i, count := range slices.Backward(counts) {
			if axis := x.Rank() - len(counts) + i; count != 1 && axis >= 0 {
				x = s.repeat(x, axis, axis, count)
			}
		}
		return x
	})
}

// RepeatInterleave repeats each entry along an axis count times before the
// next, as NumPy's repeat does.
func (s *Scope) RepeatInterleave(x *tensor.Tensor, axis, count int) *tensor.Tensor {
	return s.op("RepeatInterleave", x).alongAxis(x, axis, func(axis int) *tensor.Tensor {
		return s.repeat(x, axis, axis+1, count)
	})
}

// repeat makes an axis count times as long. It views x as blocks, which span the
// axes from blockAxis onwards, and writes each block count times in a row.
func (s *Scope) repeat(x *tensor.Tensor, axis, blockAxis, count int) *tensor.Tensor {
	if count < 0 {
		return fail(argumentError("the count %d is negative", count))
	}
	outer, inner := intmath.Product(shapeOf(x)[:blockAxis]), intmath.Product(shapeOf(x)[blockAxis:])
	copies := s.clone(s.reshaped(x, outer, 1, inner).BroadcastTo(outer, count, inner))
	return copies.View(shapeWith(x, axis, x.Dim(axis)*count)...)
}

// Diagonal returns the elements of x whose index on axis2 is offset more than that on axis1,
// as NumPy's diagonal does. The two axes go, and the diagonal becomes the last.
func (s *Scope) Diagonal(x *tensor.Tensor, offset, axis1, axis2 int) *tensor.Tensor {
	return s.op("Diagonal", x).result(func() *tensor.Tensor {
		both, err := layout.SetOf([]int{axis1, axis2}, x.Rank())
		if err != nil {
			return fail(err)
		}
		l, rows, columns := layoutOf(x), x.Dim(axis1), x.Dim(axis2)
		offset := max(-rows, min(offset, columns))
		row, column := max(-offset, 0), max(offset, 0)
		moved := l.MoveLast(both)
		diagonal := moved.Axes(0, x.Rank()-2)
		diagonal.Offset += row*l.Stride(axis1) + column*l.Stride(axis2)
		diagonal.Push(min(rows-row, columns-column), l.Stride(axis1)+l.Stride(axis2))
		return s.clone(view(x, diagonal))
	})
}

// Tril keeps the lower triangle of x's last two axes and zeroes the rest. It
// reaches up to the main diagonal if diagonal is 0, further if that is positive.
func (s *Scope) Tril(x *tensor.Tensor, diagonal int) *tensor.Tensor {
	return s.triangle("Tril", x, diagonal, func(own, edge term) term { return own.apply(ir.LessEqual, edge) })
}

// Triu keeps the upper triangle of x's last two axes and zeroes the rest. It
// reaches down to the main diagonal if diagonal is 0, further if that is negative.
func (s *Scope) Triu(x *tensor.Tensor, diagonal int) *tensor.Tensor {
	return s.triangle("Triu", x, diagonal, func(own, edge term) term { return edge.apply(ir.LessEqual, own) })
}

// triangle zeroes each element unless keeps holds for the number of its own
// diagonal and that of the triangle's edge.
func (s *Scope) triangle(name string, x *tensor.Tensor, diagonal int, keeps func(own, edge term) term) *tensor.Tensor {
	return s.op(name, x).result(func() *tensor.Tensor {
		if x.Rank() < 2 {
			return fail(shapeError("needs two axes or more, not shape %v", x.Shape()))
		}
		var f formula
		rows, columns := x.Dim(-2), x.Dim(-1)
		own, value := f.load(s.diagonals(rows, columns)), f.load(x)
		edge := own.constant(float64(max(-rows, min(diagonal, columns))))
		return s.evaluate(keeps(own, edge).where(value, value.constant(0)))
	})
}
