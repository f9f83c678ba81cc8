package gonumx_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/mat"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/gonumx"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/tensor"
)

func counting(rows, cols int) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(i, j int, _ float64) float64 { return float64(i*cols + j) }, m)
	return m
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestMatricesRoundTrip(t *testing.T) {
	whole := counting(5, 7)
	matrices := map[string]mat.Matrix{
		"dense": whole, "slice": whole.Slice(1, 4, 2, 6), "transpose": whole.Slice(0, 2, 1, 4).T(),
		"column": whole.ColView(3), "triangle": mat.NewTriDense(2, mat.Upper, []float64{1, 2, 99, 3}),
	}
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		for name, m := range matrices {
			for _, dt := range []dtype.DType{dtype.F64, dtype.F32, dtype.F16} {
				if dt == dtype.F64 && !slices.Contains(dev.Info().Features, "f64") {
					continue
				}
				x := must(gonumx.FromMatrix(dev, dt, m))
				if got := must(gonumx.ToDense(t.Context(), x.T())); x.DType() != dt || !mat.Equal(got, m.T()) {
					t.Errorf("%s as %v: got %v of %v", name, dt, mat.Formatted(got), x.DType())
				}
				x.Release()
			}
		}
	})
}

func TestVectorsRoundTrip(t *testing.T) {
	dev, whole := testenv.CPU(t), counting(4, 3)
	for _, v := range []mat.Vector{whole.ColView(1), whole.RowView(2), mat.TransposeVec{Vector: whole.ColView(2)}, new(mat.VecDense)} {
		x := must(gonumx.FromVector(dev, dtype.F64, v))
		got := must(gonumx.ToVecDense(t.Context(), x))
		if got.Len() != v.Len() {
			t.Fatalf("got %d elements, want %d", got.Len(), v.Len())
		}
		for i := range v.Len() {
			if got.AtVec(i) != v.AtVec(i) {
				t.Errorf("element %d is %v, want %v", i, got.AtVec(i), v.AtVec(i))
			}
		}
		x.Release()
	}
}

func TestGeneralRoundTrips(t *testing.T) {
	data := []float32{1, 2, -1, 3, 4, -1, 5, 6}
	x := must(gonumx.FromGeneral(testenv.CPU(t), blas32.General{Rows: 3, Cols: 2, Stride: 3, Data: data}))
	defer x.Release()
	clear(data)
	got := must(gonumx.ToGeneral(t.Context(), x.T()))
	if got.Rows != 2 || got.Cols != 3 || got.Stride != 3 || !slices.Equal(got.Data, []float32{1, 3, 5, 2, 4, 6}) {
		t.Errorf("got %+v", got)
	}
}

func TestIntegersAndEmptyMatrices(t *testing.T) {
	dev := testenv.CPU(t)
	integers, empty := must(tensor.FromSlice(dev, []int32{-1, 1<<24 + 1})), must(gonumx.FromMatrix(dev, dtype.F64, new(mat.Dense)))
	defer integers.Release()
	defer empty.Release()
	if got := must(gonumx.ToVecDense(t.Context(), integers)).RawVector().Data; !slices.Equal(got, []float64{-1, 1<<24 + 1}) {
		t.Errorf("got %v", got)
	}
	if got := must(gonumx.ToDense(t.Context(), empty)); !got.IsEmpty() {
		t.Errorf("got %v", got)
	}
}

func TestConversionErrors(t *testing.T) {
	dev, ctx := testenv.CPU(t), t.Context()
	x, released := must(gonumx.FromMatrix(dev, dtype.F32, counting(2, 3))), must(gonumx.FromMatrix(dev, dtype.F32, counting(2, 3)))
	defer x.Release()
	released.Release()
	second := func(_ any, err error) error { return err }
	general := func(rows, cols, stride int) error {
		return second(gonumx.FromGeneral(dev, blas32.General{Rows: rows, Cols: cols, Stride: stride, Data: make([]float32, 6)}))
	}
	for _, c := range []struct {
		err, cause error
		text       string
	}{
		{second(gonumx.FromMatrix(dev, dtype.F32, nil)), tensor.ErrArgument, "FromMatrix: the matrix is nil"},
		{second(gonumx.FromVector(dev, dtype.F32, (*mat.VecDense)(nil))), tensor.ErrArgument, "the vector is nil"},
		{second(gonumx.FromMatrix(nil, dtype.F32, counting(1, 1))), tensor.ErrArgument, "nil"},
		{second(gonumx.FromMatrix(dev, dtype.I32, counting(1, 1))), tensor.ErrDType, "i32 is not"},
		{general(2, 3, 4), tensor.ErrShape, "6 elements with stride 4 do not hold a 2×3 matrix"},
		{general(2, 3, 2), tensor.ErrShape, "stride 2"},
		{general(-2, 3, 3), tensor.ErrShape, "-2×3"},
		{second(gonumx.ToVecDense(ctx, x)), tensor.ErrShape, "[2 3] does not have rank 1 (convert_test.go:"},
		{second(gonumx.ToDense(ctx, x.Narrow(0, 0, 0))), tensor.ErrShape, "no matrix of shape [0 3]"},
		{second(gonumx.ToDense(ctx, x.Select(5, 0))), tensor.ErrShape, "Select"},
		{second(gonumx.ToGeneral(ctx, released)), tensor.ErrReleased, "released"},
		{second(gonumx.ToDense(ctx, nil)), tensor.ErrArgument, "nil"},
	} {
		if !errors.Is(c.err, c.cause) || !strings.Contains(c.err.Error(), c.text) {
			t.Errorf("got %v, want %q, caused by %q", c.err, c.text, c.cause)
		}
	}
}
