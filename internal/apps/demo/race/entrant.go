package race

import (
	"context"
	"time"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"

	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// An Entrant is one way to multiply.
type Entrant struct {
	Device, Kernel string

	prepare  func(context.Context, *problem) multiplier
	expected time.Duration // for one product at the next size
}

// A multiplier holds a problem's operands where an entrant needs them.
type multiplier interface {
	product(context.Context) ([]float32, error)
	repeat(ctx context.Context, count int) error // returns when all are done
	close()
}

// Entrants lists each kernel of the main device, the default one first, and then
// what a Go program would otherwise use.
func (d Devices) Entrants() []Entrant {
	name := WebGPU
	if d.WebGPU == nil {
		name = CPU
	}
	entrants := []Entrant{
		onDevice(name, d.Main(), "default", ops.KernelAuto),
		onDevice(name, d.Main(), "tiled", ops.KernelTiled),
		onDevice(name, d.Main(), "naive", ops.KernelNaive),
	}
	if d.WebGPU != nil {
		entrants = append(entrants, onDevice(CPU, d.CPU, "default", ops.KernelAuto))
	}
	return append(entrants, Entrant{Device: CPU, Kernel: "gonum", prepare: prepareGonum})
}

func onDevice(device string, dev *tensor.Device, name string, kernel ops.Kernel) Entrant {
	return Entrant{Device: device, Kernel: name, prepare: func(ctx context.Context, p *problem) multiplier {
		s := ops.NewScope(ctx, dev)
		return &weftMultiplier{
			dev: dev, scope: s, options: ops.GemmOptions{Kernel: kernel},
			a: ops.FromSlice(s, p.a, p.n, p.n), b: ops.FromSlice(s, p.b, p.n, p.n),
		}
	}}
}

type weftMultiplier struct {
	dev     *tensor.Device
	scope   *ops.Scope
	options ops.GemmOptions
	a, b    *tensor.Tensor
}

func (m *weftMultiplier) product(ctx context.Context) ([]float32, error) {
	c := m.scope.Gemm(m.a, m.b, m.options)
	defer c.Release()
	return tensor.Read[float32](ctx, c)
}

func (m *weftMultiplier) repeat(ctx context.Context, count int) error {
	for range count {
		m.scope.Gemm(m.a, m.b, m.options).Release()
	}
	if err := m.scope.Err(); err != nil {
		return err
	}
	return m.dev.Sync(ctx)
}

func (m *weftMultiplier) close() {
	m.scope.Close()
	m.dev.Trim() // the next size has no use for these buffers
}

type gonumMultiplier struct{ a, b, c blas32.General }

func prepareGonum(_ context.Context, p *problem) multiplier {
	square := func(data []float32) blas32.General {
		return blas32.General{Rows: p.n, Cols: p.n, Stride: p.n, Data: data}
	}
	return gonumMultiplier{square(p.a), square(p.b), square(make([]float32, p.n*p.n))}
}

func (m gonumMultiplier) product(ctx context.Context) ([]float32, error) {
	return m.c.Data, m.repeat(ctx, 1)
}

func (m gonumMultiplier) repeat(ctx context.Context, count int) error {
	for range count {
		blas32.Gemm(blas.NoTrans, blas.NoTrans, 1, m.a, m.b, 0, m.c)
	}
	return ctx.Err()
}

func (gonumMultiplier) close() {}
