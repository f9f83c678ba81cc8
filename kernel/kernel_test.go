package kernel_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/kernel"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

const axpySource = `
struct Params { scale: f32 }
@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(7) var<storage, read_write> y: array<f32>;
@binding(3) @group(2) /* the input */ var<storage> x: array<f32>;
// @group(0) @binding(0) var<storage> commented: array<f32>;

@compute @workgroup_size(2)
fn axpy(@builtin(global_invocation_id) id: vec3<u32>) {
	if (id.x < arrayLength(&y)) {
		y[id.x] += params.scale * x[id.x];
	}
}`

func parse(t testing.TB, source string) *kernel.Kernel {
	t.Helper()
	k, err := kernel.Parse(source, kernel.Options{Name: "test.wgsl"})
	check(t, err)
	return k
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err, cause error, text string) {
	t.Helper()
	if !errors.Is(err, cause) || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want %q caused by %q", err, text, cause)
	}
}

func expect[T dtype.Element](t testing.TB, x *tensor.Tensor, want ...T) {
	t.Helper()
	got, err := tensor.Read[T](context.Background(), x)
	check(t, err)
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// eachScope runs a test on the CPU and on every WebGPU driver.
func eachScope(t *testing.T, test func(t *testing.T, s *ops.Scope)) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) { test(t, newScope(t, dev)) })
}

// eachGPUScope is eachScope for kernels that have no twin.
func eachGPUScope(t *testing.T, test func(t *testing.T, s *ops.Scope)) {
	eachScope(t, func(t *testing.T, s *ops.Scope) {
		if !onCPU(s) {
			test(t, s)
		}
	})
}

func onCPU(s *ops.Scope) bool { return s.Device().Info().API == "cpu" }

func newScope(t *testing.T, dev *tensor.Device) *ops.Scope {
	s := ops.NewScope(t.Context(), dev)
	t.Cleanup(s.Close)
	return s
}

func axpyTwin(_ context.Context, c *kernel.Call) error {
	var params struct{ Scale float32 }
	if err := c.Uniform(&params); err != nil {
		return err
	}
	x, y := kernel.Buffer[float32](c, "x"), kernel.Buffer[float32](c, "y")
	for i := range y {
		y[i] += params.Scale * x[i]
	}
	return nil
}

func axpyArgs(scale float64, x, y *tensor.Tensor) kernel.Args {
	return kernel.Args{"x": x, "y": y, "params": kernel.Args{"scale": scale}}
}

func axpy(t testing.TB, s *ops.Scope, scale float64, x, y *tensor.Tensor) error {
	return parse(t, axpySource).WithTwin(axpyTwin).Run(s, kernel.Threads(y.Len()), axpyArgs(scale, x, y))
}

func floats(s *ops.Scope, values ...float32) *tensor.Tensor { return ops.FromSlice(s, values) }

func TestRunsInOrderWithOps(t *testing.T) {
	eachScope(t, func(t *testing.T, s *ops.Scope) {
		x := floats(s, 1, 2, 3)
		y := s.Add(x, x)
		before := s.Reshape(y, 3)
		check(t, axpy(t, s, 10, x, y))
		check(t, axpy(t, s, 100, x, y))
		expect[float32](t, s.Neg(y), -112, -224, -336)
		expect[float32](t, before, 2, 4, 6)
	})
}

func TestViews(t *testing.T) {
	eachScope(t, func(t *testing.T, s *ops.Scope) {
		x := floats(s, 1, 2, 3, 4).View(2, 2)
		y := s.Zeros(dtype.F32, 2, 4)
		check(t, axpy(t, s, 1, x.T(), y.Slice(1, 1, 4, 2)))
		check(t, axpy(t, s, 10, x.Select(0, 1).Select(0, 0).BroadcastTo(2), y.Select(0, 0).Narrow(0, 0, 2)))
		check(t, axpy(t, s, 100, s.Scalar(1), y.Select(0, 1).Select(0, 2)))
		expect[float32](t, y, 30, 31, 0, 3, 0, 2, 100, 4)

		rows := s.Zeros(dtype.F32, 3, 64) // each is aligned, and so is bound where it lies
		check(t, axpy(t, s, 1, s.Ones(dtype.F32, 64), rows.Select(0, 1)))
		expect[float32](t, s.Sum(rows, 1), 0, 64, 0)
	})
}

