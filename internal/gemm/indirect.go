package gemm

// Indirect sets, or with accumulate adds to, c[i·ldc + j] the sum over k of
// a[i·lda + k]·b[rows[k] + j], for i < m and j < n. Rows of B may overlap, as
// those of a convolution's windows do. It packs nothing and runs on the caller's
// goroutine, so the caller keeps len(rows) to some hundreds and B in cache.
func Indirect[T Number](m, n int, a []T, lda int, b []T, rows []int32, c []T, ldc int, accumulate bool) {
	for i := range m {
		out := c[i*ldc:][:n]
		if !accumulate {
			clear(out)
		}
		for k, at := range rows {
			x := a[i*lda+k]
			for j, y := range b[at:][:n] {
				out[j] += x * y
			}
		}
	}
}
