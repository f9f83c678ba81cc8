package linalg_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/linalg"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

type function = func(s *ops.Scope, x tensors) tensors

// A gradientCase is a function, and the shapes of its operands.
type gradientCase struct {
	f      function
	shapes [][]int
}

func gradientCases() map[string]gradientCase {
	square, tall, wide := []int{2, 3, 3}, []int{2, 4, 3}, []int{2, 3, 4}
	cases := map[string]gradientCase{
		"Solve, broadcast": {functions["Solve"], [][]int{square, {2, 1, 3, 2}}},
		"Solve, vector":    {functions["Solve"], [][]int{square, {3}}},
		"Lstsq, tall":      {functions["Lstsq"], [][]int{tall, {4, 2}}},
		"Lstsq, wide":      {functions["Lstsq"], [][]int{wide, {3}}},
	}
	for name, opts := range map[string]linalg.TriangularOptions{"upper": {}, "unit lower": {Lower: true, UnitDiagonal: true}} {
		solve := func(s *ops.Scope, x tensors) tensors { return all(linalg.SolveTriangular(s, x[0], x[1], opts)) }
		cases["SolveTriangular, "+name] = gradientCase{solve, [][]int{square, {3, 2}}}
	}
	for _, name := range []string{"Inv", "Det", "SlogDet", "QR", "SVD", "Cond", "MatrixNorm", "VectorNorm"} {
		cases[name] = gradientCase{functions[name], [][]int{square}}
	}
	for _, name := range []string{"QR", "SVD", "SVDVals", "Pinv"} {
		cases[name+", tall"], cases[name+", wide"] = gradientCase{functions[name], [][]int{tall}}, gradientCase{functions[name], [][]int{wide}}
	}
	for _, name := range []string{"Cholesky", "Eigh", "Eigvalsh"} {
		cases[name] = gradientCase{func(s *ops.Scope, x tensors) tensors { return functions[name](s, all(gram(s, x[0]))) }, [][]int{square}}
	}
	cases["Pinv, deficient"] = gradientCase{func(s *ops.Scope, x tensors) tensors {
		return all(linalg.Pinv(s, s.MatMul(x[0], x[1]), linalg.RankOptions{RelativeTolerance: 1e-5}))
	}, [][]int{{4, 2}, {2, 3}}}
	return cases
}

// operands are the same in each dtype, and have singular values well apart.
func (c gradientCase) operands(r rig) (x tensors) {
	for i, shape := range c.shapes {
		noise := r.s.Cast(r.s.Uniform(dtype.F32, uint64(i), shape...), r.dt)
		if len(shape) > 1 {
			rows, cols := shape[len(shape)-2], shape[len(shape)-1]
			noise = r.s.Add(noise, r.s.Mul(r.s.Eye(r.dt, rows, cols), r.s.Linspace(r.dt, 4, 1, cols)))
		}
		x = append(x, noise)
	}
	return x
}

// weighted returns a random linear function of all the floats.
func weighted(s *ops.Scope, results tensors) *tensor.Tensor {
	total := s.Scalar(0)
	for i, y := range results {
		if y.DType().IsFloat() {
			total = s.Add(total, s.Sum(s.Mul(y, s.Cast(s.Uniform(dtype.F32, uint64(10+i), y.Shape()...), y.DType()))))
		}
	}
	return total
}

func gradientOf(f function) function {
	return func(s *ops.Scope, x tensors) tensors {
		_, grads := s.Grad(x, func(s *ops.Scope) *tensor.Tensor { return weighted(s, f(s, x)) })
		return grads
	}
}

// differences returns the central differences of f along each element of one operand.
func (r rig) differences(f function, x tensors, operand int) []float64 {
	const step = 1e-5
	values := r.values(x[operand])
	slopes := make([]float64, len(values))
	for i := range values {
		for _, sign := range []float64{1, -1} {
			moved, at := slices.Clone(values), slices.Clone(x)
			moved[i] += sign * step
			at[operand] = r.tensor(moved, x[operand].Shape()...)
			slopes[i] += sign * r.values(weighted(r.s, f(r.s, at)))[0] / (2 * step)
		}
	}
	return slopes
}

func TestGradientsMatchDifferences(t *testing.T) {
	r := newRig(t, testenv.CPU(t), dtype.F64)
	for name, c := range gradientCases() {
		x := c.operands(r)
		for order, f := range map[string]function{"gradient": c.f, "second gradient": gradientOf(c.f)} {
			for i, got := range gradientOf(f)(r.s, x) {
				r.want("the "+order+" of "+name, got, 1e-6/r.epsilon(), r.differences(f, x, i), c.shapes[i]...)
			}
		}
	}
}

