package operator

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/tensor"
)

func selectionRows() map[string]row {
	return map[string]row{
		"Compress": {since: 9, in: arity{2, 2}, traits: Eager, build: compress},
		"NonZero":  {since: 9, in: arity{1, 1}, traits: Eager, build: plain(nonZero)},
		"TopK":     {in: arity{2, 2}, out: 2, host: []int{1}, traits: needsInt64, build: topK},
		"Unique":   {since: 11, in: arity{1, 1}, out: 4, traits: Eager, build: unique},
	}
}

func nonZero(c *call) *Tensor { return c.Cast(c.NonZero(c.Cast(c.in(0), dtype.Bool)).T(), dtype.I64) }

// axisOrFlat reads an optional axis. It returns a function that gives the first input with that axis,
// or else as a vector.
func (n *node) axisOrFlat() func(*call) (x *Tensor, axis int) {
	hasAxis, axis := n.has("axis"), n.int("axis", 0)
	return func(c *call) (*Tensor, int) {
		x := c.in(0)
		if !hasAxis {
			x = c.reshape(x, x.Len())
		}
		return x, axisOf(axis, x.Rank())
	}
}

func compress(n *node) function {
	input := n.axisOrFlat()
	return func(c *call) *Tensor {
		x, axis := input(c)
		return c.IndexSelect(x, axis, c.NonZero(c.ranked(1, 1, 1)).Select(1, 0))
	}
}

func topK(n *node) function {
	axis, largest, k := n.int("axis", -1), n.flagOn("largest"), 0
	n.hint("sorted") // the result always is
	if n.opset < 10 {
		n.require("k")
		n.in, k = arity{1, 1}, n.int("k", 0)
	}
	return func(c *call) *Tensor {
		x, k := c.in(0), c.int(1, k)
		size := x.Dim(axisOf(axis, x.Rank()))
		need(0 <= k && k <= size, "k is %d for an axis of size %d", k, size)
		var values, indices *Tensor
		if largest {
			values, indices = c.TopK(x, k, axis)
		} else {
			indices = c.ArgSort(x, axis).Narrow(axis, 0, k)
			values = c.Gather(x, axis, indices)
		}
		c.set(1, c.Cast(indices, dtype.I64))
		return values
	}
}

// unique groups equal entries on the host, and takes the first of each group on the device.
func unique(n *node) function {
	input, sorted := n.axisOrFlat(), n.flagOn("sorted")
	return func(c *call) *Tensor {
		x, axis := input(c)
		need(x.Len() > 0 || x.Dim(axis) == 0, "the entries of shape %v are empty", x.Shape())
		groups := groupEqual(x.Dim(axis), c.entryOrder(moveAxis(x, axis, 0)))
		if !sorted {
			slices.SortFunc(groups, func(a, b []int) int { return cmp.Compare(a[0], b[0]) })
		}
		inverse := make([]int, x.Dim(axis))
		for g, group := range groups {
			for _, entry := range group {
				inverse[entry] = g
			}
		}
		firsts := c.upload(int64s(mapped(groups, func(group []int) int { return group[0] }), len(groups)))
		c.set(1, firsts)
		c.set(2, c.upload(int64s(inverse, len(inverse))))
		c.set(3, c.upload(int64s(mapped(groups, func(group []int) int { return len(group) }), len(groups))))
		return c.IndexSelect(x, axis, firsts)
	}
}

// entryOrder reads x, and returns the lexicographic order of the entries of its first axis, with NaN last.
func (c *call) entryOrder(x *Tensor) func(i, j int) int {
	width := intmath.Product(x.Shape()[1:])
	if !x.DType().IsFloat() {
		ints, err := tensor.ReadAs[int64](Context(c.Scope), x)
		check(err)
		return func(i, j int) int { return slices.Compare(ints[i*width:][:width], ints[j*width:][:width]) }
	}
	floats, err := tensor.ReadAs[float64](Context(c.Scope), x)
	check(err)
	nanLast := func(a, b float64) int { return cmp.Compare(-b, -a) }
	return func(i, j int) int {
		return slices.CompareFunc(floats[i*width:][:width], floats[j*width:][:width], nanLast)
	}
}

// groupEqual returns the positions of equal entries among n, with the groups in order and each ascending.
func groupEqual(n int, compare func(i, j int) int) (groups [][]int) {
	order := span(0, n)
	slices.SortStableFunc(order, compare)
	for start, end := 0, 0; start < n; start = end {
		for end < n && compare(order[start], order[end]) == 0 {
			end++
		}
		groups = append(groups, order[start:end])
	}
	return groups
}
