package kernel_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/kernel"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func cpuScope(t *testing.T) *ops.Scope { return newScope(t, testenv.CPU(t)) }

// eagerAndCompiled runs a test with a way to call functions directly, and with one
// to call them as compiled programs.
func eagerAndCompiled(t *testing.T, test func(t *testing.T, prepare func(function) function)) {
	t.Run("eager", func(t *testing.T) { test(t, func(f function) function { return f }) })
	t.Run("compiled", func(t *testing.T) {
		test(t, func(f function) function {
			program := ops.Compile(f)
			t.Cleanup(program.Close)
			return program.Run
		})
	})
}

type function = func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor

// accumulate returns a function that runs a kernel of axpySource on x and y. Its
// result is a copy of y, and so has any error of the run.
func accumulate(k *kernel.Kernel) function {
	return func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		_ = k.Run(s, kernel.Threads(in[1].Len()), axpyArgs(2, in[0], in[1]))
		return []*tensor.Tensor{s.Reshape(in[1], -1)}
	}
}

func TestCPUSaysHowToGiveATwin(t *testing.T) {
	s, bare := cpuScope(t), parse(t, axpySource)
	twinned := bare.WithTwin(axpyTwin)
	eagerAndCompiled(t, func(t *testing.T, prepare func(function) function) {
		for _, k := range []*kernel.Kernel{bare, twinned.WithTwin(nil)} {
			y := floats(s, 1)
			prepare(accumulate(k))(s, floats(s, 1), y)
			wantError(t, y.Err(), tensor.ErrUnsupported, "test.wgsl is WGSL, which runs only on a WebGPU device")
			wantError(t, y.Err(), tensor.ErrUnsupported, "Kernel.WithTwin")
		}
		expect[float32](t, prepare(accumulate(twinned))(s, floats(s, 1), floats(s, 1))[0], 3)
	})
}

func TestTwinsOfOneShaderAreKeptApart(t *testing.T) {
	s, k := cpuScope(t), parse(t, axpySource)
	for _, value := range []float32{1, 2} {
		fill := k.WithTwin(func(_ context.Context, c *kernel.Call) error {
			kernel.Buffer[float32](c, "y")[0] = value
			return nil
		})
		expect(t, accumulate(fill)(s, floats(s, 0), floats(s, 0))[0], value)
	}
}

func TestGPUsIgnoreTheTwin(t *testing.T) {
	k := parse(t, axpySource).WithTwin(func(context.Context, *kernel.Call) error { return errors.New("called") })
	eachGPUScope(t, func(t *testing.T, s *ops.Scope) {
		expect[float32](t, accumulate(k)(s, floats(s, 1), floats(s, 1))[0], 3)
	})
}

func TestReplaysKeepTheRecordedUniform(t *testing.T) {
	k := parse(t, axpySource).WithTwin(axpyTwin)
	eachScope(t, func(t *testing.T, s *ops.Scope) {
		params, traces := &struct{ Scale float32 }{10}, 0
		program := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
			traces++
			check(t, k.Run(s, kernel.Threads(2), kernel.Args{"x": in[0], "y": in[1], "params": params}))
			return nil
		})
		defer program.Close()
		y := s.Zeros(dtype.F32, 2, 2)
		program.Run(s, floats(s, 1, 2), y.Select(1, 1))
		params.Scale = 1000
		program.Run(s, floats(s, 3, 4), y.Select(1, 1))
		expect[float32](t, y, 0, 40, 0, 60)
		if traces != 1 {
			t.Errorf("the function was called %d times, want 1", traces)
		}
	})
}

func TestBufferTypes(t *testing.T) {
	s := cpuScope(t)
	k := parse(t, `
struct Mixed { count: u32, sum: f32 }
@group(0) @binding(0) var<storage> packed: array<u32>;
@group(0) @binding(1) var<storage, read_write> mixed: Mixed;
@compute @workgroup_size(1) fn main() { mixed = Mixed(packed[0], 1.0); }`).WithTwin(func(_ context.Context, c *kernel.Call) error {
		bytes, words := kernel.Buffer[uint8](c, "packed"), kernel.Buffer[uint32](c, "packed")
		if !slices.Equal(bytes, []uint8{1, 2, 3, 4, 5}) || !slices.Equal(words, []uint32{0x04030201, 5}) {
			return fmt.Errorf("got the bytes %v and the words %#x", bytes, words)
		}
		kernel.Buffer[uint32](c, "mixed")[0], kernel.Buffer[float32](c, "mixed")[1] = 7, 1
		return nil
	})
	mixed := s.Zeros(dtype.U32, 2)
	check(t, k.Run(s, kernel.Threads(1), kernel.Args{"packed": ops.FromSlice(s, []uint8{1, 2, 3, 4, 5, 6}).Narrow(0, 0, 5), "mixed": mixed}))
	expect[uint32](t, mixed, 7, 0x3f800000)
}

