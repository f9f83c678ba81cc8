package operator

import "github.com/weftgpu/weft/ops"

func cumulativeRows() map[string]row {
	return map[string]row{
		"CumProd":      {since: 26, in: arity{2, 2}, host: []int{1}, traits: Cheap | mayOverflow, build: cumulative((*ops.Scope).CumProd, 1)},
		"CumSum":       {since: 11, in: arity{2, 2}, host: []int{1}, traits: Cheap | mayOverflow, build: cumulative((*ops.Scope).CumSum, 0)},
		"LogCumSumExp": {since: 29, in: arity{1, 1}, traits: widens, build: logCumSumExp},
	}
}

// cumulative builds a running sum or product, whose value for no elements is the identity.
func cumulative(scan axisOp, identity float64) func(*node) function {
	return func(n *node) function {
		exclusive, backwards := n.flag("exclusive"), n.flag("reverse")
		return func(c *call) *Tensor {
			x := c.in(0)
			axis := axisOf(c.int(1, 0), x.Rank())
			if backwards {
				x = reversed(x, axis)
			}
			if exclusive && x.Len() > 0 {
				widths := make([][2]int, x.Rank())
				widths[axis] = [2]int{1, -1}
				x = c.padOrCrop(x, identity, widths)
			}
			totals := c.narrowed(scan(c.Scope, x, axis), x)
			if backwards {
				return reversed(totals, axis)
			}
			return totals
		}
	}
}

// logCumSumExp combines entries at doubling distances. One shift by the greatest entry
// would not do, since the earlier sums would underflow.
func logCumSumExp(n *node) function {
	axis := n.int("axis", 0)
	return func(c *call) *Tensor {
		x := c.in(0)
		size := x.Dim(axisOf(axis, x.Rank()))
		for gap := 1; gap < size && x.Len() > 0; gap *= 2 {
			a, b := x.Narrow(axis, 0, size-gap), x.Narrow(axis, gap, size-gap)
			greater := c.Maximum(a, b)
			sum := c.Add(greater, c.Log1p(c.Exp(c.Sub(c.Minimum(a, b), greater))))
			x = c.Concat(axis, x.Narrow(axis, 0, gap), c.Where(c.IsInf(greater), greater, sum))
		}
		return x
	}
}
