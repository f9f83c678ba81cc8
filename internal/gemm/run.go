package gemm

import (
	"context"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/parallel"
)

// Run computes independent products in one parallel pass. A nil pool keeps to
// the caller's goroutine. The only error is the context's, which leaves the
// results arbitrary.
func Run[T Number](ctx context.Context, _ *parallel.Pool, products ...Product[T]) error {
	for _, p := range products {
		entries := 1
		for _, axis := range p.Batch {
			entries *= axis.Size
		}
		for e := range entries {
			q := p
			for i, rest := len(p.Batch)-1, e; i >= 0; i-- {
				axis := p.Batch[i]
				q.A.Offset += rest % axis.Size * axis.A
				q.B.Offset += rest % axis.Size * axis.B
				q.C.Offset += rest % axis.Size * axis.C
				rest /= axis.Size
			}
			q.multiply(e)
		}
	}
	return ctx.Err()
}

func (p *Product[T]) multiply(entry int) {
	a, b := p.A.read(entry, p.M, p.K), p.B.read(entry, p.K, p.N)
	row := make([]T, p.N)
	for i := range p.M {
		clear(row)
		for k, x := range a[i*p.K:][:p.K] {
			for j, y := range b[k*p.N:][:p.N] {
				row[j] += x * y
			}
		}
		at := p.C.Offset + i*p.C.RowStride
		for j := range row {
			if row[j] *= p.Alpha; p.Beta != 0 {
				row[j] += p.Beta * p.C.Data[at+j*p.C.ColStride]
			}
		}
		if p.Epilogue != nil {
			p.Epilogue.Finish(Tile[T]{Batch: entry, Row: i, Rows: 1, Cols: p.N, Data: row, Stride: p.N})
		}
		for j := 0; j < p.N && p.C.Data != nil; j++ {
			p.C.Data[at+j*p.C.ColStride] = row[j]
		}
	}
}

func (o *Operand[T]) read(entry, rows, cols int) []T {
	dst := make([]T, rows*cols)
	if o.source != nil {
		o.source.Fill(Tile[T]{Batch: entry, Rows: rows, Cols: cols, Data: dst, Stride: cols})
		return dst
	}
	for i := range dst {
		at := o.Offset + i/cols*o.RowStride + i%cols*o.ColStride
		switch o.narrow {
		case 0:
			dst[i] = o.Data[at]
		case dtype.F16:
			dst[i] = T(view[dtype.Float16](o.bytes)[at].Float32())
		case dtype.BF16:
			dst[i] = T(view[dtype.BFloat16](o.bytes)[at].Float32())
		case dtype.F8E4M3FN:
			dst[i] = T(dtype.Float8E4M3FN(o.bytes[at]).Float32())
		case dtype.F8E5M2:
			dst[i] = T(dtype.Float8E5M2(o.bytes[at]).Float32())
		case dtype.I8:
			dst[i] = T(int8(o.bytes[at]))
		default:
			dst[i] = T(o.bytes[at])
		}
	}
	return dst
}
