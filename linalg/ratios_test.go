package linalg_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/linalg"
	"github.com/weftgpu/weft/tensor"
)

// threshold is the bound that LAPACK's tests of linear systems put on a ratio: an error in the
// 1-norm, over the size, the unit roundoff and the norms of the operands. Its tests of
// eigenvalues and singular values allow more, and count in twice that unit.
const threshold = 30

// wantRatio checks the difference of two matrices, given the size times the norms.
func (r rig) wantRatio(what string, got, want mat.Matrix, scale float64) {
	r.Helper()
	var difference mat.Dense
	difference.Sub(got, want)
	miss := mat.Norm(&difference, 1)
	if math.IsNaN(mat.Sum(&difference)) {
		miss = math.NaN()
	}
	if ratio := miss / scale / (r.epsilon() / 2); miss != 0 && !(ratio < threshold) {
		r.Errorf("%s: the ratio is %.3g", what, ratio)
	}
}

func norm(a mat.Matrix) float64 { return mat.Norm(a, 1) }

func eye(n int) mat.Matrix { return mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)) }

func (r rig) wantOrthonormal(what string, columns mat.Matrix) {
	r.Helper()
	rows, cols := columns.Dims()
	r.wantRatio(what+" orthogonality", product(columns.T(), columns), eye(cols), float64(rows))
}

func (r rig) wantUpper(what string, a mat.Matrix) {
	r.Helper()
	rows, cols := a.Dims()
	if !mat.Equal(a, generate(rows, cols, func(i, j int) float64 { return indicator(i <= j) * a.At(i, j) })) {
		r.Errorf("%s is not triangular", what)
	}
}

// fewSizes reports whether to save the time that each size's shaders take to compile. The
// logic of f64 is that of f32.
func (r rig) fewSizes() bool { return !r.onCPU() && (testing.Short() || r.dt == dtype.F64) }

// The sizes reach each kind of team and several blocks on WebGPU, and each level of blocking on the CPU.
func (r rig) squareSizes() []int {
	switch {
	case r.onCPU() && testing.Short():
		return []int{3, 45}
	case r.onCPU():
		return []int{1, 2, 3, 4, 7, 16, 17, 40, 45, 134}
	case r.fewSizes():
		return []int{7, 35}
	default:
		return []int{1, 7, 19, 35}
	}
}

func (r rig) shapes() [][2]int {
	shapes := [][2]int{{7, 3}}
	if !r.fewSizes() {
		shapes = append(shapes, [2]int{3, 7}, [2]int{19, 35}, [2]int{2101, 3})
	}
	if r.onCPU() && !testing.Short() {
		shapes = append(shapes, [2]int{1, 5}, [2]int{5, 1}, [2]int{140, 50}, [2]int{50, 140})
	}
	for _, n := range r.squareSizes() {
		shapes = append(shapes, [2]int{n, n})
	}
	return shapes
}

// eachHard runs an op on a batch of hard matrices, and has the check that it returns judge each.
func (r rig) eachHard(rows, cols int, is structure, op func(a *tensor.Tensor) (check func(i int, name string, a *mat.Dense))) {
	h := r.hard(rows, cols, is)
	check := op(r.stack(h.matrices))
	for i, a := range h.matrices {
		check(i, fmt.Sprintf("%s %d×%d", h.names[i], rows, cols), a)
	}
}

// spoilUpper fills with NaN the triangle that must not be read.
func (r rig) spoilUpper(a *tensor.Tensor, diagonal int) *tensor.Tensor {
	return r.s.Add(a, r.s.Triu(r.s.FullLike(a, math.NaN()), diagonal))
}

func (r rig) checkLU(rows, cols int) {
	r.eachHard(rows, cols, structure{}, func(a *tensor.Tensor) func(int, string, *mat.Dense) {
		order, l, u := linalg.LU(r.s, a)
		orders, ls, us := r.values(order), r.matrices(l), r.matrices(u)
		return func(i int, name string, a *mat.Dense) {
			order := orders[i*rows:][:rows]
			if len(slices.Compact(slices.Sorted(slices.Values(order)))) != rows {
				r.Fatalf("%s: %v is no permutation", name, order)
			}
			if most := max(mat.Max(ls[i]), -mat.Min(ls[i])); most > 1+2*r.epsilon() {
				r.Errorf("%s: pivoting left a multiplier of %v", name, most)
			}
			r.wantUpper(name+" u", us[i])
			r.wantUpper(name+" l", ls[i].T())
			permuted := generate(rows, cols, func(i, j int) float64 { return a.At(int(order[i]), j) })
			r.wantRatio(name, product(ls[i], us[i]), permuted, float64(cols)*norm(a))
		}
	})
}

