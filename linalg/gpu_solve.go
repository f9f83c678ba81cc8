package linalg

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/kernels/lapack"
	"github.com/weftgpu/weft/internal/kernels/lapack/shader"
	"github.com/weftgpu/weft/tensor"
)

// lu is right-looking: it factors a panel, solves for the rows of U beside that, and takes
// their product from the rest.
func (g onGPU) lu(a *tensor.Tensor) (factors, order, sign *tensor.Tensor) {
	m, n := a.Dim(1), a.Dim(2)
	width := g.panelWidth(a, func(width int) int { return m*(width+3) + n })
	r := g.inParts(3, m*n, tensors{a}, func(in tensors) tensors {
		a, count, panel := g.Contiguous(in[0]), in[0].Dim(0), forMatrices(shader.LU, in[0])
		order, sign := g.empty(dtype.I32, count, m), g.empty(a.DType(), count)
		for start := 0; start < min(m, n) && g.err == nil; start += width {
			g.step(func() {
				w := min(width, min(m, n)-start)
				stop := start + w
				g.dispatch(launch{panel, count, w * (m*w + n), []int{m, n, start, stop, across(panel, w)}}, nil, a, order, sign)
				u := block(a, start, stop, w, n-stop)
				g.substitute(block(a, start, start, w, w), lapack.Triangle{Lower: true, Unit: true}, u)
				g.subtractProduct(block(a, stop, stop, m-stop, n-stop), block(a, stop, start, m-stop, w), u)
			})
		}
		return tensors{a, order, sign}
	})
	return r[0], r[1], r[2]
}

// cholesky is right-looking, like lu.
func (g onGPU) cholesky(a *tensor.Tensor) *tensor.Tensor {
	n := a.Dim(1)
	return g.inParts(1, n*n, tensors{a}, func(in tensors) tensors {
		a := g.Contiguous(in[0])
		for start := 0; start < n && g.err == nil; start += blockSize {
			g.step(func() {
				w := min(blockSize, n-start)
				stop := start + w
				g.dispatch(launch{forMatrices(shader.Cholesky, in[0]), in[0].Dim(0), w * w * w, []int{n, start, stop}}, nil, a)
				below := block(a, stop, start, n-stop, w)
				g.substitute(block(a, start, start, w, w), lapack.Triangle{Lower: true}, transposed(below))
				g.subtractProduct(block(a, stop, stop, n-stop, n-stop), below, transposed(below))
			})
		}
		if n > blockSize {
			a = g.Tril(a, 0)
		}
		return tensors{a}
	})[0]
}

func (g onGPU) solveLU(factors, order, b *tensor.Tensor) *tensor.Tensor {
	return g.solveInTurn(factors, g.pickRows(b, order), lapack.Triangle{Lower: true, Unit: true}, lapack.Triangle{})
}

func (g onGPU) solveTriangular(t *tensor.Tensor, part lapack.Triangle, b *tensor.Tensor) *tensor.Tensor {
	return g.solveInTurn(t, g.Contiguous(b), part)
}

// solveInTurn solves for each of some triangles of t. It may overwrite b, which is dense.
func (g onGPU) solveInTurn(t, b *tensor.Tensor, parts ...lapack.Triangle) *tensor.Tensor {
	if !g.made(t, b) {
		return nil
	}
	n, k := b.Dim(1), b.Dim(2)
	if most := g.bindable(b) / n; k > most && most >= n {
		var pieces tensors
		for first := 0; first < k; first += most {
			pieces = append(pieces, g.solveInTurn(t, g.Contiguous(b.Narrow(2, first, min(most, k-first))), parts...))
		}
		return g.Concat(2, pieces...)
	}
	return g.inParts(1, n*max(n, k), tensors{t, b}, func(in tensors) tensors {
		for _, part := range parts {
			g.solveBlocks(in[0], part, in[1])
		}
		return in[1:]
	})[0]
}

// solveBlocks overwrites x with the solution of a triangular system. It halves the triangle,
// so that the products are as large as they can be.
func (g onGPU) solveBlocks(t *tensor.Tensor, part lapack.Triangle, x *tensor.Tensor) {
	n := t.Dim(1)
	if n <= blockSize || g.err != nil {
		g.substitute(t, part, x)
		return
	}
	size := intmath.RoundUp(n/2, blockSize)
	first, second := 0, size
	if !part.Lower {
		first, second, size = size, 0, n-size
	}
	known, rest := x.Narrow(1, first, size), x.Narrow(1, second, n-size)
	g.solveBlocks(block(t, first, first, size, size), part, known)
	g.step(func() { g.subtractProduct(rest, block(t, second, first, n-size, size), known) })
	g.solveBlocks(block(t, second, second, n-size, n-size), part, rest)
}

// substitute is solveBlocks for one block. Its operands may be any views of tensors that can
// be bound.
func (g onGPU) substitute(t *tensor.Tensor, part lapack.Triangle, x *tensor.Tensor) {
	if !g.made(t, x) || x.Len() == 0 {
		return
	}
	if core(t).Aliases(core(x)) { // or the engine would copy all of the storage
		t = g.Contiguous(t)
	}
	if !part.Lower {
		t, x = reversed(reversed(t, 1), 2), reversed(x, 1)
	}
	if !g.made(t, x) {
		return
	}
	n, k, unit := x.Dim(1), x.Dim(2), 0
	if part.Unit {
		unit = 1
	}
	params := []int{n, k, unit}
	for _, operand := range (tensors{t, x}) {
		l := core(operand).Layout()
		params = append(params, l.Offset, l.Stride(0), l.Stride(1), l.Stride(2))
	}
	columns := shader.Shader{Kernel: shader.Substitute, DType: x.DType(), Alone: true}
	g.dispatch(launch{columns, x.Dim(0) * k, n * n, params}, tensors{public(core(t).Whole())}, public(core(x).Whole()))
}

// reversed returns a view of t with one axis backwards.
func reversed(t *tensor.Tensor, axis int) *tensor.Tensor {
	return t.Slice(axis, -1, -t.Dim(axis)-1, -1)
}
