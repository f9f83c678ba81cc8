package operator

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/ops"
)

func scatterRows() map[string]row {
	return map[string]row{
		"Scatter":         {since: 9, in: arity{3, 3}, build: scatterElements},
		"ScatterElements": {since: 11, in: arity{3, 3}, build: scatterElements},
		"ScatterND":       {since: 11, in: arity{3, 3}, build: scatterND},
	}
}

// A scatter returns the matrix x with each row of updates put into the row that a vector names.
type scatter func(c *call, x, rows, updates *Tensor) *Tensor

func (n *node) scatter() scatter {
	type scope = *ops.Scope
	switch n.string("reduction", "none") {
	case "none":
	case "max", "min":
		n.kernel.Traits |= needsInt64
	default:
		n.kernel.Traits |= mayOverflow
	}
	put := choose(n, "reduction", "none", map[string]scatter{
		"none": func(c *call, x, rows, updates *Tensor) *Tensor { return c.IndexPut(x, updates, rows) },
		"add":  func(c *call, x, rows, updates *Tensor) *Tensor { return c.IndexAdd(x, updates, rows) },
		"mul":  combining(scope.Mul), "max": combining(scope.Maximum), "min": combining(scope.Minimum),
		"mean": scatterMean,
	})
	return func(c *call, x, rows, updates *Tensor) *Tensor {
		if x.DType() == dtype.Bool { // whose sum is their or, and whose product is their and
			return c.Cast(put(c, c.Cast(x, dtype.I32), rows, c.Cast(updates, dtype.I32)), dtype.Bool)
		}
		return put(c, x, rows, updates)
	}
}

func scatterElements(n *node) function {
	axis, put := n.int("axis", 0), n.scatter()
	return func(c *call) *Tensor {
		x, index, updates := c.in(0), c.raw(1), c.in(2)
		needSameShape(index, updates)
		at := c.pick(c.positions(x.Shape()...), axis, index)
		return c.reshape(put(c, c.reshape(x, x.Len(), 1), c.reshape(at, at.Len()), c.reshape(updates, at.Len(), 1)), x.Shape()...)
	}
}

func scatterND(n *node) function {
	put := n.scatter()
	return func(c *call) *Tensor {
		x, tuples, updates := c.in(0), c.raw(1), c.in(2)
		indices := coordinates(tuples, x.Rank())
		indexed, entry := x.Shape()[:len(indices)], x.Shape()[len(indices):]
		shape := slices.Concat(indices[0].Shape(), entry)
		need(slices.Equal(updates.Shape(), shape), "the updates have shape %v in place of %v", updates.Shape(), shape)
		at, width := valid(c.Index(c.positions(indexed...), indices...)), intmath.Product(entry)
		return c.reshape(put(c, c.reshape(x, intmath.Product(indexed), width), c.reshape(at, at.Len()), c.reshape(updates, at.Len(), width)), x.Shape()...)
	}
}

func scatterMean(c *call, x, rows, updates *Tensor) *Tensor {
	sums := valid(c.IndexAdd(c.wide(x), c.wide(updates), rows))
	counts := c.IndexAdd(c.Ones(sums.DType(), x.Dim(0), 1), c.Ones(sums.DType(), 1), rows)
	if x.DType().IsFloat() {
		return c.as(c.Div(sums, counts), x.DType())
	}
	return c.as(c.FloorDiv(sums, counts), x.DType())
}

// combining returns the scatter that folds updates into their rows. It sorts them by row,
// and a segmented scan then leaves each row's total in the last of its updates.
func combining(f binaryOp) scatter {
	return func(c *call, x, rows, updates *Tensor) *Tensor {
		count := rows.Len()
		if count == 0 {
			return x
		}
		order := c.ArgSort(rows, 0)
		rows, updates = c.IndexSelect(rows, 0, order), c.IndexSelect(updates, 0, order)
		for gap := 1; gap < count; gap *= 2 {
			sameRow := c.Equal(rows.Narrow(0, gap, count-gap), rows.Narrow(0, 0, count-gap)).Unsqueeze(1)
			later, earlier := updates.Narrow(0, gap, count-gap), updates.Narrow(0, 0, count-gap)
			updates = c.Concat(0, updates.Narrow(0, 0, gap), c.Where(sameRow, f(c.Scope, earlier, later), later))
		}
		// The other updates go to a spare row.
		isLast := c.NotEqual(rows, c.Concat(0, rows.Narrow(0, 1, count-1), c.Full(dtype.I32, -1, 1)))
		targets := c.Where(isLast, rows, c.Scalar(float64(x.Dim(0))))
		totals := f(c.Scope, c.IndexSelect(x, 0, rows), updates)
		return c.IndexPut(c.Pad(x, 0, [2]int{0, 1}, [2]int{}), totals, targets).Narrow(0, 0, x.Dim(0))
	}
}
