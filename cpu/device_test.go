package cpu

import (
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
)

func TestBuffersAreAlignedAndAccounted(t *testing.T) {
	d, before := newDevice(0), held.Load()
	for _, size := range []int{16, 1040, minMapped, 5<<20 + 16} {
		b, err := d.heap.alloc(size)
		if err != nil {
			t.Fatal(err)
		}
		if uintptr(b.base())%alignment != 0 || len(b.bytes) != size {
			t.Errorf("%d bytes asked for: got %d at %p", size, len(b.bytes), b.base())
		}
		b.bytes[0], b.bytes[size-1] = 1, 1
	}
	if err := d.Close(); err != nil || held.Load() != before {
		t.Errorf("Close gave %v and left %d bytes held", err, held.Load()-before)
	}
}

func TestAllocatingPastTheMachineFails(t *testing.T) {
	d := newDevice(0)
	defer d.Close()
	for range 2 { // the second shows that the first did no harm
		if _, err := d.Alloc(minMapped); err != nil {
			t.Fatal(err)
		}
		if _, err := d.Alloc(d.Info().MaxBuffer); !errors.Is(err, backend.ErrOutOfMemory) {
			t.Fatalf("got %v, want out of memory", err)
		}
	}
}

func TestRefusals(t *testing.T) {
	fuzz(t, 1, func(f *fixture) {
		x := f.input(dtype.F32, 0, 1, 4, 4)
		for _, op := range []*ir.Op{
			{Kind: ir.Custom{}},
			{Kind: ir.Gemm{}, In: []ir.Operand{x.Operand, x.Operand}, Out: []ir.Operand{x.Operand}, Algorithm: "a GPU's"},
		} {
			if _, err := f.device.Prepare(f.Context(), op); !errors.Is(err, backend.ErrUnsupported) {
				f.Errorf("%s: got %v, want unsupported", op.Kind.Name(), err)
			}
		}
		commands := f.command(&ir.Op{Kind: ir.Scan{}}, x, f.output(dtype.F32, 4, 4))
		commands[0].Buffers[1] = f.output(dtype.F32).buffer
		if f.device.Launch(f.Context(), commands) == nil {
			f.Error("a buffer that is too short was accepted")
		}
	})
}

// constant returns a view of ones of any size, in one element of memory.
func (f *fixture) constant(shape ...int) *view {
	v := f.input(dtype.F32, 1, 1)
	v.Layout, _ = v.BroadcastTo(shape...)
	return v
}

// workloads returns a command of each threaded kind. Their outputs stay the
// same size as the length grows, and their work does not.
func (f *fixture) workloads(length int) map[string][]backend.Command {
	const d = dtype.F32
	sum := ir.Expr{node(ir.Acc, d), node(ir.GELU, d, 0)}
	window := ir.Window{Stride: [2]int{1, 1}, Dilation: [2]int{1, 1}}
	product := []*view{f.constant(100, length), f.constant(length, 100), f.output(d, 100, 100)}
	return map[string][]backend.Command{
		"reduce":    f.command(&ir.Op{Kind: ir.Reduce{Axes: 2}, Expr: ir.Expr{inputNode(d, 0)}}, f.constant(1000, length), f.output(d)),
		"gemm":      f.command(&ir.Op{Kind: ir.Gemm{}, Expr: sum}, product...),
		"naive":     f.command(&ir.Op{Kind: ir.Gemm{}, Expr: sum, Algorithm: ir.Naive}, product...),
		"attention": f.command(&ir.Op{Kind: ir.Attention{Scale: 1}}, f.constant(200, 8), f.constant(length, 8), f.constant(length, 8), f.output(d, 200, 8)),
		"conv": f.command(&ir.Op{Kind: ir.Conv{Window: window}, Expr: sum},
			f.constant(1, 1, length/1000+1, 402, 402), f.constant(1, 2, length/1000+1, 3, 3), f.output(d, 1, 1, 2, 400, 400)),
	}
}

// An impatient context ends once it has been asked some number of times, which
// cancels an op in mid-flight with no clock.
type impatient struct {
	context.Context
	left atomic.Int32
}

