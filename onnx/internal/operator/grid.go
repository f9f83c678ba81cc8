package operator

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
)

func samplingRows() map[string]row {
	return map[string]row{
		"AffineGrid": {since: 20, in: arity{2, 2}, host: []int{1}, traits: widens, build: affineGrid},
		"GridSample": {since: 16, in: arity{2, 2}, traits: widens, build: gridSample},
	}
}

func affineGrid(n *node) function {
	alignCorners := n.flag("align_corners")
	return func(c *call) *Tensor {
		theta, size := c.ranked(0, 3, 3), c.ints(1)
		rank := theta.Dim(1)
		need(len(size) == rank+2 && theta.Dim(2) == rank+1 && theta.Dim(0) == size[0], "matrices of shape %v do not fit the size %v", theta.Shape(), size)
		// A grid holds x first, and so counts the axes backwards.
		column := func(i int) *Tensor {
			return c.reshape(theta.Select(2, i), slices.Concat(size[:1], ones(rank), []int{rank})...)
		}
		grid := column(rank)
		for axis, length := range size[2:] {
			at := c.Cast(c.positions(alongAxis(length, 1+axis, rank+2)...), theta.DType())
			if alignCorners && length > 1 { // one pixel has no corners to align, and lies in the middle
				at = c.plus(c.times(at, 2/float64(length-1)), -1)
			} else {
				at = c.plus(c.times(c.plus(at, 0.5), 2/float64(length)), -1)
			}
			grid = c.Add(grid, c.Mul(at, column(rank-1-axis)))
		}
		return grid
	}
}

// A sampler is the attributes of GridSample.
type sampler struct {
	mode, padding string
	alignCorners  bool
}

// A tap is one of the pixels that each sample reads, and its weight.
type tap struct{ index, weight *Tensor }

func gridSample(n *node) function {
	g := sampler{padding: n.oneOf("padding_mode", "zeros", "border", "reflection"), alignCorners: n.flag("align_corners")}
	g.mode = choose(n, "mode", "linear", map[string]string{
		"nearest": "nearest", "linear": "linear", "bilinear": "linear", "cubic": "cubic", "bicubic": "cubic",
	})
	return func(c *call) *Tensor {
		x := c.ranked(0, 3, 2+maxWindowAxes)
		grid, rank := c.ranked(1, x.Rank(), x.Rank()), x.Rank()-2
		need(grid.Dim(0) == x.Dim(0) && grid.Dim(-1) == rank, "a grid of shape %v does not fit images of shape %v", grid.Shape(), x.Shape())
		samples := grid.Shape()[1 : 1+rank]
		grid = c.reshape(grid, x.Dim(0), 1, intmath.Product(samples), rank)
		taps := g.taps(c, grid.Select(-1, rank-1), x.Dim(2))
		for axis := 1; axis < rank; axis++ {
			taps = c.combine(taps, g.taps(c, grid.Select(-1, rank-1-axis), x.Dim(2+axis)), x.Dim(2+axis))
		}
		pixels := c.reshape(x, x.Dim(0), x.Dim(1), intmath.Product(x.Shape()[2:]))
		y := c.throughFloats(pixels, func(pixels *Tensor) *Tensor {
			sum := c.Scalar(0)
			for _, t := range taps {
				weight := c.as(t.weight, pixels.DType()) // where it is 0, an infinite pixel must not count
				sum = c.Add(sum, c.Where(c.Equal(weight, c.Scalar(0)), weight, c.Mul(weight, c.Gather(pixels, 2, t.index))))
			}
			return sum
		})
		return c.reshape(y, slices.Concat(x.Shape()[:2], samples)...)
	}
}

// combine returns the taps of some axes and one more, of a given size.
func (c *call) combine(outer, inner []tap, size int) (taps []tap) {
	for _, o := range outer {
		for _, i := range inner {
			taps = append(taps, tap{c.Add(c.times(o.index, float64(size)), i.index), c.Mul(o.weight, i.weight)})
		}
	}
	return taps
}

// taps returns those along an axis of some size, for coordinates in which it spans -1 to 1.
func (g *sampler) taps(c *call, coordinates *Tensor, size int) []tap {
	at := c.plus(c.times(c.plus(coordinates, 1), float64(size)/2), -0.5)
	if g.alignCorners {
		at = c.times(c.plus(coordinates, 1), float64(size-1)/2)
	}
	if g.mode == "nearest" {
		return []tap{g.padded(c, c.Round(at), c.OnesLike(at), size)}
	}
	before := c.Floor(at)
	fraction := c.Sub(at, before)
	rest := c.Sub(c.Scalar(1), fraction)
	if g.mode == "linear" {
		return []tap{g.padded(c, before, rest, size), g.padded(c, c.plus(before, 1), fraction, size)}
	}
	// Keys's cubic, at a distance of d within the nearest two pixels, and of 1 + d beyond them.
	const a = -0.75
	near := func(d *Tensor) *Tensor { return c.plus(c.Mul(c.Mul(d, d), c.plus(c.times(d, a+2), -(a+3))), 1) }
	far := func(d, complement *Tensor) *Tensor { return c.times(c.Mul(d, c.Mul(complement, complement)), a) }
	weights := []*Tensor{far(fraction, rest), near(fraction), near(rest), far(rest, fraction)}
	return mapped(span(0, 4), func(i int) tap { return g.padded(c, c.plus(before, float64(i-1)), weights[i], size) })
}

// padded returns the tap at a whole position, which may lie outside the axis.
func (g *sampler) padded(c *call, at, weight *Tensor, size int) tap {
	last := float64(size - 1)
	switch g.padding {
	case "zeros":
		weight = c.Where(c.Or(c.Less(at, c.Scalar(0)), c.Greater(at, c.Scalar(last))), c.Scalar(0), weight)
	case "reflection":
		period, mirror := 2*float64(size), 2*last+1
		if g.alignCorners {
			period, mirror = max(2*last, 1), 2*last
		}
		at = c.Mod(at, c.Scalar(period))
		at = c.Minimum(at, c.Sub(c.Scalar(mirror), at))
	}
	return tap{c.Cast(c.Clamp(at, c.Scalar(0), c.Scalar(last)), dtype.I32), weight}
}
