package fft_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

func scopeOn(t *testing.T, dev *tensor.Device) *ops.Scope {
	s := ops.NewScope(t.Context(), dev)
	t.Cleanup(s.Close)
	return s
}

// downgraded opens a driver as a poorer adapter, or one of another class. A fallback to a plainer
// kernel fails the test, since it would hide a shader that does not compile.
func downgraded(t *testing.T, driver string, to backend.Downgrade) *tensor.Device {
	dev := testenv.WebGPUWith(backend.WithDowngrade(t.Context(), to), t, wgpu.Options{Driver: driver})
	t.Cleanup(func() {
		for _, notice := range dev.Notices() {
			if strings.Contains(notice, "fourier") {
				t.Error(notice)
			}
		}
	})
	return dev
}

// inBrowser is set where the adapter is SwiftShader, which takes up to a minute to compile one
// of the kernels that are meant for GPUs. So only TestBarriersSuitABrowser runs those there.
const inBrowser = runtime.GOOS == "js"

// onEachDevice runs a subtest on the CPU, and on each driver. The shared one gets the kernels
// that a GPU would.
func onEachDevice(t *testing.T, test func(t *testing.T, s *ops.Scope)) {
	t.Run("cpu", func(t *testing.T) { test(t, scopeOn(t, testenv.CPU(t))) })
	for _, driver := range testenv.Drivers() {
		var to backend.Downgrade
		if driver == "shared" {
			to.Class = backend.Discrete
		}
		t.Run(driver, func(t *testing.T) { test(t, scopeOn(t, downgraded(t, driver, to))) })
	}
}

func onCPU(s *ops.Scope) bool { return s.Device().Info().API == "cpu" }

// floats lists the dtypes that a scope's device computes in.
func floats(s *ops.Scope) []dtype.DType {
	if features := s.Device().Info().Features; slices.Contains(features, "f64") && slices.Contains(features, "i64") {
		return []dtype.DType{dtype.F32, dtype.F64}
	}
	return []dtype.DType{dtype.F32}
}

func epsilon(dt dtype.DType) float64 {
	return map[dtype.DType]float64{dtype.BF16: 0x1p-7, dtype.F16: 0x1p-10, dtype.F32: 0x1p-23, dtype.F64: 0x1p-52}[dt]
}

// noise returns normal numbers that are the same on every run.
func noise(s *ops.Scope, dt dtype.DType, shape ...int) *tensor.Tensor {
	values := make([]float64, intmath.Product(shape))
	random := rand.New(rand.NewPCG(uint64(len(values)), 18))
	for i := range values {
		values[i] = random.NormFloat64()
	}
	return ops.FromSliceAs(s, dt, values, shape...)
}

func read(t *testing.T, x *tensor.Tensor) []float64 {
	t.Helper()
	values, err := tensor.ReadAs[float64](t.Context(), x)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

// wantClose fails unless each value of x is within so many of its dtype's ε, relative to the
// root mean square of those wanted. That is the measure in which a transform is accurate.
func wantClose(t *testing.T, what string, x *tensor.Tensor, want []float64, epsilons float64) {
	t.Helper()
	got := read(t, x)
	if len(got) != len(want) {
		t.Fatalf("%s has %d values in shape %v, want %d", what, len(got), x.Shape(), len(want))
	}
	var squares float64
	for _, v := range want {
		squares += v * v
	}
	unit := epsilon(x.DType()) * math.Sqrt(squares/float64(len(want)))
	for i := range got {
		if gap := math.Abs(got[i] - want[i]); !(gap <= epsilons*unit) {
			t.Errorf("%s in %v: value %d is %v, want %v: that is %.1fε, over %.1fε", what, x.DType(), i, got[i], want[i], gap/unit, epsilons)
			return
		}
	}
}
