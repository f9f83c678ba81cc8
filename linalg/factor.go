package linalg

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// LU factors a [..., m, n] with partial pivoting. With k the lesser of m and n, l [..., m, k]
// is lower triangular with ones on its diagonal, and u [..., k, n] is upper triangular. Row i
// of l·u is row order[i] of a, where order is I32 [..., m].
//
// A singular matrix is no error: it leaves a zero on u's diagonal. LU has no gradient.
func LU(s *ops.Scope, a *tensor.Tensor) (order, l, u *tensor.Tensor) {
	const name = "linalg.LU"
	r := unary(s, name, a, checkMatrices, 3, noGradient(name), func(c *call, a *tensor.Tensor, _ []int) tensors {
		m, n := a.Dim(1), a.Dim(2)
		k := min(m, n)
		factors, order, _ := c.lu(a)
		l := c.Add(c.Tril(block(factors, 0, 0, m, k), -1), c.Eye(a.DType(), m, k))
		return tensors{order, l, c.Triu(block(factors, 0, 0, k, n), 0)}
	})
	return r[0], r[1], r[2]
}

// lu is the kernel of that name, for a stack that may be empty.
func (c *call) lu(a *tensor.Tensor) (factors, order, sign *tensor.Tensor) {
	if a.Len() > 0 {
		return c.kernels().lu(a)
	}
	return a, c.Arange(dtype.I32, 0, float64(a.Dim(1)), 1).BroadcastTo(a.Dim(0), a.Dim(1)), c.Ones(a.DType(), a.Dim(0))
}

// Cholesky returns the lower triangular l of a = l·lᵀ. It reads only the lower triangle of a.
// A matrix that is not positive definite, or holds NaN, is a late [ErrNotPositiveDefinite].
func Cholesky(s *ops.Scope, a *tensor.Tensor) *tensor.Tensor {
	return unary(s, "linalg.Cholesky", a, checkSquare, 1, choleskyGradient, func(c *call, a *tensor.Tensor, batch []int) tensors {
		if a.Len() == 0 {
			return tensors{a}
		}
		l := c.kernels().cholesky(a)
		c.failWhere(c.Not(c.Greater(diagonal(c.Scope, l), c.Scalar(0))), indefinite(batch), l)
		return tensors{l}
	})[0]
}

// QR returns the reduced factors of a = q·r, by Householder reflections. For a [..., m, n],
// with k the lesser of m and n, q [..., m, k] has orthonormal columns and r [..., k, n] is
// upper triangular. The elements on r's diagonal may have either sign.
//
// Its gradient needs the first k columns of a to be independent.
func QR(s *ops.Scope, a *tensor.Tensor) (q, r *tensor.Tensor) {
	results := unary(s, "linalg.QR", a, checkMatrices, 2, qrGradient, func(c *call, a *tensor.Tensor, _ []int) tensors {
		if m, n := a.Dim(1), a.Dim(2); a.Len() == 0 {
			return tensors{block(a, 0, 0, m, min(m, n)), block(a, 0, 0, min(m, n), n)}
		}
		q, r := c.kernels().qr(a, true)
		return tensors{q, r}
	})
	return results[0], results[1]
}
