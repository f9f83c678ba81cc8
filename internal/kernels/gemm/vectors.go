package gemm

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

const (
	// dotSteps and combineSteps are how much of K one call of a kernel sums, before
	// that is added to the total. More reads memory in longer runs; fewer rounds less.
	dotSteps     = 4096
	combineSteps = 512

	// dotBytes is how much of B is used for each row of A in turn. It stays in L2.
	dotBytes = 64 << 10

	// combineBytes bounds a piece of the result, which stays in L1.
	combineBytes = 16 << 10
)

func (o *Operand[T]) hasVectorKernels() bool {
	switch o.narrow {
	case dtype.F16:
		return kernelsF16.dots != nil
	case dtype.BF16:
		return kernelsBF16.dots != nil
	case dtype.F8E4M3FN, dtype.F8E5M2, dtype.I8:
		return true
	default:
		return o.m.Data != nil
	}
}

// multiplyVectors computes t's block a row at a time, reading B where it lies.
func (t *task[T]) multiplyVectors() {
	t.zeroSums()
	if t.method == byDots && t.M*t.N == 1 && !t.packA {
		t.addInnerProduct()
		t.finish(span{0, 1}, span{0, 1})
		return
	}
	passes, pieces := intmath.CeilDiv(t.ks.size, combineSteps), intmath.CeilDiv(t.cols.size*sizeOf[T](), combineBytes)
	if t.method == byDots {
		passes = intmath.CeilDiv(t.ks.size, dotSteps)
		if t.M > 1 {
			pieces = intmath.CeilDiv(t.cols.size, intmath.RoundUp(dotBytes/sizeOf[T]()/min(t.ks.size, dotSteps), dotRows))
		}
	}
	for pass := 0; pass < passes && t.ctx.Err() == nil; pass++ {
		ks := part(t.ks.size, t.stepUnit(), passes, pass) // even parts leave none shorter than a vector
		ks.start += t.ks.start
		x := t.blockOfA(t.rows, ks)
		for piece := range pieces {
			cols := part(t.cols.size, dotRows, pieces, piece)
			y, start := t.b.take(cols.size), t.B.m.From(ks.start, t.cols.start+cols.start).Offset+t.offsets.B
			for i := range t.rows.size {
				t.multiplyVector(y, x.row(i, ks.size), start)
				addScaled(t.outRow(i, cols), y, t.Alpha)
			}
		}
	}
	t.finish(span{0, t.rows.size}, span{0, t.cols.size})
}

// addInnerProduct is the loop of multiplyVectors for one row by one column, whose
// passes are so short that little else may come between them.
func (t *task[T]) addInnerProduct() {
	a := t.blockOfA(t.rows, t.ks)
	x, start := a.row(0, t.ks.size), t.B.m.Offset+t.offsets.B+t.ks.start
	y, total, passes := t.b.take(1), T(0), intmath.CeilDiv(len(x), dotSteps)
	for pass := 0; pass < passes && t.ctx.Err() == nil; pass++ {
		ks := part(len(x), t.stepUnit(), passes, pass)
		t.multiplyVector(y, x[ks.start:][:ks.size], start+ks.start)
		total += y[0]
	}
	t.out.row(0, 1)[0] += total * t.Alpha
}

// multiplyVector sets y to x times the part of B that starts at an element.
func (t *task[T]) multiplyVector(y, x []T, start int) {
	ld := t.B.m.RowStride
	if t.method == byDots {
		ld = t.B.m.ColStride
	}
	switch t.B.narrow {
	case dtype.F16:
		kernelsF16.apply(t.method, view[float32](y), view[dtype.Float16](t.B.bytes), start, ld, view[float32](x))
	case dtype.BF16:
		kernelsBF16.apply(t.method, view[float32](y), view[dtype.BFloat16](t.B.bytes), start, ld, view[float32](x))
	case dtype.F8E4M3FN:
		kernelsE4M3.apply(t.method, view[float32](y), view[dtype.Float8E4M3FN](t.B.bytes), start, ld, view[float32](x))
	case dtype.F8E5M2:
		kernelsE5M2.apply(t.method, view[float32](y), view[dtype.Float8E5M2](t.B.bytes), start, ld, view[float32](x))
	case dtype.I8:
		kernelsI8.apply(t.method, view[int32](y), view[int8](t.B.bytes), start, ld, view[int32](x))
	default:
		kernelsOf[T]().apply(t.method, y, t.B.m.Data, start, ld, x)
	}
}

func (k *vectorKernels[T, S]) apply(m method, y []T, w []S, start, ld int, x []T) {
	dots, combine, rowLength := k.dots, k.combine, len(y)
	if m == byDots {
		rowLength = len(x)
	}
	if k.wideDots != nil && rowLength >= 2*simd.Lanes[T]() {
		dots, combine = k.wideDots, k.wideCombine
	}
	if m == byDots {
		dots(y, block(w, start, ld, len(y), len(x)), ld, x, len(y)%dotBand, len(y)/dotBand, len(y)/dotBand*ld)
		return
	}
	clear(y)
	combine(y, block(w, start, ld, len(x), len(y)), ld, x, len(x)%combineBand, len(x)/combineBand, len(x)/combineBand*ld)
}
