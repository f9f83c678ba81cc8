package race

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// tolerance is some fifty times float32's rounding error at the largest size,
	// and far less than one missing term.
	tolerance = 1e-4

	// checkedRows trades the reference's time, which in WebAssembly would soon
	// pass the kernels', against how many elements are compared one by one.
	checkedRows = 16
)

// A problem is a product of two random n×n matrices, with gonum's answers.
//
// A product C is compared with A·B in a few whole rows, and through C·x against
// A·(B·x) for a vector x of ±1, to which every element contributes.
type problem struct {
	n    int
	a, b []float32

	rows    []int
	wantRow mat.Dense // those rows of A·B
	x       *mat.VecDense
	wantCx  mat.VecDense
}

func newProblem(n int) *problem {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	p := &problem{n: n, a: make([]float32, n*n), b: make([]float32, n*n), x: mat.NewVecDense(n, nil)}
	for i := range p.a {
		p.a[i], p.b[i] = 2*random.Float32()-1, 2*random.Float32()-1
	}
	for i := range n {
		p.x.SetVec(i, float64(2*random.IntN(2)-1))
	}
	p.rows = random.Perm(n)[:checkedRows]

	a, b := widen(n, p.a), widen(n, p.b)
	p.wantRow.Mul(p.rowsOf(a), b)
	var bx mat.VecDense
	bx.MulVec(b, p.x)
	p.wantCx.MulVec(a, &bx)
	return p
}

func (p *problem) flops() float64 { return 2 * math.Pow(float64(p.n), 3) }

// errorOf returns how far a product is from gonum's. It is NaN if any element is.
func (p *problem) errorOf(product []float32) float64 {
	c := widen(p.n, product)
	var cx mat.VecDense
	cx.MulVec(c, p.x)
	return max(
		relativeError(p.rowsOf(c).RawMatrix().Data, p.wantRow.RawMatrix().Data),
		relativeError(cx.RawVector().Data, p.wantCx.RawVector().Data),
	)
}

func (p *problem) rowsOf(m *mat.Dense) *mat.Dense {
	rows := mat.NewDense(len(p.rows), p.n, nil)
	for i, row := range p.rows {
		rows.SetRow(i, m.RawRowView(row))
	}
	return rows
}

func relativeError(got, want []float64) float64 {
	var worst float64
	for i := range want {
		worst = max(worst, math.Abs(got[i]-want[i])) // unlike floats.Distance, max keeps a NaN
	}
	return worst / floats.Norm(want, math.Inf(1))
}

func widen(n int, data []float32) *mat.Dense {
	wide := make([]float64, len(data))
	for i, v := range data {
		wide[i] = float64(v)
	}
	return mat.NewDense(n, n, wide)
}
