// Package model is the benchmark's whole-program work: published models, on
// made-up inputs that bench/peers/python/models.py makes too.
package model

import (
	"context"
	"io/fs"
	"math"
	"time"

	"github.com/weftgpu/weft/examples/classify/resnet"
	"github.com/weftgpu/weft/examples/generate/gpt2"
	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A Model is a network, and the size of its input.
type Model struct {
	Name  string
	Repo  string // that has its files
	Shape []int  // whose first size is how many items one run gets through

	unit string
	load func(ctx context.Context, dev *tensor.Device, files fs.FS, shape []int) (_ forward, unload func(), _ error)
}

// A forward takes its input from the host and brings its output back, as the peers do.
type forward func(context.Context) ([]float32, error)

// reading returns the forward that reads a network's result.
func reading(dev *tensor.Device, network func(*ops.Scope) *tensor.Tensor) forward {
	return func(ctx context.Context) ([]float32, error) {
		s := ops.NewScope(ctx, dev)
		defer s.Close()
		return tensor.Read[float32](ctx, network(s))
	}
}

// Native lists the models that run outside a browser.
var Native = []Model{
	{"minilm", miniLM, []int{32, 128}, "texts/s", loadMiniLM},
	{"embed", miniLM, []int{1000}, "texts/s", loadEmbed},
	{"gpt2", gpt2.Repo, []int{32}, "tokens/s", loadGPT2},
	{"resnet18", resnet.Repo, []int{1, 3, 224, 224}, "images/s", loadResNet},
}

// InBrowser is the model that runs on a browser's one thread, with a batch to suit.
var InBrowser = Model{"minilm", miniLM, []int{4, 128}, "texts/s", loadMiniLM}

// Task returns the model's work, to be held against outputs stored from PyTorch.
func (m Model) Task() (bench.Task, error) {
	work := bench.Work{Op: m.Name, Shape: m.Shape, DType: "f32"}
	judge, err := storedOutputs(work)
	return bench.Task{Work: work, Judge: judge, Amount: float64(m.Shape[0]), Unit: m.unit}, err
}

// loadGPT2 returns greedy decoding of some tokens, which gives the last logits.
func loadGPT2(ctx context.Context, dev *tensor.Device, files fs.FS, shape []int) (forward, func(), error) {
	const firstToken = 464
	m, err := gpt2.Load(ctx, dev, files)
	if err != nil {
		return nil, nil, err
	}
	d, err := m.NewDecoder(ctx, shape[0])
	return reading(dev, func(s *ops.Scope) (logits *tensor.Tensor) {
		d.Reset()
		token := []int32{firstToken}
		for range shape[0] {
			logits = d.Step(s, token)
			if next := s.ArgMax(logits, 0); tensor.ReadInto(ctx, next, token) != nil {
				return next // which has the error
			}
		}
		return logits
	}), func() { d.Close(); m.Close() }, err
}

func loadResNet(ctx context.Context, dev *tensor.Device, files fs.FS, shape []int) (forward, func(), error) {
	m, err := resnet.Load(ctx, dev, files)
	pixels := make([]float32, shape[0]*shape[1]*shape[2]*shape[3])
	for i := range pixels {
		pixels[i] = float32(math.Sin(float64(i) / 100))
	}
	return reading(dev, func(s *ops.Scope) *tensor.Tensor { return m.Forward(s, ops.FromSlice(s, pixels, shape...)) }), m.Close, err
}

// Weft is this library at one model.
type Weft struct {
	bench.Weft
	Model Model
	Files fs.FS
}

// Prepare implements [bench.Contender].
func (c Weft) Prepare(ctx context.Context, _ bench.Work) (bench.Trial, error) {
	forward, unload, err := c.Model.load(ctx, c.Device, c.Files, c.Model.Shape)
	if err != nil {
		return nil, err
	}
	return trial{c.Device, forward, unload}, nil
}

type trial struct {
	dev     *tensor.Device
	forward forward
	unload  func()
}

func (t trial) Sample(ctx context.Context, at []int) (values []float64, err error) {
	output, err := t.forward(ctx)
	for _, i := range at {
		if i < len(output) {
			values = append(values, float64(output[i]))
		}
	}
	return values, err
}

func (t trial) Run(ctx context.Context, n int) (time.Duration, error) {
	start := time.Now()
	for range n {
		if _, err := t.forward(ctx); err != nil {
			return 0, err
		}
	}
	return time.Since(start), nil
}

func (t trial) Close() {
	t.unload()
	t.dev.Trim()
}
