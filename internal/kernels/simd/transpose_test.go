package simd

import (
	"slices"
	"testing"

	"github.com/weftgpu/weft/internal/testing/fenced"
)

func TestTransposeAndCopyRows(t *testing.T) {
	t.Run("1 byte", testTranspose[uint8])
	t.Run("2 bytes", testTranspose[uint16])
	t.Run("4 bytes", testTranspose[int32])
	t.Run("8 bytes", testTranspose[float64])
}

func testTranspose[T uint8 | uint16 | int32 | float64](t *testing.T) {
	sizes := []int{1, 2, 3, 4, 5, 7, 8, 9, 16, 31, 32, 33, 34, 35, 70, 139}
	srcs, dsts := fenced.Slice[T](t, 150*150), fenced.Slice[T](t, 150*150)
	for i := range srcs {
		srcs[i] = T(i + 1)
	}
	for i := range 8 * len(sizes) * len(sizes) {
		rows, cols, last := sizes[i/8/len(sizes)], sizes[i/8%len(sizes)], i%2 == 1
		srcStride, dstStride := [...]int{cols + 3, cols, 1, 0}[i/2%4], rows+(i/2+1)%2
		src, dst := fenced.End(srcs, (rows-1)*srcStride+cols, last), fenced.End(dsts, (cols-1)*dstStride+rows, last)
		want := make([]T, len(dst))
		for at := range rows * cols {
			want[at%cols*dstStride+at/cols] = src[at/cols*srcStride+at%cols]
		}
		clear(dst)
		if Transpose(dst, dstStride, src, srcStride, rows, cols); !slices.Equal(dst, want) {
			t.Fatalf("%d×%d: got %v, want %v", rows, cols, dst, want)
		}

		dstStride = cols + 1
		dst = fenced.End(dsts, (rows-1)*dstStride+cols, last)
		want = make([]T, len(dst))
		for row := range rows {
			copy(want[row*dstStride:][:cols], src[row*srcStride:])
		}
		clear(dst)
		if CopyRows(dst, dstStride, src, srcStride, rows, cols); !slices.Equal(dst, want) {
			t.Fatalf("copying %d×%d: got %v, want %v", rows, cols, dst, want)
		}
	}
}

func TestEvens(t *testing.T) { bothTypes(t, testEvens[float32], testEvens[float64]) }

func testEvens[T Float](t *testing.T) {
	srcs, dsts := fenced.Slice[T](t, 2*longest), fenced.Slice[T](t, longest)
	for i := range srcs {
		srcs[i] = T(i)
	}
	for size := range 2 * longest {
		src, dst := fenced.End(srcs, size, true), fenced.End(dsts, (size+1)/2, true)
		Evens(dst, src)
		for i, got := range dst {
			if got != src[2*i] {
				t.Fatalf("from %d elements: dst[%d] = %v, want %v", size, i, got, src[2*i])
			}
		}
	}
}
