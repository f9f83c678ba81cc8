package linalg_test

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/weftgpu/weft/dtype"
)

// A structure is what a test needs of its matrices.
type structure struct{ symmetric, definite, invertible bool }

// A hardSet is matrices of one shape, of the kinds that LAPACK's own tests make.
type hardSet struct {
	names    []string
	matrices []*mat.Dense
}

func (h *hardSet) add(name string, m *mat.Dense) {
	h.names, h.matrices = append(h.names, name), append(h.matrices, m)
}

func generate(rows, cols int, element func(i, j int) float64) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(i, j int, _ float64) float64 { return element(i, j) }, m)
	return m
}

func product(factors ...mat.Matrix) *mat.Dense {
	p := mat.DenseCopyOf(factors[0])
	for _, factor := range factors[1:] {
		var next mat.Dense
		next.Mul(p, factor)
		p = &next
	}
	return p
}

// orthonormal returns random orthonormal columns, by Gram–Schmidt done twice.
func orthonormal(random *rand.Rand, rows, cols int) mat.Matrix {
	q := generate(cols, rows, func(int, int) float64 { return random.NormFloat64() })
	for i := range cols {
		x := mat.NewVecDense(rows, q.RawRowView(i))
		for j := range 2 * i {
			x.AddScaledVec(x, -mat.Dot(x, q.RowView(j%i)), q.RowView(j%i))
		}
		x.ScaleVec(1/x.Norm(2), x)
	}
	return q.T()
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// hard returns matrices that the rig's dtype holds exactly.
func (r rig) hard(rows, cols int, is structure) hardSet {
	random, k, eps := rand.New(rand.NewPCG(uint64(rows), uint64(cols))), min(rows, cols), r.epsilon()
	u, v := orthonormal(random, rows, k), orthonormal(random, cols, k)
	if is.symmetric {
		v = u
	}
	// withSpectrum takes the values at points from 0 to 1.
	withSpectrum := func(value func(at float64) float64) *mat.Dense {
		values := make([]float64, k)
		for i := range values {
			if values[i] = value(float64(i) / float64(max(k-1, 1))); !is.definite && i%3 == 1 {
				values[i] = -values[i]
			}
		}
		return product(u, mat.NewDiagDense(k, values), v.T())
	}
	plain := withSpectrum(func(at float64) float64 { return 2 - at })
	scaled := func(scale func(i, j int) float64) *mat.Dense {
		return generate(rows, cols, func(i, j int) float64 { return plain.At(i, j) * scale(i, j) })
	}
	extreme := 0x1p95 // whose square overflows
	if r.dt == dtype.F64 {
		extreme = 0x1p950
	}
	grade := func(i, n int) float64 { return math.Pow(eps, float64(i)/float64(n)) }

	var h hardSet
	h.add("plain", plain)
	h.add("identity", generate(rows, cols, func(i, j int) float64 { return indicator(i == j) }))
	h.add("ill-conditioned", withSpectrum(func(at float64) float64 { return math.Pow(20*eps, at) }))
	h.add("clustered", withSpectrum(func(at float64) float64 { return 1 + math.Round(at) + 30*eps*at }))
	h.add("one large", withSpectrum(func(at float64) float64 { return max(indicator(at == 0), 20*eps) }))
	h.add("huge", scaled(func(int, int) float64 { return extreme }))
	h.add("tiny", scaled(func(int, int) float64 { return 1 / extreme }))
	h.add("graded down", scaled(func(i, j int) float64 { return grade(i, rows) * grade(j, cols) }))
	h.add("graded up", scaled(func(i, j int) float64 { return grade(rows-i, rows) * grade(cols-j, cols) }))
	if !is.definite {
		h.add("reversal", generate(rows, cols, func(i, j int) float64 { return indicator(i+j == k-1) }))
	}
	if !is.invertible {
		h.add("rank-deficient", withSpectrum(func(at float64) float64 { return indicator(at < 0.5) * (1 + at) }))
		h.add("ones", generate(rows, cols, func(int, int) float64 { return 1 }))
		h.add("zero", mat.NewDense(rows, cols, nil))
		h.add("zero lines", scaled(func(i, j int) float64 { return indicator(i%3 != 0 && j%3 != 0) }))
		h.add("Hilbert", generate(rows, cols, func(i, j int) float64 { return 1 / float64(i+j+1) }))
		h.add("Wilkinson", generate(rows, cols, func(i, j int) float64 {
			return indicator(i == j)*math.Abs(float64(i-k/2)) + indicator(i == j+1 || j == i+1)
		}))
	}
	for i, m := range h.matrices {
		h.matrices[i] = generate(rows, cols, func(i, j int) float64 {
			if is.symmetric {
				i, j = max(i, j), min(i, j)
			}
			if r.dt == dtype.F32 {
				return float64(float32(m.At(i, j)))
			}
			return m.At(i, j)
		})
	}
	return h
}