func TestOverlap(t *testing.T) {
	swap := parse(t, `
@group(0) @binding(0) var<storage, read_write> a: array<f32>;
@group(0) @binding(1) var<storage, read_write> b: array<f32>;
@compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3<u32>) {
	let was = a[id.x];
	a[id.x] = b[id.x];
	b[id.x] = was;
}`).WithTwin(func(_ context.Context, c *kernel.Call) error {
		a, b := kernel.Buffer[float32](c, "a"), kernel.Buffer[float32](c, "b")
		for i := range c.Workgroups()[0] {
			a[i], b[i] = b[i], a[i]
		}
		return nil
	})
	eachScope(t, func(t *testing.T, s *ops.Scope) {
		x := floats(s, 1, 2, 3, 4)
		check(t, axpy(t, s, 1, x, x))
		check(t, axpy(t, s, 1, x.Narrow(0, 0, 3), x.Narrow(0, 1, 3)))
		expect[float32](t, x, 2, 6, 10, 14)

		halves := s.Arange(dtype.F32, 0, 128, 1).View(2, 64)
		check(t, swap.Run(s, kernel.Workgroups(64), kernel.Args{"a": halves.Select(0, 0), "b": halves.Select(0, 1)}))
		expect[float32](t, halves.Select(1, 1), 65, 1)
		check(t, swap.Run(s, kernel.Workgroups(4), kernel.Args{"a": x, "b": x}))
		expect[float32](t, x, 2, 6, 10, 14)
		check(t, swap.Run(s, kernel.Workgroups(2), kernel.Args{"a": x.Narrow(0, 1, 2), "b": x.Narrow(0, 0, 2)}))
		expect[float32](t, x, 6, 10, 6, 14) // b, declared later, wins
	})
}

func TestThreadsFollowTheWorkgroupSize(t *testing.T) {
	const body = `
@group(0) @binding(0) var<storage, read_write> n: vec3<u32>;
@compute @workgroup_size(SIZES) fn main(@builtin(num_workgroups) groups: vec3<u32>) { n = groups; }`
	twin := func(_ context.Context, c *kernel.Call) error {
		for axis, count := range c.Workgroups() {
			kernel.Buffer[uint32](c, "n")[axis] = uint32(count)
		}
		return nil
	}
	eachScope(t, func(t *testing.T, s *ops.Scope) {
		for _, sizes := range []string{"8, 4", "0x8u, 4u, 1u", "2 * SIDE, SIDE", "1u << 3u, (HALF + 2u)"} {
			n := s.Zeros(dtype.U32, 3)
			k := parse(t, "const HALF = 2u; const SIDE = HALF * 2u;"+strings.Replace(body, "SIZES", sizes, 1))
			check(t, k.WithTwin(twin).Run(s, kernel.Threads(17, 8, 2), kernel.Args{"n": n}))
			expect[uint32](t, n, 3, 2, 2)
		}
	})
}

func TestPackedWordsSpareTheirNeighbours(t *testing.T) {
	k := parse(t, `
@group(0) @binding(0) var<storage, read_write> bytes: array<u32>;
@compute @workgroup_size(1) fn main() { bytes[0] = 0x04030201u; }`).WithTwin(func(_ context.Context, c *kernel.Call) error {
		kernel.Buffer[uint32](c, "bytes")[0] = 0x04030201
		return nil
	})
	eachScope(t, func(t *testing.T, s *ops.Scope) {
		x := s.Full(dtype.U8, 9, 6)
		check(t, k.Run(s, kernel.Threads(1), kernel.Args{"bytes": x.Narrow(0, 0, 3)}))
		expect[uint8](t, x, 1, 2, 3, 9, 9, 9)
	})
}