func TestCompiledGradients(t *testing.T) {
	exact, cases := newRig(t, testenv.CPU(t), dtype.F64), gradientCases()
	onCPUAndWebGPU(t, func(r rig) {
		names := slices.Collect(maps.Keys(cases))
		if !r.onCPU() { // the rules are the same on every device, and each takes many shaders
			names = []string{"Solve, broadcast", "Inv", "Cholesky", "SlogDet", "Eigh"}
		}
		for _, name := range names {
			c := cases[name]
			program := ops.Compile(func(s *ops.Scope, x ...*tensor.Tensor) tensors { return gradientOf(c.f)(s, x) })
			want := gradientOf(c.f)(exact.s, c.operands(exact))
			for i, got := range program.Run(r.s, c.operands(r)...) {
				r.want("the gradient of "+name, got, 200, exact.values(want[i]), c.shapes[i]...)
			}
			if program.Recordings() != 1 {
				r.Errorf("the gradient of %s was not recorded", name)
			}
			program.Close()
		}
	})
}

func TestGradientsAtTheIdentity(t *testing.T) {
	r := newRig(t, testenv.CPU(t), dtype.F64)
	a := r.s.Eye(r.dt, 2, 2)
	gradient := func(f func(s *ops.Scope) *tensor.Tensor) *tensor.Tensor {
		_, grads := r.s.Grad(all(a), func(s *ops.Scope) *tensor.Tensor { return s.Sum(f(s)) })
		return grads[0]
	}
	// Its values are equal, which harms only a gradient that needs the vectors.
	for name, result := range map[string]int{"Eigh": 0, "SVD": 1} {
		r.want(name, gradient(func(s *ops.Scope) *tensor.Tensor { return functions[name](s, all(a))[result] }), 4, []float64{1, 0, 0, 1}, 2, 2)
	}
	r.want("Pinv", gradient(func(s *ops.Scope) *tensor.Tensor { return linalg.Pinv(s, a, linalg.RankOptions{}) }), 4, []float64{-1, -1, -1, -1}, 2, 2)
	r.want("Cholesky", gradient(func(s *ops.Scope) *tensor.Tensor { return linalg.Cholesky(s, a) }), 4, []float64{0.5, 0.5, 0.5, 0.5}, 2, 2)
	r.wantError(gradient(func(s *ops.Scope) *tensor.Tensor { return functions["LU"](s, all(a))[2] }), tensor.ErrNoGradient, "linalg.LU")
}

func TestFailedGradientsNameTheirFunction(t *testing.T) {
	r := newRig(t, testenv.CPU(t), dtype.F64)
	a := r.tensor([]float64{1, 0, 2, 0}, 2, 2)
	for _, name := range []string{"Det", "SlogDet", "QR"} {
		r.wantError(gradientOf(functions[name])(r.s, all(a))[0], linalg.ErrSingular, "the gradient of linalg."+name+": the matrix is singular")
	}
}

// Under Grad an error starts many calls deep.
func TestErrorsUnderGradNameTheLine(t *testing.T) {
	r := newRig(t, testenv.CPU(t), dtype.F32)
	x := all(r.spoiled(2, math.NaN()), r.s.Ones(r.dt, 2))
	for _, name := range []string{"SVD", "Pinv", "Lstsq", "Cond", "MatrixNorm"} {
		program := ops.Compile(func(s *ops.Scope, x ...*tensor.Tensor) tensors { return gradientOf(functions[name])(s, x) })
		r.wantError(gradientOf(functions[name])(r.s, x)[0], linalg.ErrNoConvergence, "holds NaN")
		r.wantError(program.Run(r.s, x...)[0], linalg.ErrNoConvergence, "holds NaN")
		program.Close()
	}
}

// As in PyTorch, a zero gets no gradient, though the slope beside it is infinite.
func TestGradientOfALowNormAtZero(t *testing.T) {
	r := newRig(t, testenv.CPU(t), dtype.F64)
	x := r.tensor([]float64{0, 1, -4}, 3)
	_, grads := r.s.Grad(all(x), func(s *ops.Scope) *tensor.Tensor { return linalg.VectorNorm(s, x, 0.5) })
	r.want("the gradient", grads[0], 8, []float64{0, 3, -1.5}, 3)
}
