package linalg

import (
	"slices"

	"github.com/weftgpu/weft/internal/kernels/lapack/shader"
	"github.com/weftgpu/weft/tensor"
)

func (g onGPU) qr(a *tensor.Tensor, vectors bool) (q, r *tensor.Tensor) {
	if isTall(a) { // one workgroup would have all of its rows
		return g.tallQR(a, vectors)
	}
	// Scaling a column changes only that column of r. Afterwards no square overflows, and
	// those that vanish are negligible.
	scales := g.powerOfTwo(g.Max(g.Abs(a), 1)).Unsqueeze(1)
	results := g.inParts(2, a.Dim(1)*a.Dim(2), tensors{g.Contiguous(g.Div(a, scales))}, func(in tensors) tensors {
		return g.blockedQR(in[0], vectors)
	})
	return results[0], g.Mul(results[1], scales)
}

// A panel is the product I − v·t·vᵀ of the reflections for the columns from start on.
type panel struct {
	start int
	v, t  *tensor.Tensor
}

// blockedQR returns q or nil, and r. It overwrites a.
func (g onGPU) blockedQR(a *tensor.Tensor, vectors bool) tensors {
	count, m, n := a.Dim(0), a.Dim(1), a.Dim(2)
	k, kernel := min(m, n), forMatrices(shader.QR, a)
	width := g.panelWidth(a, func(width int) int { return m * (2*width + 3) })
	var panels []panel
	for start := 0; start < k && g.err == nil; start += width {
		w := min(width, k-start)
		p := panel{start, g.empty(a.DType(), count, m-start, w), g.empty(a.DType(), count, w, w)}
		g.dispatch(launch{kernel, count, 2 * m * w * w, []int{m, n, start, start + w, across(kernel, w)}}, nil, a, p.v, p.t)
		g.reflect(block(a, start, start+w, m-start, n-start-w), p.v, transposed(p.t))
		panels = append(panels, p)
	}
	r := a.Narrow(1, 0, k)
	if !vectors {
		return tensors{nil, g.Contiguous(r)}
	}
	q := g.identity(a, m, k)
	for _, p := range slices.Backward(panels) {
		g.reflect(block(q, p.start, p.start, m-p.start, k-p.start), p.v, p.t)
	}
	return tensors{q, g.Contiguous(r)}
}

// reflect multiplies c by I − v·t·vᵀ from the left, in place.
func (g onGPU) reflect(c, v, t *tensor.Tensor) {
	if g.made(c) && c.Len() > 0 {
		g.step(func() { g.subtractProduct(c, v, g.MatMul(t, g.MatMul(transposed(v), c))) })
	}
}
