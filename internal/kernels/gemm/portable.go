package gemm

func portable[T Number]() kernels[T] {
	return kernels[T]{
		strip: stripGo[T], vectorKernels: vectorKernels[T, T]{dots: dotsGo[T], combine: combineGo[T]},
		winogradInput: winogradInputGo[T], winogradOutput: winogradOutputGo[T],
	}
}

// stripGo works in tiles of 2×4, the most that the compiler keeps in registers
// on every architecture.
func stripGo[T Number](m, n, k int, a []T, lda int, b []T, ldb int, c []T, ldc int, alpha T, add bool) {
	for j := 0; j < n; j += 4 {
		for i := 0; i < m; i += 2 {
			tile := tileGo(a[i*lda:][:k], a[min(i+1, m-1)*lda:][:k], b[j:], ldb)
			for r := range min(2, m-i) {
				out := c[(i+r)*ldc+j:][:min(4, n-j)]
				for s := range out {
					if add {
						out[s] += alpha * tile[r][s]
					} else {
						out[s] = alpha * tile[r][s]
					}
				}
			}
		}
	}
}

func tileGo[T Number](upper, lower, b []T, ldb int) [2][4]T {
	var u0, u1, u2, u3, l0, l1, l2, l3 T
	lower = lower[:len(upper)]
	at := 0
	for p, u := range upper {
		l, row := lower[p], b[at:at+4:at+4]
		u0, l0 = u0+u*row[0], l0+l*row[0]
		u1, l1 = u1+u*row[1], l1+l*row[1]
		u2, l2 = u2+u*row[2], l2+l*row[2]
		u3, l3 = u3+u*row[3], l3+l*row[3]
		at += ldb
	}
	return [2][4]T{{u0, u1, u2, u3}, {l0, l1, l2, l3}}
}

// portableRun is how many products dotsGo sums apart from the rest, to make up
// for having fewer running sums than a vector kernel.
const portableRun = 256

func dotsGo[T Number](y, w []T, ld int, x []T, _, _, _ int) {
	for i := range y {
		y[i] = 0
		for j := 0; j < len(x); j += portableRun {
			y[i] += dotGo(x[j:min(j+portableRun, len(x))], w[i*ld+j:])
		}
	}
}

func dotGo[T Number](a, b []T) T {
	var s0, s1, s2, s3 T
	j := 0
	for ; j+4 <= len(a); j += 4 {
		u, v := a[j:j+4:j+4], b[j:j+4:j+4]
		s0, s1, s2, s3 = s0+u[0]*v[0], s1+u[1]*v[1], s2+u[2]*v[2], s3+u[3]*v[3]
	}
	for ; j < len(a); j++ {
		s0 += a[j] * b[j]
	}
	return (s0 + s1) + (s2 + s3)
}

func combineGo[T Number](y, w []T, ld int, x []T, _, _, _ int) {
	row := func(i int) []T { return w[i*ld:][:len(y)] }
	i := 0
	for ; i+4 <= len(x); i += 4 {
		r0, r1, r2, r3 := row(i), row(i+1), row(i+2), row(i+3)
		x0, x1, x2, x3 := x[i], x[i+1], x[i+2], x[i+3]
		for j := range y {
			y[j] += (x0*r0[j] + x1*r1[j]) + (x2*r2[j] + x3*r3[j])
		}
	}
	for ; i < len(x); i++ {
		for j, v := range row(i) {
			y[j] += x[i] * v
		}
	}
}

// A byteTable holds the value of each pattern of a one-byte dtype.
type byteTable[T Number, S ~int8 | ~uint8] [256]T

func portableBytes[T Number, S ~int8 | ~uint8](widen func(S) T) vectorKernels[T, S] {
	table := new(byteTable[T, S])
	for i := range table {
		table[i] = widen(S(i))
	}
	return vectorKernels[T, S]{dots: table.dots, combine: table.combine}
}

func (t *byteTable[T, S]) dots(y []T, w []S, ld int, x []T, _, _, _ int) {
	for i := range y {
		y[i] = 0
		for j := 0; j < len(x); j += portableRun {
			y[i] += t.dot(x[j:min(j+portableRun, len(x))], w[i*ld+j:])
		}
	}
}

func (t *byteTable[T, S]) dot(x []T, w []S) T {
	var even, odd T
	j := 0
	for ; j+2 <= len(x); j += 2 {
		u, v := x[j:j+2:j+2], w[j:j+2:j+2]
		even, odd = even+u[0]*t[uint8(v[0])], odd+u[1]*t[uint8(v[1])]
	}
	if j < len(x) {
		even += x[j] * t[uint8(w[j])]
	}
	return even + odd
}

func (t *byteTable[T, S]) combine(y []T, w []S, ld int, x []T, _, _, _ int) {
	for i, factor := range x {
		for j, b := range w[i*ld:][:len(y)] {
			y[j] += factor * t[uint8(b)]
		}
	}
}
