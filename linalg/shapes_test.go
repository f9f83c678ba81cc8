package linalg_test

import (
	"math"
	"slices"
	"testing"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/linalg"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

func TestVeryManyRightHandSides(t *testing.T) {
	eachRig(t, func(r rig) {
		const columns = 524_281
		a, b := r.tensor([]float64{2, 0, 1, 1, 1, 0, 3, 2}, 2, 2, 2), r.tensor([]float64{2, 4}, 2, 1).BroadcastTo(2, 2, columns)
		for _, x := range all(linalg.Solve(r.s, a, b), linalg.SolveTriangular(r.s, a, b, linalg.TriangularOptions{Lower: true})) {
			r.want("the least of each row", r.s.Min(x, -1), 4, []float64{1, 3, 2, -1}, 2, 2)
			r.want("the greatest of each row", r.s.Max(x, -1), 4, []float64{1, 3, 2, -1}, 2, 2)
		}
	})
}

func TestBatchesBroadcast(t *testing.T) {
	onCPUAndWebGPU(t, func(r rig) {
		for _, c := range []struct{ a, b, x []int }{
			{[]int{3, 3}, []int{4, 2, 3, 2}, []int{4, 2, 3, 2}},
			{[]int{4, 2, 3, 3}, []int{3, 2}, []int{4, 2, 3, 2}},
			{[]int{1, 5, 1, 3, 3}, []int{2, 1, 4, 3, 2}, []int{2, 5, 4, 3, 2}},
		} {
			a, b := r.wellConditioned(1, c.a...), r.s.Normal(r.dt, 2, c.b...)
			x, rank := linalg.Lstsq(r.s, a, b, linalg.RankOptions{})
			r.wantSame("a·Solve(a, b)", r.s.MatMul(a, linalg.Solve(r.s, a, b)), 20, b.BroadcastTo(c.x...))
			r.wantSame("a·Lstsq(a, b)", r.s.MatMul(a, x), 40, b.BroadcastTo(c.x...))
			r.wantSame("the rank", rank, 0, r.s.Full(r.dt, 3, c.a[:len(c.a)-2]...))
		}
	})
}

func TestViewsAreReadAndLeftAlone(t *testing.T) {
	onCPUAndWebGPU(t, func(r rig) {
		dense := gram(r.s, r.wellConditioned(1, 2, 4, 4))
		before := r.values(dense)
		padded := r.s.Pad(r.s.Flip(transposed(dense), 2), math.NaN(), [2]int{1, 2}, [2]int{3, 0})
		view := transposed(padded.Narrow(1, 1, 4).Slice(2, -1, 2, -1))
		for name, f := range functions {
			want := f(r.s, all(dense, dense))
			for i, got := range f(r.s, all(view, view)) {
				r.wantSame(name, got, 8, want[i])
			}
		}
		r.want("the operand", dense, 0, before, 2, 4, 4)
	})
}

func TestEmptyOperands(t *testing.T) {
	onCPUAndWebGPU(t, func(r rig) {
		for _, c := range []struct {
			name   string
			a, b   []int
			value  float64
			shapes [][]int
		}{
			{"Solve", []int{0, 2, 2}, []int{2}, 0, [][]int{{0, 2}}},
			{"Solve", []int{2, 2}, []int{0, 2, 3}, 0, [][]int{{0, 2, 3}}},
			{"SolveTriangular", []int{0, 0}, []int{0, 3}, 0, [][]int{{0, 3}}},
			{"Inv", []int{3, 0, 0}, nil, 0, [][]int{{3, 0, 0}}},
			{"Det", []int{3, 0, 0}, nil, 1, [][]int{{3}}},
			{"SlogDet", []int{0, 2, 2}, nil, 0, [][]int{{0}, {0}}},
			{"LU", []int{1, 0}, nil, 0, [][]int{{1}, {1, 0}, {0, 0}}},
			{"Cholesky", []int{0, 2, 2}, nil, 0, [][]int{{0, 2, 2}}},
			{"QR", []int{0, 3, 2}, nil, 0, [][]int{{0, 3, 2}, {0, 2, 2}}},
			{"Eigh", []int{0, 0}, nil, 0, [][]int{{0}, {0, 0}}},
			{"SVD", []int{0, 2, 3}, nil, 0, [][]int{{0, 2, 2}, {0, 2}, {0, 2, 3}}},
			{"Pinv", []int{3, 0}, nil, 0, [][]int{{0, 3}}},
			{"MatrixRank", []int{2, 0, 3}, nil, 0, [][]int{{2}}},
			{"Lstsq", []int{0, 3}, []int{0}, 0, [][]int{{3}, {}}},
			{"MatrixNorm", []int{2, 0, 3}, nil, 0, [][]int{{2}, {2}, {2}, {2}, {2}}},
		} {
			for i, got := range functions[c.name](r.s, all(r.s.Ones(r.dt, c.a...), r.s.Ones(r.dt, c.b...))) {
				r.want(c.name, got, 0, slices.Repeat([]float64{c.value}, got.Len()), c.shapes[i]...)
			}
		}
	})
}

func TestNothingOverflowsOnTheWay(t *testing.T) {
	onCPUAndWebGPU(t, func(r rig) {
		pivots := r.tensor([]float64{1e30, 1e30, 1e-30, -1e-30, 1e-30, 1e-30, 1e30, 1e30}, 2, 4, 1)
		r.want("Det", linalg.Det(r.s, r.s.Mul(pivots, r.s.Eye(r.dt, 4, 4))), 500, []float64{-1, 1}, 2)
		r.want("a huge norm", linalg.VectorNorm(r.s, r.tensor([]float64{3e30, 4e30, -5e30}, 3), 3), 20, []float64{6e30})
		r.want("a tiny norm", linalg.VectorNorm(r.s, r.tensor([]float64{3e-30, 4e-30, -5e-30}, 3), 3), 20, []float64{6e-30})
		rows := r.tensor([]float64{0, 0, math.Inf(1), 2, 2, 2, 0, 1}, 4, 2)
		r.want("norms of order 3", linalg.VectorNorm(r.s, rows, 3, 1), 20, []float64{0, math.Inf(1), math.Cbrt(16), 1}, 4)
		r.want("norms of order −1", linalg.VectorNorm(r.s, rows, -1, 1), 20, []float64{0, 2, 1, 0}, 4)
		r.want("the greatest floats", linalg.Solve(r.s, r.tensor([]float64{3e38, 0, 1e38, 2e38}, 2, 2), r.tensor([]float64{3e38, 2e38}, 2)),
			4, []float64{1, 0.5}, 2)
	})
}

// The elements of these matrices are in range, and their greatest singular values are not.
func TestRanksOfHugeMatrices(t *testing.T) {
	onCPUAndWebGPU(t, func(r rig) {
		a := r.tensor([]float64{3e38, 3e38, 3e38, -3e38}, 2, 2)
		r.want("the rank", linalg.MatrixRank(r.s, a, linalg.RankOptions{}), 0, []float64{2})
		r.want("the rank above 1e38", linalg.MatrixRank(r.s, a, linalg.RankOptions{AbsoluteTolerance: 1e38}), 0, []float64{2})
		r.want("Cond", linalg.Cond(r.s, a), 8, []float64{1})
		for _, copies := range []int{1, 4} { // the taller is reduced by QR first
			b := r.s.Repeat(r.tensor([]float64{9e30, 3e30}, 2), copies)
			x, _ := linalg.Lstsq(r.s, r.s.Repeat(a, copies, 1), b, linalg.RankOptions{})
			r.want("Lstsq", x, 8, []float64{2e-8, 1e-8}, 2)
		}
		if r.onCPU() { // a GPU may flush these to zero
			r.want("Pinv", r.s.Mul(linalg.Pinv(r.s, a, linalg.RankOptions{}), r.s.Scalar(3e38)), 20, []float64{0.5, 0.5, 0.5, -0.5}, 2, 2)
		}
	})
}

func TestNormsOfNarrowFloats(t *testing.T) {
	r := newRig(t, testenv.CPU(t), dtype.F32)
	for _, dt := range []dtype.DType{dtype.F16, dtype.BF16} {
		got := linalg.VectorNorm(r.s, r.s.Ones(dt, 1<<18), 3)
		if r.want("the norm in "+dt.String(), got, 0, []float64{64}); got.DType() != dt {
			r.Errorf("the norm of %v is %v", dt, got.DType())
		}
	}
}

func TestTolerances(t *testing.T) {
	r := newRig(t, testenv.CPU(t), dtype.F32)
	a := r.s.Mul(r.tensor([]float64{100, 1, 1e-2, 1e-6}, 4), r.s.Eye(r.dt, 4, 4))
	for opts, rank := range map[linalg.RankOptions]float64{
		{}: 3, {RelativeTolerance: 1e-3}: 2, {AbsoluteTolerance: 1e-9}: 4, {RelativeTolerance: 1e-3, AbsoluteTolerance: 5}: 1,
	} {
		r.want("the rank", linalg.MatrixRank(r.s, a, opts), 0, []float64{rank})
	}

	// A long regression keeps its small column, and still finds the one that repeats.
	const rows = 400_000
	columns := r.s.Mul(r.s.Normal(r.dt, 1, rows, 2), r.tensor([]float64{1, 0.01}, 2))
	x, rank := linalg.Lstsq(r.s, r.s.Concat(1, columns, columns.Narrow(1, 0, 1)), r.s.Sum(columns, 1), linalg.RankOptions{})
	r.want("the rank", rank, 0, []float64{2})
	r.want("the fit", x, 1000, []float64{0.5, 1, 0.5}, 3)
}

func TestThreadsDoNotChangeResults(t *testing.T) {
	results := func(threads int) (values []float64) {
		dev, err := cpu.Open(t.Context(), cpu.Options{Threads: threads})
		if err != nil {
			t.Fatal(err)
		}
		defer dev.Close()
		r := newRig(t, dev, dtype.F32)
		a := gram(r.s, r.wellConditioned(1, 2, 300, 300))
		for _, name := range []string{"Solve", "Cholesky", "QR", "Eigh", "SVD"} {
			for _, result := range functions[name](r.s, all(a, a)) {
				values = append(values, r.values(result)...)
			}
		}
		return values
	}
	if !slices.Equal(results(1), results(3)) {
		t.Error("one thread and three give different results")
	}
}

func lacking(feature string) backend.Downgrade { return backend.Downgrade{Without: []string{feature}} }

func downgraded(t *testing.T, dt dtype.DType, to backend.Downgrade) rig {
	return newRig(t, testenv.WebGPUWith(backend.WithDowngrade(t.Context(), to), t, wgpu.Options{}), dt)
}

func TestLowLimits(t *testing.T) {
	r := downgraded(t, dtype.F32, backend.Downgrade{MaxBinding: 16 << 10, MaxWorkgroups: 7})
	r.checkSolve(2, 3000) // its columns are cut
	r.checkSolve(19, 1)   // its batch is cut, and its workgroups
	r.checkCholesky(35)
	r.checkQR(2101, 3)
	r.checkEigh(35)
	r.checkSVD(19, 19)
	r.wantError(linalg.Inv(r.s, r.s.Eye(r.dt, 65, 65)), tensor.ErrUnsupported, "4225 elements is more than the 4096 that this device can bind")
}