func TestFaultyTwinsFailTheirDestinations(t *testing.T) {
	s, errOwn := cpuScope(t), errors.New("out of ideas")
	faults := []struct {
		twin  func(c *kernel.Call) error
		cause error
		text  string
	}{
		{func(*kernel.Call) error { return errOwn }, errOwn, "failed: out of ideas"},
		{func(*kernel.Call) error { return floats(s, 1).View(2).Err() }, tensor.ErrShape, "failed: View"},
		{func(*kernel.Call) error { panic("oops") }, tensor.ErrArgument, "panicked at twin_test.go:"},
		{func(*kernel.Call) error { runtime.Goexit(); return nil }, tensor.ErrArgument, "ended its goroutine"},
		{
			func(c *kernel.Call) error { kernel.Buffer[float32](c, "y")[2] = 0; return nil },
			tensor.ErrArgument, "panicked at twin_test.go:",
		},
		{
			func(c *kernel.Call) error { kernel.Buffer[float32](c, "z")[0] = 0; return nil },
			tensor.ErrArgument, `asked for the buffer "z", but the shader uses only ["x" "y"]`,
		},
		{
			func(c *kernel.Call) error { clear(kernel.Buffer[int32](c, "y")); return nil },
			tensor.ErrDType, "asked for y as i32, but it holds f32",
		},
		{
			func(c *kernel.Call) error { clear(kernel.Buffer[float32](c, "x")); return nil },
			tensor.ErrArgument, "wrote to x, which is not read_write",
		},
		{func(c *kernel.Call) error { _ = c.Uniform(1); return nil }, tensor.ErrArgument, "must give Uniform a pointer"},
	}
	eagerAndCompiled(t, func(t *testing.T, prepare func(function) function) {
		for _, fault := range faults {
			k := parse(t, axpySource).WithTwin(func(_ context.Context, c *kernel.Call) error { return fault.twin(c) })
			x, y := floats(s, 1, 2), floats(s, 3, 4)
			result := prepare(accumulate(k))(s, x, y)[0]
			wantError(t, result.Err(), fault.cause, "the twin of test.wgsl "+fault.text)
			wantError(t, y.Err(), fault.cause, "the twin of test.wgsl "+fault.text)
			expect[float32](t, x, 1, 2)
		}
	})
}

func TestUniformRefuses(t *testing.T) {
	s := cpuScope(t)
	const template = `
struct Pair { a: f32, b: f32 }
@group(0) @binding(0) var<uniform> p: TYPE;
@group(0) @binding(1) var<storage, read_write> y: f32;
@compute @workgroup_size(1) fn main() { let v = p; y = 1.0; }`
	pair := kernel.Args{"a": 1, "b": 2}
	for _, c := range []struct {
		wgsl       string
		given, dst any
		text       string
	}{
		{"i32", 300, new(int8), "p is 300, which does not fit the type int8"},
		{"i32", -1, new(uint64), "p is -1, which does not fit the type uint64"},
		{"f32", 0.5, new(int), "p is 0.5, which does not fit the type int"},
		{"f32", 1, new(dtype.Float16), "does not fit the type dtype.Float16"},
		{"f32", 1, new(any), "does not fit the type interface {}"},
		{"f32", 1, (*float32)(nil), "a pointer that is not nil"},
		{"vec2<f32>", []int{1, 2}, new([3]float32), "p takes an array or slice of length 2"},
		{"Pair", pair, new(kernel.Args), "p takes a struct, but was given the kernel.Args"},
		{"Pair", pair, new(struct{ A float32 }), "no field for p.b"},
		{"Pair", pair, new(struct{ A, B, C float32 }), "p has no member C"},
	} {
		k := parse(t, strings.Replace(template, "TYPE", c.wgsl, 1)).
			WithTwin(func(_ context.Context, call *kernel.Call) error { return call.Uniform(c.dst) })
		wantError(t, k.Run(s, kernel.Threads(1), kernel.Args{"p": c.given, "y": floats(s, 0)}), tensor.ErrArgument, c.text)
	}
	k := parse(t, "@group(0) @binding(0) var<storage, read_write> y: f32; @compute @workgroup_size(1) fn main() { y = 1.0; }").WithTwin(axpyTwin)
	wantError(t, k.Run(s, kernel.Threads(1), kernel.Args{"y": floats(s, 0)}), tensor.ErrArgument, "the shader uses none")
}

