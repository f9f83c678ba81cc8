package ops

// On the CPU, Euclidean distances are first estimated by a quick way that may cancel, overflow or
// underflow. A last pass measures again the few pairs for which it may have.

import (
	"context"
	"math"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/parallel"
	"github.com/weftgpu/weft/tensor"
)

// minProductFeatures is the number of coordinates from which a matrix product beats the differences.
const minProductFeatures = 8

// estimatedDistancesTo is distancesTo for the two Euclidean metrics on the CPU.
func (s *Scope) estimatedDistancesTo(b *tensor.Tensor, metric Metric) func(a *tensor.Tensor) *tensor.Tensor {
	var squares func(a *tensor.Tensor) term
	if b = s.clone(b); b.Dim(2) >= minProductFeatures {
		squares = s.expandedSquaresTo(b)
	} else {
		columns := s.byColumns(b)
		squares = func(a *tensor.Tensor) term {
			return new(formula).load(s.reduce(ir.FoldSum, differences(a, columns).squared(), []int{3}))
		}
	}
	repair := ir.Custom{Label: "repair_distances", Twin: distanceRepair{root: metric == Euclidean}}
	return func(a *tensor.Tensor) *tensor.Tensor {
		estimate := squares(a)
		if metric == Euclidean {
			estimate = estimate.apply(ir.Sqrt)
		}
		out := s.evaluate(estimate)
		return resultOrError(out, s.core().Submit(engine.Call{Kind: repair, In: cores(s.clone(a), b), Out: cores(out)}))
	}
}

// expandedSquaresTo returns a function for the squared distances to b, which are 0 where they are not to
// be trusted. It expands |a − b|² to |a|² + |b|² − 2a·b, so that a matrix product does the work. That is
// done in f64 and about b's mean, which leaves few pairs near enough for it to cancel.
func (s *Scope) expandedSquaresTo(b *tensor.Tensor) func(a *tensor.Tensor) term {
	// The expansion is off by at most about (D + 4)·2⁻⁵² of |a|² + |b|². For f32 that has to be under 2⁻²³
	// of the result. For f64 no more than two bits may cancel.
	trusted := 0.25
	if b.DType() == dtype.F32 {
		trusted = float64(b.Dim(2)+4) * 0x1p-29
	}
	v := new(formula).load(b)
	mean := s.evaluate(s.average(v.isNaNOrInf().where(v.constant(0), v).cast(dtype.F64), []int{1}, 0)).Unsqueeze(1)
	center := func(x *tensor.Tensor) (centered, squares *tensor.Tensor) {
		var f formula
		centered = s.evaluate(f.load(x).cast(dtype.F64).sub(f.load(mean)))
		return centered, s.SquaredNorm(centered, 2)
	}
	centeredB, squaresB := center(b)
	return func(a *tensor.Tensor) term {
		var f formula
		centeredA, squaresA := center(a)
		squares := f.load(squaresA.Unsqueeze(2)).add(f.load(squaresB.Unsqueeze(1)))
		d := squares.add(f.load(s.Gemm(centeredA, centeredB.T(), GemmOptions{Alpha: new(-2.0)})))
		return squares.times(trusted).less(d).where(d, d.constant(0)).cast(b.DType())
	}
}

// A distanceRepair is a kernel that takes points [B, M, D] and [B, N, D], and estimates [B, M, N] of
// their distances. It replaces those that are NaN, infinite, or so small that squares may have underflowed.
type distanceRepair struct{ root bool }

func (r distanceRepair) Run(ctx context.Context, pool *parallel.Pool, op *ir.Op, buffers [][]byte) error {
	const pairsInATask = 1 << 15
	m, n, features := op.Out[0].Dim(1), op.Out[0].Dim(2), op.In[0].Dim(2)
	pool.For(op.Out[0].Len()/n, intmath.CeilDiv(pairsInATask, n), func(from, to int) {
		for i := from; i < to && ctx.Err() == nil; i++ {
			if a, b, out := buffers[0], buffers[1], buffers[2]; op.Out[0].DType == dtype.F64 {
				repairRow(rowOf[float64](out, i, n), rowOf[float64](a, i, features), rowOf[float64](b, i/m, n*features), 0x1p-450, r.root)
			} else {
				repairRow(rowOf[float32](out, i, n), rowOf[float32](a, i, features), rowOf[float32](b, i/m, n*features), 0x1p-45, r.root)
			}
		}
	})
	return ctx.Err()
}

// rowOf returns one row of a dense matrix.
func rowOf[T float32 | float64](buffer []byte, row, length int) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(buffer))), len(buffer)/int(unsafe.Sizeof(T(0))))[row*length:][:length]
}

// repairRow repairs the distances from the point a to the points b.
func repairRow[T float32 | float64](distances, a, b []T, least T, root bool) {
	const scale = 0x1p600 // which brings any difference of f64 to where its square is safe
	infinity := T(math.Inf(1))
	for j, estimate := range distances {
		if estimate >= least && estimate < infinity {
			continue
		}
		switch sum := sumOfSquaredDifferences(a, b[j*len(a):], 1); {
		case !root:
			distances[j] = T(sum)
		case sum < 1/scale:
			distances[j] = T(math.Sqrt(sumOfSquaredDifferences(a, b[j*len(a):], scale)) / scale)
		case sum > math.MaxFloat64:
			distances[j] = T(math.Sqrt(sumOfSquaredDifferences(a, b[j*len(a):], 1/scale)) * scale)
		default:
			distances[j] = T(math.Sqrt(sum))
		}
	}
}

// sumOfSquaredDifferences keeps two sums, so that an addition need not wait for the one before.
func sumOfSquaredDifferences[T float32 | float64](a, b []T, scale float64) float64 {
	var sum, other float64
	for i, v := range b[:len(a)] {
		d := (float64(a[i]) - float64(v)) * scale
		sum, other = other, sum+d*d
	}
	return sum + other
}