func (c *impatient) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestLongOpsCanBeCancelled(t *testing.T) {
	fuzz(t, 1, func(f *fixture) {
		for name, commands := range f.workloads(1 << 28) { // minutes of work each
			ctx := &impatient{Context: f.Context()}
			ctx.left.Store(10)
			if err := f.device.Launch(ctx, commands); !errors.Is(err, context.Canceled) {
				f.Errorf("%s: got %v", name, err)
			}
		}
	})
}

func TestALaunchThatStopsEarlySaysSo(t *testing.T) {
	fuzz(t, 1, func(f *fixture) {
		f.device.pool = nil // so that no later task notices in place of the one that stopped
		for name, commands := range f.workloads(300) {
			out := commands[0].Buffers[len(commands[0].Kernel.(*kernel).operands)-1].(*buffer).bytes
			unwritten := slices.Clone(out)
			if err := f.device.Launch(f.Context(), commands); err != nil {
				f.Fatal(err)
			}
			want := slices.Clone(out)
			for patience := range int32(40) {
				ctx := &impatient{Context: f.Context()}
				ctx.left.Store(patience)
				copy(out, unwritten)
				if f.device.Launch(ctx, commands) == nil && !slices.Equal(out, want) {
					f.Errorf("%s: cancelled at check %d, it gave a wrong result and no error", name, patience)
				}
			}
		}
	})
}

func TestWarmLaunchesDoNotAllocate(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties a sync.Pool at random")
	}
	fuzz(t, 1, func(f *fixture) {
		for name, commands := range f.workloads(300) {
			launch := func() {
				if err := f.device.Launch(f.Context(), commands); err != nil {
					f.Fatal(err)
				}
			}
			f.device.pool = nil // helpers' goroutines come and go with timing
			if n := testing.AllocsPerRun(3, launch); n > 0 {
				f.Errorf("%s: %v allocations", name, n)
			}
		}
	})
}

func TestOneKernelFromManyGoroutines(t *testing.T) {
	fuzz(t, 1, func(f *fixture) {
		a, b, out := f.input(dtype.F32, -3, 3, 70, 90), f.input(dtype.F32, -3, 3, 90, 150), f.output(dtype.F32, 70, 150)
		want := plainProducts(a.values(), b.values(), 70, 150, 90)
		expr := ir.Expr{node(ir.Acc, dtype.F32), node(ir.Neg, dtype.F32, 0), node(ir.Neg, dtype.F32, 1)}
		kernel := f.command(&ir.Op{Kind: ir.Gemm{}, Expr: expr}, a, b, out)[0].Kernel
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() {
				own := &view{out.Operand, &buffer{bytes: alignedBytes(len(out.buffer.bytes))}}
				err := f.device.Launch(f.Context(), []backend.Command{{Kernel: kernel, Buffers: []backend.Buffer{a.buffer, b.buffer, own.buffer}}})
				if err != nil || !slices.Equal(own.values(), want) {
					f.Errorf("wrong product, with error %v", err)
				}
			})
		}
		group.Wait()
	})
}

func TestProfileRecordsOnlyWhileOn(t *testing.T) {
	fuzz(t, 1, func(f *fixture) {
		commands := f.command(&ir.Op{Kind: ir.Scan{}}, f.constant(9), f.output(dtype.F32, 9))
		for _, step := range []struct {
			on    bool
			spans int
		}{{true, 0}, {true, 1}, {false, 1}, {false, 0}} {
			err := f.device.Launch(f.Context(), commands)
			spans, _ := f.device.Profile(f.Context(), step.on)
			if err != nil || len(spans) != step.spans || len(spans) > 0 && (spans[0].Name != "scan" || spans[0].Start < 0) {
				f.Errorf("got %v and %v, want %d spans", spans, err, step.spans)
			}
		}
	})
}

func TestDroppedDeviceFreesItsMemory(t *testing.T) {
	before := held.Load()
	if _, err := newDevice(0).Alloc(minMapped); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); held.Load() > before; time.Sleep(time.Millisecond) {
		if runtime.GC(); time.Now().After(deadline) {
			t.Fatal("the memory is still held")
		}
	}
}
