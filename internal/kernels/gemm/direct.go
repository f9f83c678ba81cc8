package gemm

import (
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// isDirect reports whether the product is one pass of a kernel over matrices that
// it can use as they lie. Most small products are, and for them the general route
// would cost more than the arithmetic.
func (p *plan[T]) isDirect() bool {
	switch {
	case p.packA || !p.inC || p.Epilogue != nil:
		return false
	case p.method == byDots:
		return p.M == 1 && p.K <= dotSteps && p.Alpha == 1 && p.Beta == 0
	default:
		return p.method == byStrips && !p.packB && !p.inPanels &&
			0 < p.K && p.K <= p.depth && p.N <= p.width && (p.Beta == 0 || p.Beta == 1)
	}
}

// multiplyDirectly computes t's block of a direct product, unless the last vector
// of B would reach past its memory.
func (t *task[T]) multiplyDirectly() bool {
	a, b, c, m, n := &t.A.m, &t.B.m, &t.C, t.rows.size, t.cols.size
	if t.method == byDots {
		y, x := c.Data[c.Offset+t.offsets.C+t.cols.start:][:n], a.Data[a.Offset+t.offsets.A:][:t.K]
		t.multiplyVector(y, x, b.Offset+t.offsets.B+t.cols.start*b.ColStride)
		return true
	}
	start := b.Offset + t.offsets.B + t.cols.start
	if start+(t.K-1)*b.RowStride+intmath.RoundUp(n, simd.Lanes[T]()) > len(b.Data) {
		return false
	}
	t.strips(m, n, t.K,
		block(a.Data, a.Offset+t.offsets.A+t.rows.start*a.RowStride, a.RowStride, m, t.K), a.RowStride,
		b.Data[start:], b.RowStride,
		block(c.Data, c.Offset+t.offsets.C+t.rows.start*c.RowStride+t.cols.start, c.RowStride, m, n), c.RowStride,
		t.Beta != 0)
	return true
}
