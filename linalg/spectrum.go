package linalg

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Eigh returns the eigenvalues [..., n] of each symmetric matrix in ascending order, and
// orthonormal eigenvectors as the columns of vectors [..., n, n]. Each vector may have either
// sign. It reads only the lower triangle of a, where NaN or an infinity is a late
// [ErrNoConvergence].
//
// On WebGPU it waits for the device if n is over 32. The vectors have no gradient where
// eigenvalues are equal.
func Eigh(s *ops.Scope, a *tensor.Tensor) (values, vectors *tensor.Tensor) {
	r := unary(s, "linalg.Eigh", a, checkSquare, 2, eigenGradient, func(c *call, a *tensor.Tensor, batch []int) tensors {
		return c.eigen(a, batch, true)
	})
	return r[0], r[1]
}

// Eigvalsh returns the values of [Eigh] alone, which is quicker.
func Eigvalsh(s *ops.Scope, a *tensor.Tensor) *tensor.Tensor {
	return unary(s, "linalg.Eigvalsh", a, checkSquare, 1, eigenvalueGradient, func(c *call, a *tensor.Tensor, batch []int) tensors {
		return c.eigen(a, batch, false)[:1]
	})[0]
}

// SVD returns the reduced singular value decomposition a = u·diag(values)·vt. For a [..., m, n],
// with k the lesser of m and n, u [..., m, k] has orthonormal columns, values [..., k] descend,
// and vt [..., k, n] has orthonormal rows. Each pair of vectors may have either sign. NaN or
// an infinity is a late [ErrNoConvergence].
//
// On WebGPU it waits for the device if k is over 32. The vectors have no gradient where
// values are equal or zero.
func SVD(s *ops.Scope, a *tensor.Tensor) (u, values, vt *tensor.Tensor) {
	r := unary(s, "linalg.SVD", a, checkMatrices, 3, svdGradient, func(c *call, a *tensor.Tensor, batch []int) tensors {
		u, values, vt := c.svd(a, batch, true)
		return tensors{u, values, vt}
	})
	return r[0], r[1], r[2]
}

// SVDVals returns the values of [SVD] alone, which is quicker.
func SVDVals(s *ops.Scope, a *tensor.Tensor) *tensor.Tensor {
	return unary(s, "linalg.SVDVals", a, checkMatrices, 1, singularValueGradient, func(c *call, a *tensor.Tensor, batch []int) tensors {
		_, values, _ := c.svd(a, batch, false)
		return tensors{values}
	})[0]
}

// eigen returns the values of a stack, and its vectors or nil.
func (c *call) eigen(a *tensor.Tensor, batch []int, vectors bool) tensors {
	if a.Len() == 0 {
		return tensors{c.Zeros(a.DType(), a.Dim(0), a.Dim(1)), a}
	}
	lower := c.Tril(c.Ones(dtype.Bool, a.Dim(1), a.Dim(1)), 0)
	scaled, scale := c.normalize(c.Where(lower, a, transposed(a)), batch)
	if !c.made(scaled) {
		return tensors{nil, nil}
	}
	values, v := c.kernels().eigen(scaled, vectors)
	c.failIfUnconverged(batch, values, v)
	return tensors{c.Mul(values, scale), v}
}

// svd returns the factors of a stack, or nil for the vectors if they are not wanted.
func (c *call) svd(a *tensor.Tensor, batch []int, vectors bool) (u, values, vt *tensor.Tensor) {
	switch m, n := a.Dim(1), a.Dim(2); {
	case m < n:
		if u, values, vt = c.svd(transposed(a), batch, vectors); vectors {
			u, vt = transposed(vt), transposed(u)
		}
		return u, values, vt
	case a.Len() == 0:
		return a, c.Zeros(a.DType(), a.Dim(0), n), block(a, 0, 0, n, n)
	}
	scaled, scale := c.normalize(a, batch)
	if !c.made(scaled) {
		return nil, nil, nil
	}
	u, values, vt = c.kernels().svd(scaled, vectors)
	c.failIfUnconverged(batch, values, u, vt)
	return u, c.Mul(values, scale), vt
}

// normalize returns a dense copy of a stack, with each matrix divided by a power of two
// [batch, 1] near its greatest element. No square then overflows, and a kernel can tell what
// is negligible. The copy has a late error if an element is not finite.
func (c *call) normalize(a *tensor.Tensor, batch []int) (scaled, scale *tensor.Tensor) {
	scale = c.scaleOf(a).Unsqueeze(1)
	scaled = c.Contiguous(c.Div(a, scale.Unsqueeze(1)))
	c.failWhere(c.IsInf(scale), notFinite(batch), scaled)
	return scaled, scale
}

// scaleOf returns a power of two near the greatest magnitude in each matrix, or +Inf for one
// that is not finite.
func (c *call) scaleOf(a *tensor.Tensor) *tensor.Tensor {
	return c.powerOfTwo(c.vectorNorm(a, math.Inf(1), -2, -1))
}

// powerOfTwo rounds magnitudes down to normal powers of two, by which division is exact.
// NaN becomes +Inf.
func (c *call) powerOfTwo(x *tensor.Tensor) *tensor.Tensor {
	integer, exponent, least := dtype.I32, float64(0xff<<23), 0x1p-126
	if x.DType() == dtype.F64 {
		integer, exponent, least = dtype.I64, 0x7ff<<52, 0x1p-1022
	}
	return c.Maximum(c.Bitcast(c.And(c.Bitcast(x, integer), c.Scalar(exponent)), x.DType()), c.Scalar(least))
}

// failIfUnconverged gives a kernel's results a late error if it has left NaN for the values.
func (c *call) failIfUnconverged(batch []int, values *tensor.Tensor, vectors ...*tensor.Tensor) {
	results := tensors{values}
	if vectors[0] != nil {
		results = append(results, vectors...)
	}
	c.failWhere(c.IsNaN(values), unconverged(batch), results...)
}