func TestEntryPointsAtomicsAndSharedMemory(t *testing.T) {
	const source = `
struct Counts { total: atomic<u32>, bins: array<atomic<u32>> }
@group(0) @binding(0) var<storage> values: array<vec2<u32>>;
@group(0) @binding(1) var<storage, read_write> counts: Counts;
@group(0) @binding(0) var<storage, read_write> other: f32;
var<workgroup> seen: atomic<u32>;
fn count(v: u32) { atomicAdd(&counts.bins[v], 1u); atomicAdd(&seen, 1u); }
@compute @workgroup_size(3) fn histogram(@builtin(local_invocation_index) i: u32) {
	count(values[i].x);
	count(values[i].y);
	workgroupBarrier();
	if (i == 0u) { atomicStore(&counts.total, atomicLoad(&seen)); }
}
@compute @workgroup_size(1) fn answer() { other = 42.0; }`
	histogram, err := kernel.Parse(source, kernel.Options{Entry: "histogram"})
	check(t, err)
	answer, err := kernel.Parse(source, kernel.Options{Entry: "answer"})
	check(t, err)
	_, err = kernel.Parse(source, kernel.Options{})
	wantError(t, err, tensor.ErrArgument, `["histogram" "answer"]`)

	eachGPUScope(t, func(t *testing.T, s *ops.Scope) {
		args := kernel.Args{"values": ops.FromSlice(s, []uint32{2, 0, 2, 2, 1, 0}), "counts": s.Zeros(dtype.U32, 4)}
		check(t, histogram.Run(s, kernel.Workgroups(1), args))
		expect[uint32](t, args["counts"].(*tensor.Tensor), 6, 2, 1, 3)
		other := s.Zeros(dtype.F32)
		check(t, answer.Run(s, kernel.Workgroups(1), kernel.Args{"other": other}))
		expect[float32](t, other, 42)
	})
}

func TestWorkgroupMemoryStartsAsZeros(t *testing.T) {
	const template = `
struct Tile { m: mat2x2<f32>, counts: array<atomic<i32>, 3>, seen: bool }
struct In { @builtin(local_invocation_index) index: u32 }
var<workgroup> tiles: array<Tile, 2>;
@group(0) @binding(0) var<storage, read_write> sum: atomic<i32>;
@compute @workgroup_size(1) fn main(PARAMETERS) {
	atomicAdd(&sum, 1 + i32(tiles[1].m[1].y) + atomicAdd(&tiles[1].counts[2], 5) + i32(tiles[0].seen));
	tiles[1].m[1].y = 7.0;
	tiles[0].seen = true;
}`
	eachGPUScope(t, func(t *testing.T, s *ops.Scope) {
		for _, parameters := range []string{"", "in: In"} {
			sum := s.Zeros(dtype.I32)
			check(t, parse(t, strings.Replace(template, "PARAMETERS", parameters, 1)).Run(s, kernel.Workgroups(100), kernel.Args{"sum": sum}))
			expect[int32](t, sum, 100)
		}
	})
}

const layoutSource = `
struct Inner { z: i32, _pad: u32 }
struct Params { row_count: u32, v: vec3<f32>, after: f32, m: mat2x3<f32>, list: array<vec4<i32>, 2>, @align(16) inner: Inner }
@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage, read_write> out: array<f32, 6>;
@compute @workgroup_size(1) fn main() {
	out = array<f32, 6>(f32(p.row_count), p.v.z, p.after, p.m[1].y, f32(p.list[1].w), f32(p.inner.z));
}`

func layoutParams() kernel.Args {
	return kernel.Args{
		"RowCount": 1, "v": []float64{0, 0, 2}, "after": 3, "m": [2][3]float32{1: {1: 4}},
		"list": [2][4]int{1: {3: -5}}, "inner": &struct{ z int8 }{-6},
	}
}

func layoutTwin(_ context.Context, c *kernel.Call) error {
	var p struct {
		RowCount uint8
		V        []float64
		After    int
		M        [2][3]float32
		List     [][4]int
		inner    *struct{ z int8 }
	}
	if err := c.Uniform(&p); err != nil {
		return err
	}
	copy(kernel.Buffer[float32](c, "out"),
		[]float32{float32(p.RowCount), float32(p.V[2]), float32(p.After), p.M[1][1], float32(p.List[1][3]), float32(p.inner.z)})
	return nil
}

func TestUniformLayout(t *testing.T) {
	k := parse(t, layoutSource).WithTwin(layoutTwin)
	eachScope(t, func(t *testing.T, s *ops.Scope) {
		out := s.Zeros(dtype.F32, 6)
		check(t, k.Run(s, kernel.Threads(1), kernel.Args{"p": layoutParams(), "out": out}))
		expect[float32](t, out, 1, 2, 3, 4, -5, -6)

		for text, change := range map[string]kernel.Args{
			"p.row_count takes a number that fits u32, but was given the int -1":      {"RowCount": -1},
			"p.row_count takes a number that fits u32, but was given the float64 1.5": {"RowCount": 1.5},
			"p.v takes an array or slice of length 3":                                 {"v": []float32{1, 2}},
			"p.after takes a number that fits f32, but was given nothing":             {"after": nil},
			"p.after takes a number that fits f32, but was given the dtype.Float16":   {"after": dtype.NewFloat16(1)},
			"p.inner takes a struct or an Args, but was given the string":             {"inner": "z"},
			"p has no member typo": {"typo": 1},
		} {
			p := layoutParams()
			for name, value := range change {
				p[name] = value
			}
			wantError(t, k.Run(s, kernel.Threads(1), kernel.Args{"p": p, "out": s.Zeros(dtype.F32, 6)}), tensor.ErrArgument, text)
		}
		wantError(t, k.Run(s, kernel.Threads(1), kernel.Args{"p": layoutParams(), "out": s.Zeros(dtype.F32, 5)}), tensor.ErrShape, "out takes 24 bytes")
	})
}

