package ops_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

// The sizes of SmolLM2-135M, but for a smaller vocabulary and context.
const (
	layers, width, hiddenWidth       = 30, 576, 1536
	queryHeads, keyHeads, headWidth  = 9, 3, 64
	vocabulary, contextLength, theta = 2048, 1024, 1e5
)

// A decoder is a Llama with bf16 weights and caches. Its layers share their
// weights, which saves the test time and changes no count.
type decoder struct {
	embedding, norm           *tensor.Tensor
	query, key, value, output *tensor.Tensor
	gate, up, down            *tensor.Tensor
	keys, values              [layers]*tensor.Tensor
}

func newDecoder(s *ops.Scope) *decoder {
	const spread = 0.1
	noise := s.Cast(s.Mul(s.Sub(s.Uniform(dtype.F32, 1, vocabulary*width), s.Scalar(0.5)), s.Scalar(spread)), dtype.BF16)
	start := 0
	weight := func(rows, columns int) *tensor.Tensor {
		start += 1000
		return s.Reshape(noise.Narrow(0, start, rows*columns), rows, columns)
	}
	d := &decoder{
		embedding: noise.View(vocabulary, width), norm: s.Ones(dtype.F32, width),
		query: weight(width, width), output: weight(width, width),
		key: weight(keyHeads*headWidth, width), value: weight(keyHeads*headWidth, width),
		gate: weight(hiddenWidth, width), up: weight(hiddenWidth, width), down: weight(width, hiddenWidth),
	}
	for i := range layers {
		d.keys[i] = s.Zeros(dtype.BF16, keyHeads, contextLength, headWidth)
		d.values[i] = s.Zeros(dtype.BF16, keyHeads, contextLength, headWidth)
	}
	return d
}

// step takes a token and its position, and returns the logits of the next.
func (d *decoder) step(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor {
	token, position := in[0], in[1]
	norm, rope := ops.NormOptions{Weight: d.norm}, ops.RoPEOptions{Base: theta}
	heads := func(x *tensor.Tensor) *tensor.Tensor { return x.View(-1, 1, headWidth) }
	linear := func(x, w *tensor.Tensor) *tensor.Tensor {
		return s.Gemm(x, w.T(), ops.GemmOptions{DType: dtype.F32})
	}
	x := s.Cast(s.IndexSelect(d.embedding, 0, token), dtype.F32).View(width)
	length := s.Add(position, s.Scalar(1))
	for i := range layers {
		qkv := s.MatVecs(s.RMSNorm(x, norm), d.query, d.key, d.value)
		q, k := s.RoPE(heads(qkv[0]), position, rope), s.RoPE(heads(qkv[1]), position, rope)
		_ = s.IndexAssign(d.keys[i], 1, position, s.Cast(k, dtype.BF16)) // a failure reaches the logits
		_ = s.IndexAssign(d.values[i], 1, position, s.Cast(heads(qkv[2]), dtype.BF16))
		mixed := s.Attention(q, d.keys[i], d.values[i], ops.AttentionOptions{KeyLength: length})
		x = s.Add(x, linear(mixed.View(width), d.output))
		hidden := s.MatVecs(s.RMSNorm(x, norm), d.gate, d.up)
		x = s.Add(x, linear(s.Mul(s.SiLU(hidden[0]), hidden[1]), d.down))
	}
	return linear(s.RMSNorm(x, norm), d.embedding)
}

// compileDecoder returns a function that runs a token and reads its logits.
func compileDecoder(t testing.TB, dev *tensor.Device) func(token, position int32) []float32 {
	program := compile(t, newDecoder(scope(t, dev)).step)
	return func(token, position int32) []float32 {
		s := ops.NewScope(t.Context(), dev)
		defer s.Close()
		return read(t, program.Run(s, index(s, token), index(s, position))[0])
	}
}

// A readCounter counts the times that the host waits for a backend.
type readCounter struct {
	backend.Backend
	reads int
}

func (b *readCounter) Read(ctx context.Context, buffer backend.Buffer, offset int, dst []byte) error {
	b.reads++
	return b.Backend.Read(ctx, buffer, offset, dst)
}

func (b *readCounter) ReadRegions(ctx context.Context, regions []backend.Region) error {
	b.reads++
	return b.Backend.ReadRegions(ctx, regions)
}

func (b *readCounter) Wait(ctx context.Context) error {
	b.reads++
	return b.Backend.Wait(ctx)
}

func TestATokenIsFewDispatchesAndOneRead(t *testing.T) {
	const maxDispatches = 450
	onCPU := compileDecoder(t, testenv.CPU(t))
	onCPU(5, 0)
	want := onCPU(9, 1)
	for name, as := range map[string]backend.Downgrade{"as it is": {}, "as hardware": {Class: backend.Discrete}} {
		t.Run(name, func(t *testing.T) {
			if as.Class != "" {
				testenv.Slow(t)
			}
			gpu := testenv.WebGPUWith(backend.WithDowngrade(t.Context(), as), t, wgpu.Options{})
			counter := &readCounter{Backend: (*engine.Device)(gpu).Backend()}
			dev := (*tensor.Device)(engine.NewDevice(counter, engine.Config{TuningCache: new(memoryCache)}))
			next := compileDecoder(t, dev)
			next(5, 0)
			counter.reads = 0
			var got []float32
			run := dispatches(t, dev, func() { got = next(9, 1) })
			t.Logf("%d dispatches:\n%v", len(run.Spans), run)
			if len(run.Spans) > maxDispatches || counter.reads != 1 {
				t.Errorf("a token took %d dispatches and %d reads, want at most %d and 1", len(run.Spans), counter.reads, maxDispatches)
			}
			// A key or value that rounds the other way moves by 2⁻⁸ of itself.
			tolerance := float64(slices.Max(want)) / 64
			if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < tolerance }) {
				t.Errorf("the logits start %v, and on the CPU %v", got[:4], want[:4])
			}
		})
	}
}

func TestATokenAllocatesLittleOnTheCPU(t *testing.T) {
	const maxAllocations = 100
	skipIfAllocationsVary(t)
	next := compileDecoder(t, testenv.CPU(t))
	position := int32(0)
	allocations := testing.AllocsPerRun(4, func() {
		next(5, position)
		position++
	})
	t.Logf("%v allocations", allocations)
	if allocations > maxAllocations {
		t.Errorf("a token made %v allocations, want at most %d", allocations, maxAllocations)
	}
}

func BenchmarkToken(b *testing.B) {
	next := compileDecoder(b, testenv.CPU(b))
	next(5, 0)
	b.ReportAllocs()
	for b.Loop() {
		next(9, 1)
	}
}