// checkSolutions judges each column of x, as LAPACK does, with no allowance for the size.
func (r rig) checkSolutions(name string, a mat.Matrix, x, b *mat.Dense) {
	ax := product(a, x)
	for j := range b.RawMatrix().Cols {
		r.wantRatio(name, ax.ColView(j), b.ColView(j), norm(a)*norm(x.ColView(j)))
	}
}

func (r rig) checkSolve(n, columns int) {
	r.eachHard(n, n, structure{invertible: true}, func(a *tensor.Tensor) func(int, string, *mat.Dense) {
		b := r.s.MatMul(a, r.s.Normal(r.dt, 1, n, columns))
		bs, xs, inverses := r.matrices(b), r.matrices(linalg.Solve(r.s, a, b)), r.matrices(linalg.Inv(r.s, a))
		return func(i int, name string, a *mat.Dense) {
			r.checkSolutions(name, a, xs[i], bs[i])
			r.wantRatio(name+" inverse", product(a, inverses[i]), eye(n), float64(n)*norm(a)*norm(inverses[i]))
		}
	})
}

func (r rig) checkCholesky(n int) {
	r.eachHard(n, n, structure{symmetric: true, definite: true, invertible: true}, func(a *tensor.Tensor) func(int, string, *mat.Dense) {
		ls := r.matrices(linalg.Cholesky(r.s, r.spoilUpper(a, 1)))
		return func(i int, name string, a *mat.Dense) {
			r.wantUpper(name, ls[i].T())
			r.wantRatio(name, product(ls[i], ls[i].T()), a, float64(n)*norm(a))
		}
	})
}

func (r rig) checkQR(rows, cols int) {
	r.eachHard(rows, cols, structure{}, func(a *tensor.Tensor) func(int, string, *mat.Dense) {
		q, triangle := linalg.QR(r.s, a)
		qs, triangles := r.matrices(q), r.matrices(triangle)
		return func(i int, name string, a *mat.Dense) {
			r.wantUpper(name, triangles[i])
			r.wantOrthonormal(name, qs[i])
			r.wantRatio(name, product(qs[i], triangles[i]), a, float64(rows)*norm(a))
		}
	})
}

func (r rig) checkEigh(n int) {
	r.eachHard(n, n, structure{symmetric: true}, func(a *tensor.Tensor) func(int, string, *mat.Dense) {
		w, v := linalg.Eigh(r.s, r.spoilUpper(a, 1))
		all, alone, vs := r.values(w), r.values(linalg.Eigvalsh(r.s, a)), r.matrices(v)
		return func(i int, name string, a *mat.Dense) {
			values, scale := all[i*n:][:n], float64(n)*norm(a)
			if !slices.IsSorted(values) {
				r.Errorf("%s: the values do not ascend: %v", name, values)
			}
			r.wantOrthonormal(name, vs[i])
			r.wantRatio(name, product(vs[i], mat.NewDiagDense(n, values), vs[i].T()), a, scale)
			r.wantRatio(name+" values alone", mat.NewDiagDense(n, alone[i*n:][:n]), mat.NewDiagDense(n, values), scale)
		}
	})
}

func (r rig) checkSVD(rows, cols int) {
	r.eachHard(rows, cols, structure{}, func(a *tensor.Tensor) func(int, string, *mat.Dense) {
		u, w, vt := linalg.SVD(r.s, a)
		us, all, alone, vts := r.matrices(u), r.values(w), r.values(linalg.SVDVals(r.s, a)), r.matrices(vt)
		return func(i int, name string, a *mat.Dense) {
			k := min(rows, cols)
			values, scale := all[i*k:][:k], float64(max(rows, cols))*norm(a)
			if !slices.IsSortedFunc(values, func(x, y float64) int { return int(indicator(x < y) - indicator(x > y)) }) || math.Signbit(values[k-1]) {
				r.Errorf("%s: the values do not descend to 0 or more: %v", name, values)
			}
			r.wantOrthonormal(name+" u", us[i])
			r.wantOrthonormal(name+" v", vts[i].T())
			r.wantRatio(name, product(us[i], mat.NewDiagDense(k, values), vts[i]), a, scale)
			r.wantRatio(name+" values alone", mat.NewDiagDense(k, alone[i*k:][:k]), mat.NewDiagDense(k, values), scale)
		}
	})
}

