package wgpu_test

import (
	"context"
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/wgpu"
	"github.com/weftgpu/weft/wgpu/internal/embedded"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

func driverNames() []string {
	switch {
	case runtime.GOOS == "js":
		return []string{"browser"}
	case embedded.Linked:
		return []string{"embedded", "shared"}
	default:
		return []string{"shared"}
	}
}

func optionsFor(t testing.TB, name string) wgpu.Options {
	if name == "shared" {
		return wgpu.Options{Driver: name, Library: testenv.SharedLibrary(t)}
	}
	return wgpu.Options{Driver: name}
}

// needDriver skips, or under CI fails, if a driver finds no adapter.
func needDriver(t testing.TB, name string) wgpu.Options {
	t.Helper()
	opts := optionsFor(t, name)
	_, err := wgpu.Adapters(context.Background(), opts)
	if errors.Is(err, wgpu.ErrNoAdapter) {
		testenv.Need(t, err)
	}
	check(t, err)
	return opts
}

func eachDriver(t *testing.T, test func(t *testing.T, opts wgpu.Options)) {
	for _, name := range driverNames() {
		t.Run(name, func(t *testing.T) {
			test(t, needDriver(t, name))
		})
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

// A rig is a backend on a real driver, with a spy between the two.
type rig struct {
	*wgpu.Backend
	t   testing.TB
	spy *spy
}

// newRig opens a backend that takes its adapter for a software one. That makes
// its calls the same on every machine.
func newRig(t testing.TB, opts wgpu.Options, to backend.Downgrade) *rig {
	t.Helper()
	return newRigOfClass(t, opts, backend.Software, to)
}

// newHardwareRig opens a backend that takes its adapter for a real GPU.
func newHardwareRig(t testing.TB, opts wgpu.Options) *rig {
	t.Helper()
	return newRigOfClass(t, opts, backend.Discrete, backend.Downgrade{})
}

// newRigOfClass opens a backend that the test's end closes and checks for leaks.
func newRigOfClass(t testing.TB, opts wgpu.Options, class backend.Class, to backend.Downgrade) *rig {
	t.Helper()
	gpu, info, err := wgpu.OpenDriver(context.Background(), &opts)
	check(t, err)
	info.Class = class
	r := &rig{t: t, spy: newSpy(gpu)}
	r.Backend, err = wgpu.NewBackend(r.spy, info, opts, to)
	check(t, err)
	t.Cleanup(func() {
		if !r.spy.closed {
			check(t, r.Close())
		}
		r.spy.checkClean(t)
	})
	return r
}

func eachRig(t *testing.T, test func(t *testing.T, r *rig)) {
	eachDriver(t, func(t *testing.T, opts wgpu.Options) { test(t, newRig(t, opts, backend.Downgrade{})) })
}

func toBytes(words ...uint32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, words)
	return data
}

// upload returns a buffer that starts with the given words.
func (r *rig) upload(words ...uint32) backend.Buffer {
	r.t.Helper()
	b, err := r.Alloc((4*len(words) + 15) &^ 15)
	check(r.t, err)
	check(r.t, r.Write(b, 0, toBytes(words...)))
	return b
}

func (r *rig) expect(b backend.Buffer, want ...uint32) {
	r.t.Helper()
	data := make([]byte, 4*len(want))
	check(r.t, r.Read(context.Background(), b, 0, data))
	got := make([]uint32, len(want))
	_, err := binary.Decode(data, binary.LittleEndian, got)
	check(r.t, err)
	if !slices.Equal(got, want) {
		r.t.Fatalf("buffer holds %v, want %v", got, want)
	}
}

func (r *rig) kernel(dispatches ...plan.Dispatch) backend.Kernel {
	r.t.Helper()
	k, err := r.Build(context.Background(), &plan.Plan{Dispatches: dispatches})
	check(r.t, err)
	return k
}

func (r *rig) build(dispatches ...plan.Dispatch) error {
	_, err := r.Build(context.Background(), &plan.Plan{Dispatches: dispatches})
	return err
}

func (r *rig) launch(ctx context.Context, k backend.Kernel, buffers ...backend.Buffer) error {
	return r.Launch(ctx, []backend.Command{{Kernel: k, Buffers: buffers}})
}

func (r *rig) run(k backend.Kernel, buffers ...backend.Buffer) {
	r.t.Helper()
	check(r.t, r.launch(context.Background(), k, buffers...))
}

func shader(name, source string) plan.Shader {
	return plan.Shader{Name: name, Key: source, Source: func() (string, error) { return source, nil }}
}

const accumulateSource = `
struct Params { step: u32 }
@group(0) @binding(0) var<storage, read> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<u32>;
@compute @workgroup_size(4)
fn main(@builtin(local_invocation_index) i: u32) { y[i] += x[i] + params.step; }`

// accumulate adds four words of one buffer, and a step, to those of another.
func accumulate(step uint32) plan.Dispatch {
	return plan.Dispatch{
		Shader:   shader("accumulate", accumulateSource),
		Bindings: []plan.Binding{{Buffer: 0, Size: 16}, {Buffer: 1, Size: 16, Writable: true}},
		Params:   []uint32{step},
		Groups:   [3]uint32{1, 1, 1},
		Work:     4,
	}
}

// churn keeps a software adapter busy for some tens of milliseconds, and adds
// one to the first word of its buffer.
func churn() plan.Dispatch {
	return plan.Dispatch{
		Shader: shader("churn", `
struct Params { rounds: u32 }
@group(0) @binding(0) var<storage, read_write> y: array<u32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
	var h = id.x;
	for (var i = 0u; i < params.rounds; i++) { h = (h ^ (h >> 7u)) * 2654435761u + i; }
	if (h == 12345u) { y[1] = h; }
	if (id.x == 0u) { y[0] += 1u; }
}`),
		Bindings: []plan.Binding{{Size: 16, Writable: true}},
		Params:   []uint32{10_000},
		Groups:   [3]uint32{64, 1, 1},
		Work:     1 << 40,
	}
}
