package gemm

import (
	"math"

	"github.com/weftgpu/weft/internal/kernels/simd"
)

// Indirect sets, or with accumulate adds to, c[i·ldc + j] the sum over k of
// a[i·lda + k]·b[rows[k] + j], for i < m and j < n. Rows of B may overlap, as
// those of a convolution's windows do. It packs nothing and runs on the caller's
// goroutine, so the caller keeps len(rows) to some hundreds and B in cache. It is
// quickest if b goes on for a vector past the end of its last row.
func Indirect[T Number](m, n int, a []T, lda int, b []T, rows []int32, c []T, ldc int, accumulate bool) {
	if m <= 0 || n <= 0 {
		return
	}
	done := 0
	if kernels := kernelsOf[T](); kernels.indirect != nil && len(rows) > 0 {
		wholeVectors := ^(simd.Lanes[T]() - 1)
		readable := min(n, (len(b)-lastOffset(rows))&wholeVectors)
		if m == 1 && readable > 0 { // as in a depthwise convolution, which would leave most of a tile idle
			done = readable & wholeVectors
			kernels.indirectRow(done, a[:len(rows)], b, rows, c[:done], accumulate)
		}
		for i := 0; i < m && done < readable; {
			height := stripHeight(m - i)
			kernels.indirect(height, readable-done, len(rows), block(a, i*lda, lda, height, len(rows)), lda,
				b[done:], rows, block(c, i*ldc+done, ldc, height, readable-done), ldc, 1, accumulate)
			i += height
		}
		done = max(readable, 0)
	}
	if done < n {
		indirectGo(m, n-done, a, lda, b[done:], rows, c[done:], ldc, accumulate)
	}
}

// lastOffset returns the largest offset. A negative one counts as huge.
func lastOffset(rows []int32) int {
	var last uint32
	for _, at := range rows {
		last = max(last, uint32(at))
	}
	return int(min(last, math.MaxInt32))
}

func indirectGo[T Number](m, n int, a []T, lda int, b []T, rows []int32, c []T, ldc int, accumulate bool) {
	for i := range m {
		out, weights := c[i*ldc:][:n], a[i*lda:][:len(rows)]
		if !accumulate {
			clear(out)
		}
		j := 0
		for ; j+4 <= n; j += 4 {
			var s0, s1, s2, s3 T
			for k, x := range weights {
				row := b[int(rows[k])+j:][:4]
				s0, s1, s2, s3 = s0+x*row[0], s1+x*row[1], s2+x*row[2], s3+x*row[3]
			}
			out[j], out[j+1], out[j+2], out[j+3] = out[j]+s0, out[j+1]+s1, out[j+2]+s2, out[j+3]+s3
		}
		for ; j < n; j++ {
			var sum T
			for k, x := range weights {
				sum += x * b[int(rows[k])+j]
			}
			out[j] += sum
		}
	}
}
