package engine

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/ir"
)

// A fakeBackend stands for a GPU. Of all ops it carries out only dense fills and
// copies, which is enough to see what becomes of data. Its hooks inject faults.
type fakeBackend struct {
	backend.Backend // nil: the tests call no other methods

	onPrepare func(ctx context.Context, op *ir.Op) error
	onLaunch  func() error // called before the launch has any effect

	launched  []string // the names of the kinds
	transfers int
	buffers   int
	kernels   atomic.Int32
}

type fakeKernel struct {
	op      *ir.Op
	backend *fakeBackend
}

func (*fakeKernel) Scratch() []int { return nil }
func (k *fakeKernel) Release()     { k.backend.kernels.Add(-1) }

func (*fakeBackend) Info() backend.Info {
	return backend.Info{Name: "fake", Class: backend.Discrete, MaxBuffer: 1 << 30}
}

func (*fakeBackend) Algorithms(*ir.Op) []backend.Algorithm { return nil }
func (*fakeBackend) Close() error                          { return nil }
func (b *fakeBackend) Free(backend.Buffer)                 { b.buffers-- }

func (b *fakeBackend) Alloc(size int) (backend.Buffer, error) {
	b.buffers++
	return make([]byte, size), nil
}

func (*fakeBackend) Write(buffer backend.Buffer, offset int, src []byte) error {
	copy(buffer.([]byte)[offset:], src)
	return nil
}

func (b *fakeBackend) Read(ctx context.Context, buffer backend.Buffer, offset int, dst []byte) error {
	return b.ReadRegions(ctx, []backend.Region{{Buffer: buffer, Offset: offset, Dst: dst}})
}

func (b *fakeBackend) ReadRegions(_ context.Context, regions []backend.Region) error {
	b.transfers++
	for _, r := range regions {
		copy(r.Dst, r.Buffer.([]byte)[r.Offset:])
	}
	return nil
}

func (b *fakeBackend) Prepare(ctx context.Context, op *ir.Op) (backend.Kernel, error) {
	if b.onPrepare != nil {
		if err := b.onPrepare(ctx, op); err != nil {
			return nil, err
		}
	}
	b.kernels.Add(1)
	return &fakeKernel{op, b}, nil
}

func (b *fakeBackend) Launch(_ context.Context, commands []backend.Command) error {
	if b.onLaunch != nil {
		if err := b.onLaunch(); err != nil {
			return err
		}
	}
	c := commands[0]
	op := c.Kernel.(*fakeKernel).op
	b.launched = append(b.launched, op.Kind.Name())
	bytesOf := func(o ir.Operand, buffer int) []byte {
		start, end := o.Bytes()
		return c.Buffers[buffer].([]byte)[start:end]
	}
	switch out := bytesOf(op.Out[0], len(op.In)); {
	case op.Expr.IsLeaf(ir.Input):
		copy(out, bytesOf(op.In[0], 0))
	case op.Expr.IsLeaf(ir.Param):
		for ; len(out) > 0; out = out[4:] {
			element.Put(dtype.F32, out, ir.Node{Bits: c.Params[0]}.Float())
		}
	}
	return nil
}

type noTuning struct{}

func (noTuning) Load() ([]byte, error) { return nil, nil }
func (noTuning) Save([]byte) error     { return nil }

func scopeOn(t *testing.T, b backend.Backend) *Scope {
	d := NewDevice(b, Config{TuningCache: noTuning{}})
	t.Cleanup(func() { must(t, d.Close()) })
	return NewScope(t.Context(), d)
}

func newFake(t *testing.T) (*Scope, *fakeBackend) {
	b := new(fakeBackend)
	return scopeOn(t, b), b
}

// request returns another scope on the device of s, and a way to end its context.
func request(t *testing.T, s *Scope) (*Scope, context.CancelFunc) {
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	return NewScope(ctx, s.device), cancel
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err, cause error) {
	t.Helper()
	if !errors.Is(err, cause) {
		t.Fatalf("got error %v, want %v", err, cause)
	}
}

func read(t *testing.T, x *Tensor) ([]float32, error) {
	values := make([]float32, x.Layout().Len())
	return values, Read(t.Context(), "Read", x, dtype.F32, len(values), func() []byte { return element.Bytes(values) })
}

func readError(t *testing.T, x *Tensor) error {
	_, err := read(t, x)
	return err
}

func expect(t *testing.T, x *Tensor, want ...float32) {
	t.Helper()
	if got, err := read(t, x); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %v, %v; want %v", got, err, want)
	}
}

func expectLive(t *testing.T, d *Device, blocks int) {
	t.Helper()
	if live, _, _ := d.Memory(); live != blocks*minBlock {
		t.Fatalf("%d bytes are live, want %d blocks of %d", live, blocks, minBlock)
	}
}

// The ops of these tests follow.

func vector[T dtype.Element](s *Scope, values ...T) *Tensor {
	return s.Begin("Vector").Result(func() *Tensor {
		return s.Adopt(FromBytes(s.ctx, s.device, dtype.Of[T](), []int{len(values)}, element.Bytes(values)))
	})
}

func part(x *Tensor, start, length int) *Tensor { return x.As(x.Layout().Window(0, start, length)) }

func clone(s *Scope, x *Tensor) *Tensor {
	return s.Begin("Clone", x).Result(func() *Tensor { return s.Copy(x) })
}

func assign(s *Scope, dst, src *Tensor) error {
	return s.Begin("Assign", src).Write(func() error { return s.Submit(copyCall(dst, src)) }, dst)
}

func fill(s *Scope, dst *Tensor, v float64) error { return assign(s, dst, s.device.Scalar(v)) }

// submit runs a call into a new tensor like its first input.
func submit(s *Scope, name string, c Call) *Tensor {
	return s.Begin(name, c.In...).Result(func() *Tensor {
		out := s.Empty(dtype.F32, c.In[0].Layout().Shape()...)
		c.Out = []*Tensor{out}
		if err := s.Submit(c); err != nil {
			return Failed(err)
		}
		return out
	})
}

func apply(s *Scope, f ir.Func, in ...*Tensor) *Tensor {
	var b ir.Builder
	args := make([]uint8, len(in))
	for i := range in {
		args[i] = b.Input(i, dtype.F32)
	}
	return submit(s, f.String(), Call{Kind: ir.Map{}, Expr: b.Expr(b.Apply(f, args...)), In: in})
}

func plain(s *Scope, kind ir.Kind, x *Tensor) *Tensor {
	return submit(s, kind.Name(), Call{Kind: kind, In: []*Tensor{x}})
}

// checked copies x, provided that the integers of index lie in [0, 9].
func checked(s *Scope, name string, x, index *Tensor) *Tensor {
	c := copyCall(x, x)
	c.Checked, c.Bounds = index, Bounds{Most: 9, Format: "%.0f is not below %d", Size: 10}
	return submit(s, name, c)
}

func compile(t *testing.T, f func(s *Scope, x *Tensor) *Tensor) *Program {
	p := NewProgram(func(s *Scope, in []*Tensor) []*Tensor { return []*Tensor{f(s, in[0])} })
	t.Cleanup(p.Close)
	return p
}

func runOn(p *Program, s *Scope, x *Tensor) *Tensor { return p.Run(s, []*Tensor{x})[0] }