func TestBadArguments(t *testing.T) {
	k := parse(t, axpySource).WithTwin(axpyTwin)
	eachScope(t, func(t *testing.T, s *ops.Scope) {
		released := floats(s, 1)
		released.Release()
		for _, c := range []struct {
			name  string
			value any
			grid  kernel.Grid
			cause error
			text  string
		}{
			{"x", nil, kernel.Threads(1), tensor.ErrArgument, "needs a *tensor.Tensor for x"},
			{"x", []float32{1}, kernel.Threads(1), tensor.ErrArgument, "[]float32"},
			{"x", (*tensor.Tensor)(nil), kernel.Threads(1), tensor.ErrArgument, "nil"},
			{"z", 1, kernel.Threads(1), tensor.ErrArgument, `no variable "z"`},
			{"x", s.Zeros(dtype.I32, 1), kernel.Threads(1), tensor.ErrDType, "x holds f32, but was given i32[1]"},
			{"x", s.Zeros(dtype.F32, 0), kernel.Threads(1), tensor.ErrShape, "empty"},
			{"x", released, kernel.Threads(1), tensor.ErrReleased, ""},
			{"params", nil, kernel.Threads(1), tensor.ErrArgument, "params takes a struct"},
			{"x", floats(s, 1), kernel.Grid{}, tensor.ErrArgument, "grid"},
			{"x", floats(s, 1), kernel.Threads(1, -1), tensor.ErrArgument, "grid"},
			{"x", floats(s, 1), kernel.Workgroups(1, 1<<40), tensor.ErrUnsupported, "workgroups"},
		} {
			if errors.Is(c.cause, tensor.ErrUnsupported) && onCPU(s) {
				continue // a twin has no limit on workgroups
			}
			y := floats(s, 1)
			args := kernel.Args{"x": floats(s, 1), "y": y, "params": struct{ Scale float32 }{2}}
			args[c.name] = c.value
			wantError(t, k.Run(s, c.grid, args), c.cause, c.text)
			wantError(t, y.Err(), c.cause, "kernel_test.go")
		}
		wantError(t, axpy(t, s, 1, floats(s, 1, 2), floats(s, 1).BroadcastTo(2)), tensor.ErrShape, "broadcast")
		wantError(t, (*kernel.Kernel)(nil).Run(s, kernel.Threads(1), nil), tensor.ErrArgument, "Parse")
		wantError(t, k.Run(nil, kernel.Threads(1), nil), tensor.ErrArgument, "scope")

		y := floats(s, 1)
		check(t, axpy(t, s, 1, s.Zeros(dtype.F32, 0), y.Narrow(0, 0, 0)))
		check(t, axpy(t, s, 2, y, y))
		expect[float32](t, y, 3)
	})
}

func TestDeviceLimits(t *testing.T) {
	const head = "@group(0) @binding(0) var<storage, read_write> y: array<vec4<f32>>;\n"
	eachGPUScope(t, func(t *testing.T, s *ops.Scope) {
		run := func(source string, n int) error {
			return parse(t, head+source).Run(s, kernel.Threads(1), kernel.Args{"y": s.Zeros(dtype.F32, n)})
		}
		wantError(t, run("var<workgroup> w: array<f32, 1000000>; @compute @workgroup_size(1) fn main() { y[0].x = w[5]; }", 4),
			tensor.ErrUnsupported, "4000000 bytes of workgroup memory")
		wantError(t, run("@compute @workgroup_size(64, 64) fn main() { y[0].x = 1.0; }", 4), tensor.ErrUnsupported, "4096 invocations")
		wantError(t, run("@compute @workgroup_size(1) fn main() { y[0].x = 1.0; }", 3), tensor.ErrShape, "whole elements of 16 bytes")
		check(t, s.Device().Sync(t.Context()))
	})
}

