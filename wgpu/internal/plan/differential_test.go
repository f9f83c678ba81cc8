package plan_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"flag"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

var seeds = flag.Int("seeds", 2, "random ops of each kind for each kind of adapter")

func backendOf(dev *tensor.Device) backend.Backend { return (*engine.Device)(dev).Backend() }

func openBackend(t testing.TB, to backend.Downgrade) backend.Backend {
	t.Helper()
	return backendOf(testenv.WebGPUWith(backend.WithDowngrade(t.Context(), to), t, wgpu.Options{}))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// load prepares an op on buffers with the given contents, and dirty scratch. It
// returns the command and a function that frees it.
func load(t testing.TB, b backend.Backend, op *ir.Op, contents [][]byte) (backend.Command, func(), error) {
	t.Helper()
	kernel, err := b.Prepare(t.Context(), op)
	if err != nil {
		return backend.Command{}, nil, err
	}
	for _, size := range kernel.Scratch() {
		contents = append(contents, bytes.Repeat([]byte{0xfe}, (size+15)&^15))
	}
	c := backend.Command{Kernel: kernel, Buffers: make([]backend.Buffer, len(contents))}
	for i, data := range contents {
		if data != nil {
			c.Buffers[i], err = b.Alloc(len(data))
			must(t, err)
			must(t, b.Write(c.Buffers[i], 0, data))
		}
	}
	return c, func() {
		for _, buffer := range c.Buffers {
			if buffer != nil {
				b.Free(buffer)
			}
		}
		kernel.Release()
	}, nil
}

// execute returns the whole of the outputs' buffers after an op, or nil if the
// backend may decline the op and does.
func execute(t testing.TB, b backend.Backend, op *ir.Op, contents [][]byte) []byte {
	t.Helper()
	c, free, err := load(t, b, op, contents)
	lacks := func(feature string) bool {
		return errors.Is(err, backend.ErrUnsupported) && strings.Contains(err.Error(), feature)
	}
	if errors.Is(err, backend.ErrDecompose) || lacks("64 arithmetic") || lacks("subgroups") {
		return nil
	}
	if err != nil {
		t.Fatalf("%T%+v: %v", op.Kind, op, err)
	}
	defer free()
	must(t, b.Launch(t.Context(), []backend.Command{c}))
	var results []byte
	for i := range op.Out {
		result := make([]byte, len(contents[len(op.In)+i]))
		must(t, b.Read(t.Context(), c.Buffers[len(op.In)+i], 0, result))
		results = append(results, result...)
	}
	return results
}

func floatAt(data []byte, d dtype.DType, i int) float64 {
	if d == dtype.F64 {
		return math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:]))
	}
	return float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])))
}

// rounds reports whether an op's results are inexact even on small whole numbers.
func rounds(op *ir.Op) bool {
	switch op.Kind.(type) {
	case ir.Softmax, ir.Norm, ir.Attention:
		return true
	default:
		return slices.ContainsFunc(op.Expr, func(n ir.Node) bool { return n.Func == ir.Exp || n.Func == ir.GELU })
	}
}

// firstDifference returns the position of the first element that differs, or -1.
func firstDifference(op *ir.Op, got, want []byte) int {
	d, tolerance := op.Out[0].DType, 0.0
	if rounds(op) {
		tolerance = map[dtype.DType]float64{dtype.F32: 4e-6, dtype.F64: 1e-14}[d]
	}
	for i, size := 0, d.Size(); i < len(want)/size; i++ {
		if bytes.Equal(got[i*size:][:size], want[i*size:][:size]) {
			continue
		}
		if d != dtype.F32 && d != dtype.F64 {
			return i
		}
		g, w, scale := floatAt(got, d, i), floatAt(want, d, i), 8.0
		if op.Kind == (ir.Softmax{}) {
			scale = 0
		}
		near := math.Abs(g-w) <= tolerance*(math.Abs(w)+scale) && !math.IsInf(w, 0)
		if !near && !(math.IsNaN(g) && math.IsNaN(w)) {
			return i
		}
	}
	return -1
}

// The case table reaches kernels through the public ops. This reaches them with
// every layout that the contract allows, and compares whole buffers.
func TestKernelsAgreeWithCPU(t *testing.T) {
	cpu := backendOf(testenv.CPU(t))
	cramped := crampedCaps("")
	for i, adapter := range []struct {
		name string
		to   backend.Downgrade
	}{
		{"software", backend.Downgrade{Class: backend.Software}},
		{"hardware", backend.Downgrade{Class: backend.Discrete}},
		{"cramped software", backend.Downgrade{Class: backend.Software, MaxBinding: cramped.MaxBinding, MaxWorkgroups: cramped.MaxWorkgroups, MaxWork: cramped.MaxWork}},
		{"cramped hardware", backend.Downgrade{Class: backend.Integrated, MaxBinding: 4 * cramped.MaxBinding, Without: []string{"subgroups", "f16", "f64", "i64"}}},
	} {
		t.Run(adapter.name, func(t *testing.T) {
			gpu := openBackend(t, adapter.to)
			for _, sampler := range samplers {
				t.Run(sampler.name, func(t *testing.T) {
					for seed := range *seeds {
						compare(t, gpu, cpu, newSample(4*seed+i, sampler.draw))
					}
				})
			}
			if notices := gpu.Info().Notices(); len(notices) > 0 {
				t.Errorf("a fallback stood in for a kernel: %q", notices)
			}
		})
	}
}

// FXC gets kernels of its own, which any adapter can run.
func TestKernelsForFXCAgreeWithCPU(t *testing.T) {
	cpu, gpu := backendOf(testenv.CPU(t)), openBackend(t, backend.Downgrade{Class: backend.Discrete, FXC: true})
	for _, kernel := range []struct {
		algorithm string
		draw      func(*sample)
	}{
		{ir.Tiled, (*sample).drawGemm},
		{"decode-1x16", (*sample).drawAttention},
		{"", (*sample).drawSoftmax},
	} {
		for seed := range *seeds {
			s := newSample(seed, kernel.draw)
			s.op.Algorithm = kernel.algorithm
			compare(t, gpu, cpu, s)
		}
	}
	if notices := gpu.Info().Notices(); len(notices) > 0 {
		t.Errorf("a fallback stood in for a kernel: %q", notices)
	}
}

func compare(t testing.TB, gpu, cpu backend.Backend, s *sample) {
	t.Helper()
	twin := cmp.Or(s.twin, s)
	plain := twin.op
	plain.Algorithm = "" // the backends have different ones
	got, want := execute(t, gpu, &s.op, s.buffers), execute(t, cpu, &plain, twin.buffers)
	if got == nil || want == nil {
		return
	}
	if i, size := firstDifference(&s.op, got, want), s.op.Out[0].DType.Size(); i >= 0 {
		t.Errorf("%v:\nposition %d holds %x, want %x", s, i, got[i*size:][:size], want[i*size:][:size])
	}
}
