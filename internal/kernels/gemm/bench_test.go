package gemm

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/kernels/parallel"
	"github.com/weftgpu/weft/internal/kernels/simd"
	"github.com/weftgpu/weft/internal/testing/turns"
)

// runner returns a rival for turns.Best.
func runner[T Number](b *testing.B, pool *parallel.Pool, products ...Product[T]) func() {
	return func() { _ = Run(b.Context(), pool, products...) }
}

func BenchmarkEpilogue(b *testing.B) {
	pool, p := parallel.New(0), plain(1024, 1024, 1024, false, normal[float32])
	fused, bias := p, p.A.m.Data
	fused.Epilogue = epilogueFunc[float32](func(t Tile[float32]) {
		for i := range t.Rows {
			row := t.Data[i*t.Stride:][:t.Cols]
			simd.Add(row, row, bias[t.Col:])
			simd.GELU(row, row)
		}
	})
	best := turns.Best(b, runner(b, pool, fused), runner(b, pool, p))
	b.ReportMetric(best[0]/best[1], "×time-without-bias+GELU")
}

func BenchmarkFusedMatVecs(b *testing.B) {
	pool := parallel.New(0)
	for _, side := range []int{288, 768} {
		for _, count := range []int{2, 3} {
			b.Run(fmt.Sprintf("%dx%dx%[2]d", count, side), func(b *testing.B) {
				products := make([]Product[float32], count)
				for i := range products {
					products[i] = plain(1, side, side, true, normal[float32])
				}
				best := turns.Best(b, runner(b, pool, products...), func() {
					for _, p := range products {
						_ = Run(b.Context(), pool, p)
					}
				})
				b.ReportMetric(best[1]/best[0], "×separate")
			})
		}
	}
}

// narrowed returns an operand of dtype d with the layout of o, and other values.
func narrowed[T Number](d dtype.DType, o Operand[float32]) Operand[T] {
	data := make([]byte, len(o.m.Data)*d.Size())
	for i := range data {
		data[i] = byte(0x30 + rand.IntN(8)) // a normal number in every format
	}
	return Stored[T](d, Matrix[byte]{Data: data, RowStride: o.m.RowStride, ColStride: o.m.ColStride})
}

func BenchmarkNarrow(b *testing.B) {
	pool := parallel.New(0)
	for _, s := range [][3]int{{1, 3072, 768}, {16, 3072, 768}, {512, 512, 512}} {
		for _, form := range []string{"NN", "NT"} {
			b.Run(fmt.Sprintf("%dx%dx%d/%s", s[0], s[1], s[2], form), func(b *testing.B) {
				p := plain(s[0], s[1], s[2], form == "NT", normal[float32])
				rivals, floats := []func(){runner(b, pool, p)}, []dtype.DType{dtype.F16, dtype.BF16, dtype.F8E4M3FN, dtype.F8E5M2}
				for _, d := range floats {
					narrow := p
					narrow.B = narrowed[float32](d, p.B)
					rivals = append(rivals, runner(b, pool, narrow))
				}
				i8 := plain(s[0], s[1], s[2], false, normal[int32])
				i8.A, i8.B = narrowed[int32](dtype.I8, p.A), narrowed[int32](dtype.I8, p.B)
				best := turns.Best(b, append(rivals, runner(b, pool, i8))...)
				for i, d := range append(floats, dtype.I8) {
					b.ReportMetric(best[0]/best[i+1], d.String()+"×f32")
				}
			})
		}
	}
}

func BenchmarkSmallBatches(b *testing.B) {
	const entries = 256
	for _, side := range []int{4, 16, 64} {
		b.Run(fmt.Sprint(side), func(b *testing.B) {
			p, area := plain(side*entries, side, side, false, normal[float32]), side*side
			p.M, p.B = side, p.A
			one := p
			p.Batch = []Axis{{entries, area, area, area}}
			best := turns.Best(b, runner(b, nil, p), runner(b, nil, one))
			b.ReportMetric(best[0]/entries, "ns/entry")
			b.ReportMetric(best[1], "ns/alone")
		})
	}
}