func TestErrorsPointToTheLine(t *testing.T) {
	const template = `/* a comment
   of two lines */ @group(0)
@binding(0) var<storage, read_write> y: array<f32>;
@compute @workgroup_size(1)
fn main() {
	y[0] = 1.0;
	MISTAKE
}`
	eachGPUScope(t, func(t *testing.T, s *ops.Scope) {
		for _, mistake := range []string{"y[1] = = 2.0;", "y[1] = unknown;", "y[1] = vec2<u32>(1u, 2u);", "let v = sqrt(1u, y[0]);", "let v = y[0] + u32(y[1]);"} {
			k, err := kernel.Parse(strings.Replace(template, "MISTAKE", mistake, 1), kernel.Options{Name: "my.wgsl"})
			if err == nil {
				err = k.Run(s, kernel.Threads(1), kernel.Args{"y": s.Zeros(dtype.F32, 2)})
			}
			t.Log(err)
			wantError(t, err, tensor.ErrArgument, "my.wgsl:7")
			wantError(t, err, tensor.ErrArgument, mistake)
		}
		expect[float32](t, s.Ones(dtype.F32), 1)
	})
}

func TestParseRefuses(t *testing.T) {
	const y = "@group(0) @binding(0) var<storage, read_write> y: f32;\n"
	const main = "\n@compute @workgroup_size(1) fn main() { y = "
	for text, source := range map[string]string{
		"no @compute":     y,
		"no result":       "@compute @workgroup_size(1) fn main() {}",
		"both uniforms":   y + "@group(0) @binding(1) var<uniform> a: f32; @group(0) @binding(2) var<uniform> b: f32;" + main + "a + b; }",
		"t is neither":    y + "@group(0) @binding(1) var t: texture_2d<f32>;" + main + "f32(textureDimensions(t).x); }",
		"kernel:2:4: the": y + "// \x00",
		"not UTF-8":       y + "// \xff",
		"brackets nest":   y + main + strings.Repeat("(", 1000),
		"the limit is":    y + strings.Repeat(" ", 1<<20),
		"kernel:2":        y + "var<private> p: nonsense;" + main + "p; }",
	} {
		_, err := kernel.Parse(source, kernel.Options{})
		wantError(t, err, tensor.ErrArgument, text)
	}
}

func TestSubgroupsFromOneSource(t *testing.T) {
	k := parse(t, `enable subgroups;
@group(0) @binding(0) var<storage, read_write> total: atomic<u32>;
@compute @workgroup_size(64) fn main(@builtin(subgroup_invocation_id) lane: u32) {
	let sum = subgroupAdd(1u);
	if (lane == 0u) { atomicAdd(&total, sum); }
}`)
	eachGPUScope(t, func(t *testing.T, s *ops.Scope) {
		total := s.Zeros(dtype.U32)
		err := k.Run(s, kernel.Workgroups(2), kernel.Args{"total": total})
		if !slices.Contains(s.Device().Info().Features, "subgroups") {
			wantError(t, err, tensor.ErrArgument, "test.wgsl:1")
			return
		}
		check(t, err)
		expect[uint32](t, total, 128)
	})
}

func TestOptionalFloats(t *testing.T) {
	const template = `
@group(0) @binding(0) var<storage, read_write> y: array<T>;
@group(0) @binding(1) var<uniform> scale: T;
@compute @workgroup_size(2) fn main(@builtin(local_invocation_index) i: u32) { y[i] *= scale; }`
	eachGPUScope(t, func(t *testing.T, s *ops.Scope) {
		for dt, directive := range map[dtype.DType]string{dtype.F16: "enable f16;", dtype.F64: ""} {
			k := parse(t, directive+strings.ReplaceAll(template, "T", dt.String()))
			if !slices.Contains(s.Device().Info().Features, dt.String()) {
				continue
			}
			y := s.Cast(floats(s, 1, 2), dt)
			check(t, k.Run(s, kernel.Threads(2), kernel.Args{"y": y, "scale": 1.5}))
			expect[float32](t, s.Cast(y, dtype.F32), 1.5, 3)
		}
	})
}

func TestInsideCompile(t *testing.T) {
	eachScope(t, func(t *testing.T, s *ops.Scope) {
		program := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
			y := s.Neg(in[0])
			check(t, axpy(t, s, 10, s.Abs(in[0]), y))
			return []*tensor.Tensor{s.Add(y, y)}
		})
		defer program.Close()
		expect[float32](t, program.Run(s, floats(s, 1, -2))[0], 18, 44)
		expect[float32](t, program.Run(s, floats(s, 3, 4))[0], 54, 72)
	})
}
