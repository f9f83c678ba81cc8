package linalg

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// RankOptions say which singular values count as zero: those up to the greater of two
// tolerances.
//
// If both are 0, RelativeTolerance is NumPy's for ranks and least squares: ε·max(m, n).
// For F32 it is at most ε·(min(m, n) + 4·√max(m, n)), which still clears the rounding
// errors. NumPy's would drop all that is under 12% of the greatest value at a million rows.
type RankOptions struct {
	// RelativeTolerance is a fraction of the matrix's greatest singular value.
	RelativeTolerance float64

	// AbsoluteTolerance is a singular value.
	AbsoluteTolerance float64
}

// check is checkMatrices for a function that takes the options.
func (o RankOptions) check(a *tensor.Tensor) error {
	if least := min(o.RelativeTolerance, o.AbsoluteTolerance); least < 0 || math.IsNaN(least) {
		return engine.Errorf(tensor.ErrArgument, "a tolerance must be 0 or more, not %v", least)
	}
	return checkMatrices(a)
}

// shrink returns a stack whose singular values cannot overflow, and what each matrix was divided
// by [batch, 1, 1]. That is 1 for all but huge ones.
func (c *call) shrink(a *tensor.Tensor) (shrunk, divisor *tensor.Tensor) {
	const headroom = 0x1p32 // more than any matrix's norm over its greatest element
	huge := c.IsInf(c.Mul(c.scaleOf(a), c.Scalar(headroom)))
	divisor = c.Where(huge, c.Full(a.DType(), headroom), c.Scalar(1)).Unsqueeze(1, 2)
	return c.Div(a, divisor), divisor
}

// significant returns which of the singular values of a shrunk stack count.
func (o RankOptions) significant(c *call, a, values, divisor *tensor.Tensor) *tensor.Tensor {
	if o == (RankOptions{}) {
		short, long := float64(min(a.Dim(1), a.Dim(2))), float64(max(a.Dim(1), a.Dim(2)))
		if a.DType() == dtype.F32 {
			long = min(long, short+4*math.Sqrt(long))
		}
		o.RelativeTolerance = long * epsilon(a.DType())
	}
	greatest := values.Narrow(1, 0, min(1, values.Dim(1)))
	absolute := c.Div(c.Scalar(o.AbsoluteTolerance), divisor.Squeeze(2))
	return c.Greater(values, c.Maximum(c.Mul(greatest, c.Scalar(o.RelativeTolerance)), absolute))
}

// count returns how many of each row are true.
func (c *call) count(rows *tensor.Tensor) *tensor.Tensor { return c.Sum(c.Cast(rows, dtype.I32), 1) }

// MatrixRank returns, as I32, how many singular values of each matrix are above the
// tolerance. It waits and fails as [SVD] does.
func MatrixRank(s *ops.Scope, a *tensor.Tensor, opts RankOptions) *tensor.Tensor {
	const name = "linalg.MatrixRank"
	return unary(s, name, a, opts.check, 1, noGradient(name), func(c *call, a *tensor.Tensor, batch []int) tensors {
		a, divisor := c.shrink(a)
		if !c.made(a) {
			return nil
		}
		_, values, _ := c.svd(a, batch, false)
		return tensors{c.count(opts.significant(c, a, values, divisor))}
	})[0]
}

// Pinv returns the Moore–Penrose pseudo-inverse [..., n, m] of a [..., m, n]. It waits and
// fails as [SVD] does.
func Pinv(s *ops.Scope, a *tensor.Tensor, opts RankOptions) *tensor.Tensor {
	return unary(s, "linalg.Pinv", a, opts.check, 1, pseudoInverseGradient, func(c *call, a *tensor.Tensor, batch []int) tensors {
		a, divisor := c.shrink(a)
		if !c.made(a) {
			return nil
		}
		u, values, vt := c.svd(a, batch, true)
		v := transposed(c.divideRows(vt, values, opts.significant(c, a, values, divisor)))
		return tensors{c.Div(c.MatMul(v, transposed(u)), divisor)}
	})[0]
}

// Lstsq returns the x that minimises the Euclidean norm of a·x − b, for a [..., m, n] of any
// shape and rank. Where several do, it is the shortest. It also returns each matrix's
// [MatrixRank].
//
// The shapes of b, and broadcasting, are as for [Solve]. It waits and fails as [SVD] does.
func Lstsq(s *ops.Scope, a, b *tensor.Tensor, opts RankOptions) (x, rank *tensor.Tensor) {
	r := run(s, "linalg.Lstsq", 2, tensors{a, b}, func(c *call) tensors {
		if !c.ok(opts.check(a)) {
			return nil
		}
		sys, ok := c.systems(a, b)
		if !ok {
			return nil
		}
		r := c.withGradient(opts.leastSquaresGradient, 2, tensors{sys.a, sys.b}, func(c *call, in tensors) tensors {
			shrunk, divisor := c.shrink(in[0])
			if !c.made(shrunk) {
				return nil
			}
			reduced, b := c.reduceRows(shrunk, c.Div(in[1], divisor))
			if !c.made(reduced, b) {
				return nil
			}
			u, values, vt := c.svd(reduced, batchOf(a), true)
			kept := opts.significant(c, shrunk, values, divisor)
			return tensors{c.MatMul(transposed(vt), c.divideRows(c.MatMul(transposed(u), b), values, kept)), c.count(kept)}
		})
		return tensors{sys.solution(c, r[0]), c.Reshape(r[1], batchOf(a)...)}
	})
	return r[0], r[1]
}

// reduceRows returns a least-squares problem with the same solutions, which is square if that
// saves work. The r of a and b side by side is one, and takes no q.
func (c *call) reduceRows(a, b *tensor.Tensor) (left, right *tensor.Tensor) {
	m, n, k := a.Dim(1), a.Dim(2), b.Dim(2)
	if a.Len() == 0 || k > n || m < 2*(n+k) {
		return a, b
	}

	// QR would spread NaN or an infinity from one column of b to those after it.
	finite := c.All(c.Less(c.Abs(b), c.Scalar(math.Inf(1))), 1).Unsqueeze(1)
	_, r := c.quickestQR(c.Concat(2, a, c.Where(finite, b, c.Scalar(0))), false)
	return block(r, 0, 0, n, n), c.Where(finite, block(r, 0, n, n, k), c.Scalar(math.NaN()))
}

// divideRows divides each row by its value if that is kept, and otherwise clears it.
func (c *call) divideRows(rows, values, kept *tensor.Tensor) *tensor.Tensor {
	return c.Where(kept.Unsqueeze(2), c.Div(rows, values.Unsqueeze(2)), c.Scalar(0))
}
