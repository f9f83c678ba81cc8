package cases

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/tensor"
)

// A faulty backend runs a slightly different op from the one it is asked for.
type faulty struct {
	backend.Backend
	spoil func(*ir.Op) error
}

func (f faulty) Prepare(ctx context.Context, op *ir.Op) (backend.Kernel, error) {
	spoiled := *op
	spoiled.In, spoiled.Out = slices.Clone(op.In), slices.Clone(op.Out)
	if err := f.spoil(&spoiled); err != nil {
		return nil, err
	}
	return f.Backend.Prepare(ctx, &spoiled)
}

// Close leaves the real backend to its own device.
func (faulty) Close() error { return nil }

// resize changes the last axis of every operand of a kind of op.
func resize[K ir.Kind](by int) func(*ir.Op) error {
	return func(op *ir.Op) error {
		if _, ok := op.Kind.(K); !ok {
			return nil
		}
		for i := range op.In {
			op.In[i].Dims[op.In[i].Rank-1] += by
		}
		if out := &op.Out[0]; op.Kind == (ir.Map{}) && out.Rank > 0 {
			out.Dims[out.Rank-1] += by
		}
		return nil
	}
}

func dropLastProduct(op *ir.Op) error {
	if op.Kind == (ir.Gemm{}) {
		a, b := &op.In[0], &op.In[1]
		a.Dims[a.Rank-1]--
		b.Dims[b.Rank-2]--
	}
	return nil
}

func refuse(*ir.Op) error { return backend.ErrUnsupported }

// TestCasesCatchFaults tests the tests: its poison, its guards and its bounds.
func TestCasesCatchFaults(t *testing.T) {
	for _, f := range []struct {
		fault, caseName, complaint string
		spoil                      func(*ir.Op) error
	}{
		{"a zero that is never written", "Zeros/f32", "got NaN", resize[ir.Map](-1)},
		{"a write past the end", "Assign/f32/to padded", "guarded buffer", resize[ir.Map](1)},
		{"a write past the end of a word", "Assign/i8/to offset", "guarded buffer", resize[ir.Map](1)},
		{"a read past the end", "Max/70001/axis 0", "got NaN", resize[ir.Reduce](1)},
		{"one term in 70,001 dropped", "Sum/70001/axis 0", "wrong", resize[ir.Reduce](-1)},
		{"one product in 9,001 dropped", "MatMul/5x9001/9001x7", "35 of 35 elements are wrong", dropLastProduct},
		{"f64 refused by a device that has it", "Add/f64", "not supported", refuse},
	} {
		t.Run(f.fault, func(t *testing.T) {
			sound := (*engine.Device)(testenv.CPU(t)).Backend()
			dev := (*tensor.Device)(engine.NewDevice(faulty{sound, f.spoil}, engine.Config{}))
			defer dev.Close()
			all := All()
			err := all[slices.IndexFunc(all, func(c Case) bool { return c.Name == f.caseName })].Run(t.Context(), dev)
			if err == nil || errors.Is(err, ErrSkipped) || !strings.Contains(err.Error(), f.complaint) {
				t.Errorf("%s gave %v, want a failure with %q", f.caseName, err, f.complaint)
			}
		})
	}
}