func TestCancelledTwinLeavesItsDestinations(t *testing.T) {
	eagerAndCompiled(t, func(t *testing.T, prepare func(function) function) {
		owner := cpuScope(t)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		k := parse(t, axpySource).WithTwin(func(ctx context.Context, c *kernel.Call) error {
			clear(kernel.Buffer[float32](c, "y"))
			cancel()
			<-ctx.Done()
			return nil
		})
		s := ops.NewScope(ctx, owner.Device())
		defer s.Close()
		y := floats(owner, 3, 4)
		wantError(t, prepare(accumulate(k))(s, floats(owner, 1, 2), y)[0].Err(), context.Canceled, "")
		expect[float32](t, y, 3, 4)
	})
}

func TestTwinsThatMisuseTheDevice(t *testing.T) {
	for name, c := range map[string]struct {
		misuse func(s *ops.Scope, x, y *tensor.Tensor) error
		want   error
	}{
		"runs ops":          {func(s *ops.Scope, x, y *tensor.Tensor) error { return s.Assign(y, s.Add(x, y)) }, nil},
		"runs a kernel":     {func(s *ops.Scope, x, _ *tensor.Tensor) error { return axpy(t, s, 1, x, s.Neg(x)) }, nil},
		"waits":             {func(s *ops.Scope, _, _ *tensor.Tensor) error { return s.Device().Sync(t.Context()) }, nil},
		"releases a result": {func(_ *ops.Scope, _, y *tensor.Tensor) error { y.Release(); return nil }, tensor.ErrReleased},
		"closes the scope":  {func(s *ops.Scope, _, _ *tensor.Tensor) error { s.Close(); return nil }, tensor.ErrReleased},
		"closes the device": {func(s *ops.Scope, _, _ *tensor.Tensor) error { return s.Device().Close() }, tensor.ErrClosed},
	} {
		t.Run(name, func(t *testing.T) {
			eagerAndCompiled(t, func(t *testing.T, prepare func(function) function) {
				const n = 1 << 17 // enough for memory that is unmapped when it is freed
				s, finished := cpuScope(t), make(chan struct{})
				x, y := s.Ones(dtype.F32, n), s.Neg(s.Ones(dtype.F32, n))
				k := parse(t, axpySource).WithTwin(func(ctx context.Context, call *kernel.Call) error {
					defer close(finished)
					return errors.Join(c.misuse(s, x, y), axpyTwin(ctx, call))
				})
				prepare(accumulate(k))(s, x, y)
				<-finished
				if _, err := tensor.Read[float32](t.Context(), y); !errors.Is(err, c.want) {
					t.Errorf("got the error %v, want %v", err, c.want)
				}
			})
		})
	}
}

func TestKeptBuffersReachNoTensor(t *testing.T) {
	const n = 1 << 17 // enough for memory that is unmapped when it is freed
	var kept []float32
	k := parse(t, axpySource).WithTwin(func(ctx context.Context, c *kernel.Call) error {
		kept = kernel.Buffer[float32](c, "y")
		return axpyTwin(ctx, c)
	})
	s := cpuScope(t)
	y := accumulate(k)(s, s.Ones(dtype.F32, n), s.Zeros(dtype.F32, n))[0]
	clear(kept)
	expect[float32](t, s.Sum(y), 2*n)
	check(t, s.Device().Close())
	clear(kept)
}

func TestTwinsRunSideBySide(t *testing.T) {
	dev, k := testenv.CPU(t), parse(t, axpySource).WithTwin(axpyTwin)
	eagerAndCompiled(t, func(t *testing.T, prepare func(function) function) {
		run, results := prepare(accumulate(k)), make([]*tensor.Tensor, 4)
		var workers sync.WaitGroup
		for i := range results {
			s := newScope(t, dev)
			workers.Go(func() {
				x, y := floats(s, float32(i)), floats(s, 0)
				for range 50 {
					results[i] = run(s, x, y)[0]
				}
			})
		}
		workers.Wait()
		for i, result := range results {
			expect(t, result, float32(100*i))
		}
	})
}

func TestChangingUniformsHoldBoundedMemory(t *testing.T) {
	const runs = 4096 // more than a device keeps kernels for
	s, k := cpuScope(t), parse(t, axpySource).WithTwin(axpyTwin)
	x, y := floats(s, 1), floats(s, 0)
	heapAfter := func(round int) int {
		for i := range runs {
			check(t, k.Run(s, kernel.Threads(1), axpyArgs(float64(round*runs+i), x, y)))
		}
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	heapAfter(0)
	// A kernel takes about a kilobyte. The margin is for the cache's map to settle.
	if before, after := heapAfter(1), heapAfter(2); after-before > 256*runs {
		t.Errorf("%d runs grew the heap by %d bytes", runs, after-before)
	}
}
