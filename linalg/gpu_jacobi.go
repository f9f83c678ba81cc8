package linalg

import (
	"math"
	"math/bits"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/internal/kernels/lapack/shader"
	"github.com/weftgpu/weft/tensor"
)

// Eigenvalues and singular values come from Jacobi's method. It does several times the
// arithmetic of the CPU's QR iteration, but has no long chain of steps that wait for each other.

// bandRows is the height of the bands that the blocked method pairs.
const bandRows = blockSize / 2

// A convergence says when the iteration on a matrix, whose greatest element is near 1, is over.
type convergence struct {
	// An element off the diagonal is left alone if it is under tolerance times the geometric
	// mean of its two on the diagonal, or under least. The one-sided method asks that of
	// the dot products of rows.
	tolerance, least float64

	maxSweeps int // about twice what hard matrices take
}

func convergenceOf(kernel string, a *tensor.Tensor) convergence {
	n, eps := a.Dim(1), epsilon(a.DType())
	root := math.Sqrt(float64(n))
	c := convergence{tolerance: eps, least: eps * eps / 256, maxSweeps: max(24, 4*bits.Len(uint(n)))}
	if kernel == shader.JacobiOneSided {
		c.tolerance *= max(2, root/2) // to clear the rounding errors of a dot product
	} else if n > blockSize {
		c.least = eps / 4 / root // or many sweeps would go on sorting out the noise in a null space
	}
	return c
}

func (g onGPU) eigen(a *tensor.Tensor, vectors bool) (values, v *tensor.Tensor) {
	rotated, rotations, unsettled := g.jacobi(shader.JacobiTwoSided, a, vectors)
	values = diagonal(g.Scope, rotated)
	order := g.ArgSort(values, 1)
	if vectors {
		v = g.Contiguous(transposed(g.pickRows(rotations, order)))
	}
	return g.sortedValues(values, order, unsettled), v
}

// svd always starts with QR, even of a square matrix: the rows of r are closer to orthogonal.
func (g onGPU) svd(a *tensor.Tensor, vectors bool) (u, values, vt *tensor.Tensor) {
	return g.svdByQR(a, vectors, g.squareSVD)
}

func (g onGPU) squareSVD(a *tensor.Tensor, vectors bool) (u, values, vt *tensor.Tensor) {
	rows, rotations, unsettled := g.jacobi(shader.JacobiOneSided, a, vectors)
	lengths := g.Norm(rows, 2)
	order := g.ArgSortDescending(lengths, 1)
	if vectors {
		// The rows are vt's, times the values. Dividing by those would leave noise for the
		// negligible ones, where QR gives vectors that are orthogonal to the others.
		v, r := g.quickestQR(g.Contiguous(transposed(g.pickRows(rows, order))), true)
		v = g.Where(g.Less(diagonal(g.Scope, r), g.Scalar(0)).Unsqueeze(1), g.Neg(v), v)
		u, vt = transposed(g.pickRows(rotations, order)), g.Contiguous(transposed(v))
	}
	return u, g.sortedValues(lengths, order, unsettled), vt
}

// sortedValues returns values in an order, or NaN for the matrices that are unsettled.
func (g onGPU) sortedValues(values, order, unsettled *tensor.Tensor) *tensor.Tensor {
	return g.Where(unsettled.Unsqueeze(1), g.Scalar(math.NaN()), g.pickRows(values.Unsqueeze(2), order).Squeeze(2))
}

// jacobi returns rotations·a·rotationsᵀ, which the two-sided kernel makes diagonal, or
// rotations·a, whose rows the one-sided kernel makes orthogonal. It also returns which
// matrices were still changing in the last sweep. Without vectors, rotations may be nil.
func (g onGPU) jacobi(kernel string, a *tensor.Tensor, vectors bool) (rotated, rotations, unsettled *tensor.Tensor) {
	n, until := a.Dim(1), convergenceOf(kernel, a)
	var r tensors
	if n <= blockSize {
		r = g.inParts(3, n*n, tensors{a}, func(in tensors) tensors {
			a, busy := g.Contiguous(in[0]), g.Zeros(dtype.U32, in[0].Dim(0))
			rotations := g.sweep(kernel, a, until, until.maxSweeps, busy)
			return tensors{a, rotations, g.Equal(busy, g.Scalar(float64(until.maxSweeps)))}
		})
	} else {
		r = g.inParts(3, intmath.RoundUp(n, bandRows)*blockSize, tensors{a}, func(in tensors) tensors {
			return g.blockedJacobi(in[0], kernel == shader.JacobiTwoSided, until, vectors)
		})
	}
	return r[0], r[1], r[2]
}

