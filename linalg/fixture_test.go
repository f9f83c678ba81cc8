package linalg_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A rig is a test's scope and dtype.
type rig struct {
	*testing.T
	s  *ops.Scope
	dt dtype.DType
}

func newRig(t *testing.T, dev *tensor.Device, dt dtype.DType) rig {
	s := ops.NewScope(t.Context(), dev)
	t.Cleanup(s.Close)
	return rig{t, s, dt}
}

// eachRig runs a test on every device, with each float that it has.
func eachRig(t *testing.T, test func(r rig)) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		for _, dt := range floatsOf(dev) {
			t.Run(dt.String(), func(t *testing.T) { test(newRig(t, dev, dt)) })
		}
	})
}

// floatsOf leaves f32 to the embedded driver if the shared one has f64, to save time.
func floatsOf(dev *tensor.Device) []dtype.DType {
	switch info := dev.Info(); {
	case info.API == "cpu":
		return []dtype.DType{dtype.F32, dtype.F64}
	case slices.Contains(info.Features, "f64"):
		return []dtype.DType{dtype.F64}
	default:
		return []dtype.DType{dtype.F32}
	}
}

// onCPUAndWebGPU runs a test in f32 on two devices.
func onCPUAndWebGPU(t *testing.T, test func(r rig)) {
	t.Run("cpu", func(t *testing.T) { test(newRig(t, testenv.CPU(t), dtype.F32)) })
	t.Run("webgpu", func(t *testing.T) { test(newRig(t, testenv.WebGPU(t), dtype.F32)) })
}

func (r rig) onCPU() bool { return r.s.Device().Info().API == "cpu" }

// epsilon is the distance from 1 to the next float.
func (r rig) epsilon() float64 {
	if r.dt == dtype.F32 {
		return 0x1p-23
	}
	return 0x1p-52
}

func (r rig) tensor(values []float64, shape ...int) *tensor.Tensor {
	return ops.FromSliceAs(r.s, r.dt, values, shape...)
}

func (r rig) values(x *tensor.Tensor) []float64 {
	r.Helper()
	values, err := tensor.ReadAs[float64](r.Context(), x)
	if err != nil {
		r.Fatal(err)
	}
	return values
}

// stack returns matrices of one shape as a batch.
func (r rig) stack(matrices []*mat.Dense) *tensor.Tensor {
	var values []float64
	for _, m := range matrices {
		values = append(values, mat.DenseCopyOf(m).RawMatrix().Data...)
	}
	rows, cols := matrices[0].Dims()
	return r.tensor(values, len(matrices), rows, cols)
}

// matrices returns those of a tensor [batch, rows, columns].
func (r rig) matrices(x *tensor.Tensor) (matrices []*mat.Dense) {
	r.Helper()
	for values := range slices.Chunk(r.values(x), max(x.Dim(1)*x.Dim(2), 1)) {
		matrices = append(matrices, mat.NewDense(x.Dim(1), x.Dim(2), values))
	}
	return matrices
}

// want checks the shape of a tensor, and that its values are within so many ε of the greatest
// that is wanted.
func (r rig) want(what string, got *tensor.Tensor, epsilons float64, want []float64, shape ...int) {
	r.Helper()
	values, scale := r.values(got), 0.0
	if !slices.Equal(got.Shape(), shape) {
		r.Fatalf("%s has shape %v, want %v", what, got.Shape(), shape)
	}
	for _, x := range want {
		if !math.IsInf(x, 0) {
			scale = max(scale, math.Abs(x))
		}
	}
	for i, x := range values {
		if x != want[i] && !(math.Abs(x-want[i]) <= epsilons*r.epsilon()*scale) {
			r.Errorf("element %d of %s is %v, want %v", i, what, x, want[i])
			return
		}
	}
}

// wantSame is want for the values of another tensor.
func (r rig) wantSame(what string, got *tensor.Tensor, epsilons float64, want *tensor.Tensor) {
	r.Helper()
	r.want(what, got, epsilons, r.values(want), want.Shape()...)
}

// wellConditioned returns random matrices that are close to a multiple of the identity.
func (r rig) wellConditioned(seed uint64, shape ...int) *tensor.Tensor {
	rows, cols := shape[len(shape)-2], shape[len(shape)-1]
	weight := r.s.Scalar(4 * math.Sqrt(float64(max(rows, cols))))
	return r.s.Add(r.s.Normal(r.dt, seed, shape...), r.s.Mul(r.s.Eye(r.dt, rows, cols), weight))
}

func transposed(a *tensor.Tensor) *tensor.Tensor { return a.Transpose(-2, -1) }

// gram returns a·aᵀ.
func gram(s *ops.Scope, a *tensor.Tensor) *tensor.Tensor { return s.MatMul(a, transposed(a)) }
