package gemm

import "github.com/weftgpu/weft/internal/kernels/simd"

// The spans in this file count from the corner of the task's block.

// scaleC multiplies part of C by Beta, before sums are added to it in place.
func (t *task[T]) scaleC(rows, cols span) {
	for i := 0; i < rows.size && t.Beta != 1; i++ {
		scale(t.outRow(rows.start+i, cols), t.Beta)
	}
}

// zeroSums stands in for a product with no K.
func (t *task[T]) zeroSums() {
	rows, cols := span{0, t.rows.size}, span{0, t.cols.size}
	if t.inC && t.Beta != 0 {
		t.scaleC(rows, cols)
		return
	}
	for i := range rows.size {
		clear(t.outRow(i, cols))
	}
}

func (t *task[T]) outRow(i int, cols span) []T {
	return t.out.Data[t.out.From(i, cols.start).Offset:][:cols.size]
}

// finish takes part of t.out, whose sums over t's slice of K are complete, the
// rest of the way.
func (t *task[T]) finish(rows, cols span) {
	if t.slices == 1 && (!t.inC || t.Epilogue != nil) {
		t.deliver(rows, cols)
	}
}

// deliver adds Beta·C to complete sums, runs the epilogue and stores the result,
// of which sums that lie in C need only the second.
func (t *task[T]) deliver(rows, cols span) {
	sums, c := t.out.From(rows.start, cols.start), t.blockOfC().From(rows.start, cols.start)
	rows.start += t.rows.start
	cols.start += t.cols.start
	if !t.inC && t.Beta != 0 {
		old := t.stage.matrix(rows.size, cols.size)
		Copy(old, c, rows.size, cols.size)
		for i := range rows.size {
			addScaled(sums.row(i, cols.size), old.row(i, cols.size), t.Beta)
		}
	}
	if t.Epilogue != nil {
		if t.flipped {
			rows, cols, c = cols, rows, c.T()
			sums = t.inRows(sums.T(), rows.size, cols.size)
		}
		t.Epilogue.Finish(t.tile(sums, rows, cols))
	}
	if !t.inC && c.Data != nil {
		Copy(c, sums, rows.size, cols.size)
	}
}

// inRows returns m, or if its rows are not contiguous, a copy whose rows are.
func (t *task[T]) inRows(m Matrix[T], rows, cols int) Matrix[T] {
	if m.settle(rows, cols); m.inRows() {
		return m
	}
	staged := t.stage.matrix(rows, cols)
	Copy(staged, m, rows, cols)
	return staged
}

// scale sets y = y·s.
func scale[T Number](y []T, s T) {
	switch v := any(y).(type) {
	case []float32:
		simd.MulScalar(v, v, float32(s))
	case []float64:
		simd.MulScalar(v, v, float64(s))
	default:
		for i := range y {
			y[i] *= s
		}
	}
}

// addScaled sets y = y + x·s.
func addScaled[T Number](y, x []T, s T) {
	switch v := any(y).(type) {
	case []float32:
		simd.AddScaled(v, v, view[float32](x), float32(s))
	case []float64:
		simd.AddScaled(v, v, view[float64](x), float64(s))
	default:
		for i := range y {
			y[i] += x[i] * s
		}
	}
}
