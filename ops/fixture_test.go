package ops_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

type tensors = []*tensor.Tensor

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scope(t testing.TB, dev *tensor.Device) *ops.Scope {
	s := ops.NewScope(t.Context(), dev)
	t.Cleanup(s.Close)
	return s
}

func vector(s *ops.Scope, values ...float32) *tensor.Tensor { return ops.FromSlice(s, values) }
func index(s *ops.Scope, values ...int32) *tensor.Tensor    { return ops.FromSlice(s, values) }

func read(t testing.TB, x *tensor.Tensor) []float32 {
	t.Helper()
	values, err := tensor.Read[float32](t.Context(), x)
	must(t, err)
	return values
}

func expect(t testing.TB, x *tensor.Tensor, want ...float32) {
	t.Helper()
	if got := read(t, x); !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func expectError(t testing.TB, err, cause error) {
	t.Helper()
	if !errors.Is(err, cause) {
		t.Fatalf("got error %v, want %v", err, cause)
	}
}

func readError(t testing.TB, x *tensor.Tensor) error {
	_, err := tensor.Read[float32](t.Context(), x)
	return err
}

// A spyBackend is the CPU backend, watched, and with faults to order.
type spyBackend struct {
	backend.Backend

	// prepare, if set, may replace an op or refuse it.
	prepare func(op *ir.Op) (*ir.Op, error)

	mu       sync.Mutex
	launched []*ir.Op
	buffers  int
	kernels  int
}

type spyKernel struct {
	backend.Kernel
	op  *ir.Op
	spy *spyBackend
}

func spyDevice(t testing.TB, config engine.Config) (*tensor.Device, *spyBackend) {
	if config.TuningCache == nil {
		config.TuningCache = new(memoryCache)
	}
	b := &spyBackend{Backend: (*engine.Device)(testenv.CPU(t)).Backend()}
	return (*tensor.Device)(engine.NewDevice(b, config)), b
}

func (b *spyBackend) count(counter *int, by int) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	*counter += by
	return *counter
}

func (b *spyBackend) Alloc(size int) (backend.Buffer, error) {
	b.count(&b.buffers, 1)
	return b.Backend.Alloc(size)
}

func (b *spyBackend) Free(buffer backend.Buffer) {
	b.count(&b.buffers, -1)
	b.Backend.Free(buffer)
}

func (b *spyBackend) Prepare(ctx context.Context, op *ir.Op) (_ backend.Kernel, err error) {
	actual := op
	if b.prepare != nil {
		if actual, err = b.prepare(op); err != nil {
			return nil, err
		}
	}
	k, err := b.Backend.Prepare(ctx, actual)
	if err != nil {
		return nil, err
	}
	b.count(&b.kernels, 1)
	return &spyKernel{k, op, b}, nil
}

func (k *spyKernel) Release() {
	k.spy.count(&k.spy.kernels, -1)
	k.Kernel.Release()
}

func (b *spyBackend) Launch(ctx context.Context, commands []backend.Command) error {
	commands = slices.Clone(commands)
	b.mu.Lock()
	for i, c := range commands {
		k := c.Kernel.(*spyKernel)
		commands[i].Kernel, b.launched = k.Kernel, append(b.launched, k.op)
	}
	b.mu.Unlock()
	return b.Backend.Launch(ctx, commands)
}

// kinds returns the kinds of the ops that f launches.
func (b *spyBackend) kinds(f func()) (kinds []string) {
	b.launched = nil
	f()
	for _, op := range b.launched {
		kinds = append(kinds, op.Kind.Name())
	}
	return kinds
}

type memoryCache struct{ data []byte }

func (c *memoryCache) Load() ([]byte, error) { return c.data, nil }

func (c *memoryCache) Save(data []byte) error {
	c.data = data
	return nil
}

// whole returns seeded small whole numbers, whose sums and products are exact.
func whole(s *ops.Scope, seed uint64, shape ...int) *tensor.Tensor {
	return s.Round(s.Mul(s.Normal(dtype.F32, seed, shape...), s.Scalar(2)))
}