// checkTriangular solves with the Cholesky factors of hard matrices, and with their unit triangles.
func (r rig) checkTriangular(n, columns int) {
	r.eachHard(n, n, structure{symmetric: true, definite: true, invertible: true}, func(a *tensor.Tensor) func(int, string, *mat.Dense) {
		s, l := r.s, linalg.Cholesky(r.s, a)
		unit := s.Add(s.Tril(s.Div(l, s.Diagonal(l, 0, 1, 2).Unsqueeze(1)), -1), s.Eye(r.dt, n, n))
		var ts, xs, bs [][]*mat.Dense
		for _, opts := range []linalg.TriangularOptions{{}, {Lower: true}, {UnitDiagonal: true}, {Lower: true, UnitDiagonal: true}} {
			t, given := l, r.spoilUpper(l, 1)
			if opts.UnitDiagonal {
				t, given = unit, r.spoilUpper(unit, 0)
			}
			if !opts.Lower {
				t, given = transposed(t), transposed(given)
			}
			b := s.MatMul(t, s.Normal(r.dt, 2, n, columns))
			ts, bs, xs = append(ts, r.matrices(t)), append(bs, r.matrices(b)), append(xs, r.matrices(linalg.SolveTriangular(s, given, b, opts)))
		}
		return func(i int, name string, _ *mat.Dense) {
			for k := range ts {
				r.checkSolutions(fmt.Sprint(name, " with options ", k), ts[k][i], xs[k][i], bs[k][i])
			}
		}
	})
}

// checkLeastSquares holds the residual to be orthogonal to a's columns, and the pseudo-inverse
// to the first of Penrose's conditions. The stored results show that both are the shortest.
func (r rig) checkLeastSquares(rows, cols int) {
	r.eachHard(rows, cols, structure{}, func(a *tensor.Tensor) func(int, string, *mat.Dense) {
		b := r.s.Normal(r.dt, 3, a.Dim(0), rows, 2)
		x, _ := linalg.Lstsq(r.s, a, b, linalg.RankOptions{})
		bs, xs, inverses := r.matrices(b), r.matrices(x), r.matrices(linalg.Pinv(r.s, a, linalg.RankOptions{}))
		return func(i int, name string, a *mat.Dense) {
			size := float64(max(rows, cols))
			r.wantRatio(name, product(a.T(), product(a, xs[i])), product(a.T(), bs[i]), size*norm(a.T())*(norm(a)*norm(xs[i])+norm(bs[i])))
			r.wantRatio(name+" pseudo-inverse", product(a, product(inverses[i], a)), a, size*norm(a)*max(1, norm(a)*norm(inverses[i])))
		}
	})
}

func TestRatios(t *testing.T) {
	eachRig(t, func(r rig) {
		square := func(name string, check func(r rig, n int)) {
			r.Run(name, func(t *testing.T) {
				for _, n := range r.squareSizes() {
					check(newRig(t, r.s.Device(), r.dt), n)
				}
			})
		}
		shaped := func(name string, shapes [][2]int, check func(r rig, rows, cols int)) {
			r.Run(name, func(t *testing.T) {
				for _, shape := range shapes {
					check(newRig(t, r.s.Device(), r.dt), shape[0], shape[1])
				}
			})
		}
		square("Solve", func(r rig, n int) { r.checkSolve(n, 1+n%2*2) })
		square("SolveTriangular", func(r rig, n int) { r.checkTriangular(n, 1+n%2*19) })
		square("Cholesky", rig.checkCholesky)
		square("Eigh", rig.checkEigh)
		shaped("LU", r.shapes(), rig.checkLU)
		shaped("QR", r.shapes(), rig.checkQR)
		shaped("SVD", r.shapes(), rig.checkSVD)
		shaped("Lstsq", [][2]int{{7, 3}, {3, 7}, {19, 3}}, rig.checkLeastSquares)
	})
}

// These sizes reach the widest blocks on the CPU, and the narrower panels that long columns get on WebGPU.
func TestSlowRatiosOfLargeMatrices(t *testing.T) {
	testenv.Slow(t)
	onCPUAndWebGPU(t, func(r rig) {
		n := 50 // an even number of bands
		if r.onCPU() {
			n = 260
		}
		r.checkSolve(n, 2)
		r.checkCholesky(n)
		r.checkEigh(n)
		r.checkSVD(n, n)
		r.checkEigh(32) // the most that one invocation loops over
		r.checkSVD(32, 32)

		s, a := r.s, r.s.Normal(r.dt, 1, 1, 2040, 70)
		q, triangle := linalg.QR(s, a)
		r.wantOrthonormal("a long q", r.matrices(q)[0])
		r.wantSame("a long q·r", s.MatMul(q, triangle), 100, a)
		a = s.Normal(r.dt, 2, 30_000, 20)
		order, l, u := linalg.LU(s, a)
		r.wantSame("a long l·u", s.MatMul(l, u), 100, s.IndexSelect(a, 0, order))
	})
}
