package linalg_test

import (
	"context"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/linalg"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func TestCompiledFunctionsMatchEagerOnes(t *testing.T) {
	onCPUAndWebGPU(t, func(r rig) {
		for name, f := range functions {
			program := ops.Compile(func(s *ops.Scope, x ...*tensor.Tensor) tensors { return f(s, x) })
			sizes := []int{4}
			if name == "Solve" || name == "Cholesky" || name == "QR" || name == "Eigh" || name == "SVD" {
				sizes = []int{4, 35}
			}
			for _, n := range sizes {
				for seed := range uint64(2) {
					x := all(gram(r.s, r.wellConditioned(seed, 2, n, n)), r.s.Normal(r.dt, seed, n))
					want := f(r.s, x)
					for i, got := range program.Run(r.s, x...) {
						r.wantSame(name, got, 8, want[i])
					}
				}
			}
			if program.Recordings() != len(sizes) {
				r.Errorf("%s has %d recordings for %d shapes", name, program.Recordings(), len(sizes))
			}
			program.Close()
		}
	})
}

func TestLateErrorsOfCompiledFunctions(t *testing.T) {
	onCPUAndWebGPU(t, func(r rig) {
		program := ops.Compile(func(s *ops.Scope, x ...*tensor.Tensor) tensors {
			return all(s.Sum(linalg.Inv(s, x[0])), s.Sum(linalg.Cholesky(s, x[0])))
		})
		defer program.Close()
		r.want("the inverses' sum", program.Run(r.s, r.spoiled(2, 1))[0], 4, []float64{12})
		results := program.Run(r.s, r.spoiled(2, -1))
		r.want("the inverses' sum", results[0], 4, []float64{8})
		r.wantError(results[1], linalg.ErrNotPositiveDefinite, "linalg.Cholesky: matrix [1 1]")
		r.wantError(program.Run(r.s, r.spoiled(2, 0))[0], linalg.ErrSingular, "linalg.Inv: matrix [1 1]")
		r.want("the factors' sum", program.Run(r.s, r.spoiled(2, 4))[1], 4, []float64{14})
	})
}

// A watched backend counts the calls that wait for the device. Its owner closes it.
type watched struct {
	backend.Backend
	waits int
}

func (w *watched) Read(ctx context.Context, b backend.Buffer, offset int, dst []byte) error {
	w.waits++
	return w.Backend.Read(ctx, b, offset, dst)
}

func (w *watched) ReadRegions(ctx context.Context, regions []backend.Region) error {
	w.waits++
	return w.Backend.ReadRegions(ctx, regions)
}

func (w *watched) Wait(ctx context.Context) error {
	w.waits++
	return w.Backend.Wait(ctx)
}

func (*watched) Close() error { return nil }

func TestWebGPUReadsNothingBack(t *testing.T) {
	w := &watched{Backend: (*engine.Device)(testenv.WebGPU(t)).Backend()}
	dev := (*tensor.Device)(engine.NewDevice(w, engine.Config{}))
	t.Cleanup(func() { dev.Close() })
	r := newRig(t, dev, dtype.F32)
	small, large := gram(r.s, r.wellConditioned(1, 2, 4, 4)), gram(r.s, r.wellConditioned(1, 2, 35, 35))
	for _, f := range functions {
		f(r.s, all(small, small))
	}
	for _, name := range []string{"Solve", "SolveTriangular", "Inv", "Det", "SlogDet", "LU", "Cholesky", "QR"} {
		functions[name](r.s, all(large, large))
	}
	if err := r.s.Err(); err != nil || w.waits > 0 {
		t.Errorf("the device was waited for %d times, and the error is %v", w.waits, err)
	}
	if linalg.Eigvalsh(r.s, large); w.waits == 0 || w.waits > 10 {
		t.Errorf("the eigenvalues of a large matrix took %d sweeps", w.waits)
	}
}
