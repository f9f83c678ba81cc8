package wgpu_test

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

const (
	chainLength = 1024
	chainWidth  = 16
)

// A link is the one dispatch that adds two tiny tensors. It binds the sum first.
type link struct {
	op        *ir.Op
	source    string
	params    []byte
	immediate bool
	groups    [3]uint32
}

func newLink(b *testing.B, r *wgpu.Backend) link {
	var e ir.Builder
	o := ir.Operand{Layout: layout.Dense(chainWidth), DType: dtype.F32}
	sum := e.Expr(e.Apply(ir.Add, e.Input(0, dtype.F32), e.Input(1, dtype.F32)))
	l := link{op: &ir.Op{Kind: ir.Map{}, Expr: sum, In: []ir.Operand{o, o}, Out: []ir.Operand{o}}}
	p, err := plan.Lower(l.op, r.Caps())
	check(b, err)
	d := p.Dispatches[0]
	source, err := d.Shader.Source()
	check(b, err)
	l.params, l.groups = wgpu.PackParams(d.Params), d.Groups
	l.source, l.immediate = r.DeclareParams(source, len(l.params))
	return l
}

// BenchmarkChain counts to 1024 in tiny tensors, each sum a new one, and reads
// the result: through a Scope, through the backend alone, and by hand with every
// buffer and bind group made beforehand. It reports the first two as multiples
// of the last.
func BenchmarkChain(b *testing.B) {
	for _, name := range driverNames() {
		b.Run(name, func(b *testing.B) {
			opts := needDriver(b, name)
			l := newLink(b, (*engine.Device)(open(b, opts)).Backend().(*wgpu.Backend))
			var rivals []func()
			for _, chain := range []func() float32{chainByHand(b, opts, l), chainByBackend(b, opts, l), chainByScope(b, opts)} {
				rivals = append(rivals, func() {
					if got := chain(); got != chainLength+1 {
						b.Fatalf("the chain came to %v", got)
					}
				})
			}
			ns := means(b, rivals)
			b.ReportMetric(ns[0]/chainLength, "hand-ns/dispatch")
			b.ReportMetric(ns[1]/ns[0], "backend/hand")
			b.ReportMetric(ns[2]/ns[0], "scope/hand")
		})
	}
}

// BenchmarkSmallRead times one tiny op and the read of its result, which is all
// latency. With WEFT_BROWSER=firefox it shows whether the driver still gets round
// Firefox's 100 ms timer.
func BenchmarkSmallRead(b *testing.B) {
	for _, name := range driverNames() {
		b.Run(name, func(b *testing.B) {
			dev := open(b, needDriver(b, name))
			ones := ops.NewScope(b.Context(), dev).Ones(dtype.F32, chainWidth)
			check(b, count(b.Context(), dev, ones, chainWidth, 1))
			for b.Loop() {
				check(b, count(b.Context(), dev, ones, chainWidth, 1))
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/read")
		})
	}
}

// means lets rivals take turns, and returns each one's mean time in nanoseconds.
// A software adapter switches between a fast and a slow pace, which would make
// the best time or the median a matter of luck.
func means(b *testing.B, rivals []func()) []float64 {
	for _, warm := range rivals {
		warm()
	}
	ns := make([]float64, len(rivals))
	for b.Loop() {
		for i, rival := range rivals {
			start := time.Now()
			rival()
			ns[i] += float64(time.Since(start))
		}
	}
	for i := range ns {
		ns[i] /= float64(b.N)
	}
	return ns
}

func chainByScope(b *testing.B, opts wgpu.Options) func() float32 {
	dev := open(b, opts)
	ones, err := tensor.FromSlice(dev, slices.Repeat([]float32{1}, chainWidth))
	check(b, err)
	return func() float32 {
		s := ops.NewScope(b.Context(), dev)
		defer s.Close()
		y := ones
		for range chainLength {
			y = s.Add(y, ones)
		}
		got, err := tensor.Read[float32](b.Context(), y)
		check(b, err)
		return got[0]
	}
}

func onesBytes() []byte { return toBytes(slices.Repeat([]uint32{math.Float32bits(1)}, chainWidth)...) }

func firstFloat(data []byte) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(data)) }

func chainByBackend(b *testing.B, opts wgpu.Options, l link) func() float32 {
	d := (*engine.Device)(open(b, opts)).Backend()
	k, err := d.Prepare(b.Context(), l.op)
	check(b, err)
	buffers := make([]backend.Buffer, chainLength+1)
	for i := range buffers {
		buffers[i], err = d.Alloc(4 * chainWidth)
		check(b, err)
	}
	check(b, d.Write(buffers[0], 0, onesBytes()))
	commands := make([]backend.Command, chainLength)
	for i := range commands {
		commands[i] = backend.Command{Kernel: k, Buffers: []backend.Buffer{buffers[i], buffers[0], buffers[i+1]}}
	}
	return func() float32 {
		for i := range commands {
			if err := d.Launch(b.Context(), commands[i:i+1]); err != nil {
				b.Fatal(err)
			}
		}
		var result [4]byte
		check(b, d.Read(b.Context(), buffers[chainLength], 0, result[:]))
		return firstFloat(result[:])
	}
}
