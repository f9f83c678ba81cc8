package linalg

import "github.com/weftgpu/weft/tensor"

// sliceRows returns the height of the slices that a tall matrix is cut into. Lower ones would
// give more threads a share, and leave a taller matrix for the next round.
func sliceRows(columns int) int { return max(1024, 4*columns) }

func isTall(a *tensor.Tensor) bool { return a.Dim(1) >= 2*sliceRows(a.Dim(2)) }

// cachedColumns is the most columns for which a slice stays in a CPU core's cache.
const cachedColumns = 64

// quickestQR is the kernel qr for callers that do not need LAPACK's signs.
func (c *call) quickestQR(a *tensor.Tensor, vectors bool) (q, r *tensor.Tensor) {
	switch {
	case !c.made(a):
		return nil, nil
	case isTall(a) && a.Dim(2) <= cachedColumns:
		return c.tallQR(a, vectors)
	default:
		return c.kernels().qr(a, vectors)
	}
}

// tallQR is TSQR: it factors slices of the rows side by side, and then their triangles, which
// it stacks on the rows that are left over.
func (c *call) tallQR(a *tensor.Tensor, vectors bool) (q, r *tensor.Tensor) {
	count, m, n := a.Dim(0), a.Dim(1), a.Dim(2)
	height := sliceRows(n)
	parts, leftOver := m/height, m%height
	inner, triangles := c.quickestQR(c.Reshape(a.Narrow(1, 0, parts*height), count*parts, height, n), vectors)
	outer, r := c.quickestQR(c.Concat(1, c.Reshape(triangles, count, parts*n, n), a.Narrow(1, parts*height, leftOver)), vectors)
	if !vectors {
		return nil, r
	}
	q = c.MatMul(inner, c.Reshape(outer.Narrow(1, 0, parts*n), count*parts, n, n))
	return c.Concat(1, c.Reshape(q, count, parts*height, n), outer.Narrow(1, parts*n, leftOver)), r
}
