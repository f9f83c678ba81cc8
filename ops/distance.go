package ops

import (
	"cmp"
	"math"
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// A Metric is a measure of the distance between two points.
type Metric int

// The metrics, with SciPy's names for them.
const (
	Euclidean        Metric = iota // euclidean: the root of the sum of the squared differences
	SquaredEuclidean               // sqeuclidean: that sum
	Manhattan                      // cityblock: the sum of the differences' magnitudes
	Chebyshev                      // chebyshev: the greatest of those
	CosineDistance                 // cosine: 1 minus the cosine of the angle between them, or NaN if one is 0
)

// DistanceOptions describe a [Scope.PairwiseDistances].
type DistanceOptions struct {
	Metric Metric
}

// PairwiseDistances returns the distance [..., M, N] from each of the points a [..., M, D] to each
// of b [..., N, D], as SciPy's and PyTorch's cdist do. They are floats of one dtype, and their
// leading axes broadcast.
//
// Equal points are exactly 0 apart. The error of a distance is relative to that distance, however
// near the points are and however far from the origin, except that of a cosine distance, which is
// relative to its square root. A Euclidean distance overflows or underflows only where the true one
// does. Neither the op nor its gradient stores all M·N·D differences. A distance of 0 has a
// gradient of 0.
func (s *Scope) PairwiseDistances(a, b *tensor.Tensor, opts DistanceOptions) *tensor.Tensor {
	return s.op("PairwiseDistances", a, b).result(func() *tensor.Tensor {
		batch, err := layout.Broadcast(leadingShape(a, 2), leadingShape(b, 2))
		switch {
		case err != nil || a.Rank() < 2 || b.Rank() < 2 || a.Dim(-1) != b.Dim(-1):
			return fail(shapeError("needs points [... M D] and [... N D], not %v and %v", a.Shape(), b.Shape()))
		case a.DType() != b.DType():
			return fail(dtypeError("dtypes differ: %v and %v", a.DType(), b.DType()))
		case opts.Metric < 0 || opts.Metric > CosineDistance:
			return fail(argumentError("there is no metric %d", opts.Metric))
		}
		shape := slices.Concat(batch.Shape(), []int{a.Dim(-2), b.Dim(-2)})
		if err := cmp.Or(checkDType(ir.Floats, a.DType()), layout.Check(shape)); err != nil {
			return fail(err)
		}
		if slices.Contains(shape, 0) || a.Dim(-1) == 0 {
			if opts.Metric == CosineDistance { // a point with no coordinates has no direction
				return s.Full(a.DType(), math.NaN(), shape...)
			}
			return s.Zeros(a.DType(), shape...)
		}
		points := func(x *tensor.Tensor) *tensor.Tensor {
			if x = s.widened(x); opts.Metric == CosineDistance {
				x = s.directions(x)
			}
			return s.reshaped(broadcastBatch(x, batch.Shape(), 2), batch.Len(), x.Dim(-2), x.Dim(-1))
		}
		var d *tensor.Tensor
		if opts.Metric == CosineDistance { // for unit vectors 1 − a·b is ½|a − b|², which does not cancel
			d = s.evaluate(new(formula).load(s.distances(points(a), points(b), SquaredEuclidean)).times(0.5))
		} else {
			d = s.distances(points(a), points(b), opts.Metric)
		}
		return s.asDType(d, a.DType()).View(shape...)
	})
}

// directions divides each point by its length.
func (s *Scope) directions(x *tensor.Tensor) *tensor.Tensor {
	if firstFailure(x) != nil {
		return x
	}
	length, scale := s.scaledNorm(x, []int{-1}, true)
	scaled := scaledBy(x, scale, []int{-1})
	return s.evaluate(scaled.div(scaled.f.load(s.evaluate(length).Unsqueeze(-1))))
}

// Distances are computed for a block of a's points at a time, which bounds the temporaries.
const (
	distancesAtOnce = 1 << 21
	minDistanceRows = 64 // with fewer, the time would go to reading all of b for each block
)

// distances takes points [B, M, D] and [B, N, D] of a wide dtype, and attaches the gradient's rule.
func (s *Scope) distances(a, b *tensor.Tensor, metric Metric) *tensor.Tensor {
	if err := firstFailure(a, b); err != nil {
		return fail(err)
	}
	from, measure := s.detached(a), s.distancesTo(s.detached(b), metric)
	m, rows := a.Dim(1), max(distancesAtOnce/(b.Dim(0)*b.Dim(1)), minDistanceRows)
	var out *tensor.Tensor
	if m <= rows {
		out = measure(from)
	} else {
		out = s.empty(a.DType(), a.Dim(0), m, b.Dim(1))
		for first := 0; first < m && firstFailure(out) == nil; first += rows {
			n := min(rows, m-first)
			block := s.op("PairwiseDistances").result(func() *tensor.Tensor { return measure(from.Narrow(1, first, n)) })
			out = resultOrError(out, s.Assign(out.Narrow(1, first, n), block))
			block.Release()
		}
	}
	return resultOrError(out, s.attach(operation{
		inputs: []*tensor.Tensor{a, b}, outputs: []*tensor.Tensor{out}, saved: []*tensor.Tensor{a, b, out},
		rule: func(b *backward) { b.pairwise(metric) },
	}))
}

// distancesTo prepares b, and returns the function that measures from some points to it.
func (s *Scope) distancesTo(b *tensor.Tensor, metric Metric) func(a *tensor.Tensor) *tensor.Tensor {
	if s.onCPU() && (metric == Euclidean || metric == SquaredEuclidean) {
		return s.estimatedDistancesTo(b, metric)
	}
	b = s.byColumns(b)
	return func(a *tensor.Tensor) *tensor.Tensor {
		features := []int{3}
		switch metric {
		case Manhattan:
			return s.reduce(ir.FoldSum, differences(a, b).apply(ir.Abs), features)
		case Chebyshev:
			return s.reduce(ir.FoldMax, differences(a, b).apply(ir.Abs), features)
		case SquaredEuclidean:
			return s.reduce(ir.FoldSum, differences(a, b).squared(), features)
		default: // each pair is scaled for itself, as in Norm
			var f, g formula
			scale := s.scaleFor(f.load(s.reduce(ir.FoldMax, differences(a, b).apply(ir.Abs), features)), a.DType(), true)
			d := differences(a, b)
			sums := s.reduce(ir.FoldSum, d.mul(d.f.load(scale.Unsqueeze(3))).squared(), features)
			return s.evaluate(g.load(sums).apply(ir.Sqrt).div(g.load(scale)))
		}
	}
}

// byColumns lays points out so that neighbouring results read neighbouring memory. It leaves those that
// the CPU sums faster one by one.
func (s *Scope) byColumns(points *tensor.Tensor) *tensor.Tensor {
	const longPoint = 64
	if s.onCPU() && points.Dim(2) >= min(longPoint, points.Dim(1)) {
		return s.clone(points)
	}
	return s.clone(points.T()).T()
}

// differences starts a formula [B, M, N, D] with a coordinate of a point of a, less that of one of b.
func differences(a, b *tensor.Tensor) term {
	f := new(formula)
	return f.load(a.Unsqueeze(2)).sub(f.load(b.Unsqueeze(1)))
}

// pairwise is the rule of distances. Each gradient is one reduction over the other set of points.
func (b *backward) pairwise(metric Metric) {
	x, y, d, g := b.saved[0], b.saved[1], b.saved[2], b.g()
	switch metric {
	case Euclidean: // where the distance is 0 so are the differences, and any other divisor will do
		v := new(formula).load(d)
		d = b.evaluate(v.is(0).where(v.constant(1), v))
	case Chebyshev: // ties share the gradient, as in Max
		diff := differences(x, y)
		isPeak := diff.apply(ir.Abs).apply(ir.Equal, diff.f.load(d.Unsqueeze(3)))
		g = b.Div(g, b.reduce(ir.FoldSum, isPeak.cast(d.DType()), []int{3}))
	default:
	}
	slope := func(from, to, d, g *tensor.Tensor) *tensor.Tensor {
		diff := differences(from, to)
		switch load := diff.f.load; metric {
		case Euclidean:
			diff = diff.div(load(d.Unsqueeze(3)))
		case Manhattan:
			diff = diff.apply(ir.Sign)
		case Chebyshev:
			diff = diff.apply(ir.Abs).apply(ir.Equal, load(d.Unsqueeze(3))).where(diff.apply(ir.Sign), diff.constant(0))
		default:
			diff = diff.times(2)
		}
		return b.reduce(ir.FoldSum, diff.mul(diff.f.load(g.Unsqueeze(3))), []int{2})
	}
	if b.inputs[0].tracked() {
		b.add(b.inputs[0], slope(x, y, d, g))
	}
	if b.inputs[1].tracked() {
		b.add(b.inputs[1], slope(y, x, d.T(), g.T()))
	}
}
