package linalg

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/lapack"
	"github.com/weftgpu/weft/tensor"
)

// kernels are the factorisations on one kind of device. Their operands are dense stacks that
// are not empty, and that they leave as they are. Their results are dense, and are those of
// the routines of the same names in package lapack. A kernel that fails the call may return
// any tensors, nil ones too.
type kernels interface {
	lu(a *tensor.Tensor) (factors, order, sign *tensor.Tensor)
	solveLU(factors, order, b *tensor.Tensor) *tensor.Tensor
	solveTriangular(t *tensor.Tensor, part lapack.Triangle, b *tensor.Tensor) *tensor.Tensor
	cholesky(a *tensor.Tensor) *tensor.Tensor

	// These return nil for the vectors if they are not wanted. The greatest element of what
	// eigen and svd take is near 1, and svd's matrices may have more rows than columns.
	qr(a *tensor.Tensor, vectors bool) (q, r *tensor.Tensor)
	eigen(a *tensor.Tensor, vectors bool) (values, v *tensor.Tensor)
	svd(a *tensor.Tensor, vectors bool) (u, values, vt *tensor.Tensor)
}

// onCPU runs each factorisation as one routine.
type onCPU struct{ *call }

// launch runs a routine, without the outputs that are nil.
func (c onCPU) launch(label string, routine lapack.Routine, in tensors, out ...*tensor.Tensor) {
	for out[len(out)-1] == nil {
		out = out[:len(out)-1]
	}
	c.submit(engine.Call{Kind: ir.Custom{Label: label, Twin: routine, Overwrites: true}, In: cores(in), Out: cores(out)})
}

func (c onCPU) like(a *tensor.Tensor) *tensor.Tensor { return c.empty(a.DType(), a.Shape()...) }

func (c onCPU) lu(a *tensor.Tensor) (factors, order, sign *tensor.Tensor) {
	factors, order, sign = c.like(a), c.empty(dtype.I32, a.Dim(0), a.Dim(1)), c.empty(a.DType(), a.Dim(0))
	c.launch("lu", lapack.LU(), tensors{a}, factors, order, sign)
	return factors, order, sign
}

func (c onCPU) solveLU(factors, order, b *tensor.Tensor) *tensor.Tensor {
	x := c.like(b)
	c.launch("solve_lu", lapack.SolveLU(), tensors{factors, order, b}, x)
	return x
}

func (c onCPU) solveTriangular(t *tensor.Tensor, part lapack.Triangle, b *tensor.Tensor) *tensor.Tensor {
	x := c.like(b)
	c.launch("solve_triangular", lapack.SolveTriangular(part), tensors{t, b}, x)
	return x
}

func (c onCPU) cholesky(a *tensor.Tensor) *tensor.Tensor {
	l := c.like(a)
	c.launch("cholesky", lapack.Cholesky(), tensors{a}, l)
	return l
}

func (c onCPU) qr(a *tensor.Tensor, vectors bool) (q, r *tensor.Tensor) {
	k := min(a.Dim(1), a.Dim(2))
	if r = c.empty(a.DType(), a.Dim(0), k, a.Dim(2)); vectors {
		q = c.empty(a.DType(), a.Dim(0), a.Dim(1), k)
	}
	c.launch("qr", lapack.QR(), tensors{a}, r, q)
	return q, r
}

func (c onCPU) eigen(a *tensor.Tensor, vectors bool) (values, v *tensor.Tensor) {
	if values = c.empty(a.DType(), a.Dim(0), a.Dim(1)); vectors {
		v = c.like(a)
	}
	c.launch("eigen", lapack.Eigen(), tensors{a}, values, v)
	return values, v
}

func (c onCPU) svd(a *tensor.Tensor, vectors bool) (u, values, vt *tensor.Tensor) {
	if a.Dim(1) > a.Dim(2) {
		return c.svdByQR(a, vectors, c.svd)
	}
	if values = c.empty(a.DType(), a.Dim(0), a.Dim(1)); vectors {
		u, vt = c.like(a), c.like(a)
	}
	c.launch("svd", lapack.SVD(), tensors{a}, values, u, vt)
	return u, values, vt
}

// svdByQR finds an SVD from that of the square factor r.
func (c *call) svdByQR(a *tensor.Tensor, vectors bool, square func(*tensor.Tensor, bool) (u, values, vt *tensor.Tensor),
) (u, values, vt *tensor.Tensor) {
	q, r := c.quickestQR(a, vectors)
	if !c.made(r) {
		return nil, nil, nil
	}
	if u, values, vt = square(r, vectors); vectors {
		u = c.MatMul(q, u)
	}
	return u, values, vt
}
