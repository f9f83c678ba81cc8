//go:build !js

package main

import (
	"context"
	"math"
	"slices"

	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/apps/models/gpt2"
	"github.com/weftgpu/weft/internal/apps/models/hub"
	"github.com/weftgpu/weft/internal/apps/models/minilm"
	"github.com/weftgpu/weft/internal/apps/models/resnet"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A model is whole-program work. peers/python/models.py makes the same inputs.
type model struct {
	name  string
	shape []int
	items int // that one run gets through
	unit  string
	load  func(ctx context.Context, dev *tensor.Device, shape []int) (forward func(*ops.Scope) *tensor.Tensor, unload func(), err error)
}

var models = []model{
	{"minilm", []int{32, 128}, 32, "texts/s", loadMiniLM},
	{"gpt2", []int{32}, 32, "tokens/s", loadGPT2},
	{"resnet18", []int{1, 3, 224, 224}, 1, "images/s", loadResNet},
}

func loadMiniLM(ctx context.Context, dev *tensor.Device, shape []int) (func(*ops.Scope) *tensor.Tensor, func(), error) {
	m, err := minilm.Load(ctx, dev, hub.Source(ctx, minilm.Repo, ""))
	ids, lengths := make([]int32, shape[0]*shape[1]), slices.Repeat([]int32{int32(shape[1])}, shape[0])
	for i := range ids {
		ids[i] = int32(1000 + i*7%20000)
	}
	return func(s *ops.Scope) *tensor.Tensor {
		return m.Forward(s, ops.FromSlice(s, ids, shape...), ops.FromSlice(s, lengths))
	}, m.Close, err
}

// loadGPT2 returns greedy decoding of some tokens, which gives the last logits.
func loadGPT2(ctx context.Context, dev *tensor.Device, shape []int) (func(*ops.Scope) *tensor.Tensor, func(), error) {
	const firstToken = 464
	m, err := gpt2.Load(ctx, dev, hub.Source(ctx, gpt2.Repo, ""))
	if err != nil {
		return nil, nil, err
	}
	d, err := m.NewDecoder(ctx, shape[0])
	return func(s *ops.Scope) (logits *tensor.Tensor) {
		d.Reset()
		token := []int32{firstToken}
		for range shape[0] {
			logits = d.Step(s, token)
			if next := s.ArgMax(logits, 0); tensor.ReadInto(ctx, next, token) != nil {
				return next // which has the error
			}
		}
		return logits
	}, func() { d.Close(); m.Close() }, err
}

func loadResNet(ctx context.Context, dev *tensor.Device, shape []int) (func(*ops.Scope) *tensor.Tensor, func(), error) {
	m, err := resnet.Load(ctx, dev, hub.Source(ctx, resnet.Repo, ""))
	pixels := make([]float32, shape[0]*shape[1]*shape[2]*shape[3])
	for i := range pixels {
		pixels[i] = float32(math.Sin(float64(i) / 100))
	}
	return func(s *ops.Scope) *tensor.Tensor { return m.Forward(s, ops.FromSlice(s, pixels, shape...)) }, m.Close, err
}

// weftModel is Weft on the CPU, for one model.
type weftModel struct {
	bench.Weft
	model
}

type modelTrial struct {
	hostTrial[float32]
	unload func()
}

func (t modelTrial) Close() { t.unload() }

func (c weftModel) Prepare(ctx context.Context, w bench.Work) (bench.Trial, error) {
	forward, unload, err := c.load(ctx, c.Device, w.Shape)
	return modelTrial{func() ([]float32, error) {
		s := ops.NewScope(ctx, c.Device)
		defer s.Close()
		return tensor.Read[float32](ctx, forward(s))
	}, unload}, err
}

// raceModels times some models on the CPU.
func raceModels(ctx context.Context, runner *bench.Runner, f *field, chosen []model) (results []bench.Result, err error) {
	if f.processor == nil {
		return nil, nil
	}
	for _, m := range chosen {
		contenders := []bench.Contender{weftModel{bench.Weft{Device: f.processor, Kernel: bench.Tuned}, m}}
		for _, c := range f.contenders {
			if _, ok := c.(*remote); ok && c.Label().Device == f.processor.String() {
				contenders = append(contenders, c)
			}
		}
		work := bench.Work{Op: m.name, Shape: m.shape, DType: "f32"}
		judge, err := storedOutputs(work)
		if err != nil {
			return results, err
		}
		some := runner.Race(ctx, bench.Task{Work: work, Judge: judge, Amount: float64(m.items), Unit: m.unit}, contenders...)
		if ctx.Err() != nil {
			return results, ctx.Err()
		}
		for _, result := range some {
			runner.Progress(result)
		}
		results = append(results, some...)
	}
	return results, nil
}