// sweep runs a Jacobi shader on small matrices, in place, and returns their rotations. Each
// element of busy, which stands for some matrices in a row, gets the number of the last sweep
// that rotated one of them.
func (g onGPU) sweep(kernel string, a *tensor.Tensor, until convergence, sweeps int, busy *tensor.Tensor) *tensor.Tensor {
	if !g.made(a, busy) {
		return nil
	}
	count, n := a.Dim(0), a.Dim(1)
	word := func(x float64) int { return int(math.Float32bits(float32(x))) }
	rotations := g.empty(a.DType(), count, n, n)
	params := []int{n, sweeps, count / busy.Len(), word(until.tolerance), word(until.least)}
	g.dispatch(launch{forMatrices(kernel, a), count, 4 * sweeps * n * n * n, params}, nil, a, rotations, busy)
	return rotations
}

// blockedJacobi is jacobi for large matrices. It cuts the rows into bands, and has the shader
// find rotations for pairs of those, which products then apply.
//
// Neighbouring bands pair up, from the first and from the second in turn, and change places.
// After as many rounds as there are bands, each has met each, and their order is reversed.
func (g onGPU) blockedJacobi(a *tensor.Tensor, twoSided bool, until convergence, vectors bool) tensors {
	count, n := a.Dim(0), a.Dim(1)
	size := intmath.RoundUp(n, bandRows) // rows of zeros are never rotated
	bands, none, padding := size/bandRows, [2]int{}, [2]int{0, size - n}

	// The rotations stand beside the matrix, so that one product rotates the rows of both.
	work := g.Pad(a, 0, none, padding, padding)
	if vectors {
		work = g.Concat(2, work, g.identity(a, size, size))
	}
	busy, sweeps := g.Zeros(dtype.U32, count), 0
	for g.made(work, busy) && sweeps < until.maxSweeps && (sweeps == 0 || g.mayBeBusy(busy)) {
		g.ok(g.Assign(busy, g.Scalar(0)))
		for round := range bands {
			g.step(func() { g.rotateBands(work, round%2, twoSided, until, busy) })
		}
		sweeps++
	}
	if sweeps%2 == 1 {
		work = g.Reshape(reversed(work.View(count, bands, bandRows, -1), 1), count, size, -1)
	}
	rotated := work.Narrow(2, 0, size)
	if twoSided && sweeps%2 == 1 {
		rotated = g.Reshape(reversed(rotated.View(count, size, bands, bandRows), 2), count, size, size)
	}
	results := tensors{block(rotated, 0, 0, n, n), nil, g.NotEqual(busy, g.Scalar(0))}
	if vectors {
		results[1] = block(work, 0, size, n, n)
	}
	return results
}

// mayBeBusy reports whether the last sweep rotated anything. It waits for the device, unless
// that is impossible since the call is being compiled.
func (g onGPU) mayBeBusy(busy *tensor.Tensor) (may bool) {
	if g.engine().Tracing() {
		return true
	}
	g.step(func() {
		most, err := tensor.Item[uint32](g.engine().Context(), g.Max(busy))
		may = g.ok(err) && most > 0
	})
	return may
}

// rotateBands is one round of blockedJacobi, whose pairs start at the first band or the second.
func (g onGPU) rotateBands(work *tensor.Tensor, firstBand int, twoSided bool, until convergence, busy *tensor.Tensor) {
	count, size, start := work.Dim(0), work.Dim(1), firstBand*bandRows
	pairs := (size - start) / blockSize
	paired := func(x *tensor.Tensor) *tensor.Tensor {
		return x.Narrow(1, start, pairs*blockSize).View(count, pairs, blockSize, -1)
	}
	matrix := work.Narrow(2, 0, size)
	var blocks, home *tensor.Tensor
	if twoSided {
		home = diagonalBlocks(matrix, start, pairs)
		blocks = g.Contiguous(home)
	} else {
		blocks = g.MatMul(paired(matrix), transposed(paired(matrix)))
	}
	rotations := g.sweep(shader.JacobiTwoSided, blocks.View(-1, blockSize, blockSize), until, 1, busy).View(count, pairs, blockSize, blockSize)
	rotate := func(rows *tensor.Tensor) {
		halves := []int{count, pairs, 2, bandRows, -1}
		g.ok(g.Assign(reversed(rows.View(halves...), 2), g.MatMul(rotations, rows).View(halves...)))
	}
	rotate(paired(work))
	if twoSided {
		rotate(paired(transposed(matrix)))

		// The shader's blocks have exact zeros where the products leave rounding errors, which
		// would never stop asking for rotations.
		quarters := []int{count, pairs, 2, bandRows, 2, bandRows}
		g.ok(g.Assign(reversed(reversed(home.View(quarters...), 2), 4), blocks.View(quarters...)))
	}
}

// diagonalBlocks returns a view [batch, n, blockSize, blockSize] of the n blocks on the
// diagonal that follow element (start, start).
func diagonalBlocks(a *tensor.Tensor, start, n int) *tensor.Tensor {
	l := core(a).Layout()
	down := l.Stride(1) + l.Stride(2)
	blocks := layout.Layout{Offset: l.Offset + start*down}
	blocks.Push(l.Dim(0), l.Stride(0))
	blocks.Push(n, blockSize*down)
	blocks.Push(blockSize, l.Stride(1))
	blocks.Push(blockSize, l.Stride(2))
	return public(core(a).As(blocks))
}
