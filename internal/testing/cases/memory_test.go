package cases

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A starved backend refuses one allocation.
type starved struct {
	backend.Backend
	dev       *tensor.Device
	decompose bool // whether it lacks the fused kernels

	granted int // allocations that are left before the one to refuse; negative after it
}

func (b *starved) Alloc(size int) (backend.Buffer, error) {
	if b.granted--; b.granted == -1 {
		b.dev.Trim() // or the engine would, and then try again
		return nil, backend.ErrOutOfMemory
	}
	return b.Backend.Alloc(size)
}

func (b *starved) Prepare(ctx context.Context, op *ir.Op) (backend.Kernel, error) {
	switch op.Kind.(type) {
	case ir.Attention, ir.MatVecs, ir.Norm, ir.Softmax:
		if b.decompose {
			return nil, backend.ErrDecompose
		}
	}
	return b.Backend.Prepare(ctx, op)
}

// Launch empties the pool, which would hide the next allocation.
func (b *starved) Launch(ctx context.Context, commands []backend.Command) error {
	b.dev.Trim()
	return b.Backend.Launch(ctx, commands)
}

// Close leaves the real backend to its own device.
func (*starved) Close() error { return nil }

// A failed temporary has no shape, which an op must not mistake for the caller's
// fault. This refuses each allocation of each op in turn.
func TestEveryOpReportsLackOfMemory(t *testing.T) {
	for _, variant := range []struct {
		name      string
		floats    dtype.DType
		layout    layout
		decompose bool
	}{
		{name: "dense f32", floats: dtype.F32, layout: dense},
		{name: "strided f16", floats: dtype.F16, layout: strided},
		{name: "decomposed", floats: dtype.F16, layout: transposed, decompose: true},
	} {
		t.Run(variant.name, func(t *testing.T) {
			b := &starved{Backend: (*engine.Device)(testenv.CPU(t)).Backend(), decompose: variant.decompose, granted: -1}
			b.dev = (*tensor.Device)(engine.NewDevice(b, engine.Config{}))
			defer b.dev.Close()
			refusals, calls := 0, storedCalls()
			for _, e := range storedEntries() {
				if strings.HasSuffix(e.name, "checksums") { // slow, and no more than casts
					continue
				}
				inputs, err := e.arrays("in")
				if err != nil {
					t.Fatal(err)
				}
				for i, a := range inputs {
					if a.DType == dtype.F32 {
						inputs[i] = a.As(variant.floats)
					}
				}
				for granted, refused := 0, true; refused; granted++ {
					refused, err = b.run(t.Context(), e.call(calls), variant.layout, inputs, granted)
					if refused != (err != nil) || refused && !errors.Is(err, tensor.ErrOutOfMemory) {
						t.Errorf("%s, with room for %d allocations, gave the error %v", e.name, granted, err)
					}
					if refused {
						refusals++
					}
				}
			}
			if refusals < len(calls) {
				t.Errorf("only %d allocations were refused, in %d ops", refusals, len(calls))
			}
		})
	}
}

// run makes a call that is granted some allocations, and returns whether it asked
// for more, and its errors.
func (b *starved) run(ctx context.Context, call storedCall, l layout, inputs []*reference.Array, granted int) (refused bool, err error) {
	c := &check{ctx: ctx, dev: b.dev, s: ops.NewScope(ctx, b.dev)}
	defer c.s.Close()
	in := mapped(inputs, func(a *reference.Array) *tensor.Tensor { return c.input(l, a).dev })
	b.dev.Trim()
	b.granted = granted
	for _, result := range call(c, in) {
		c.ok(result.Err())
	}
	refused, b.granted = b.granted < 0, -1
	return refused, c.err
}
