package onnxmodel

import (
	"context"
	"io/fs"
	"time"

	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/testing/onnxcase"
	"github.com/weftgpu/weft/onnx"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Weft is this library at one model.
type Weft struct {
	bench.Weft
	Folder fs.FS
	Inputs map[string]*tensor.Tensor // on the CPU
}

// Prepare implements [bench.Contender].
func (c Weft) Prepare(ctx context.Context, _ bench.Work) (bench.Trial, error) {
	file, err := c.Folder.Open(onnxcase.ModelFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	model, err := onnx.Load(ctx, c.Device, file, onnx.Options{ExternalData: c.Folder})
	if err != nil {
		return nil, err
	}
	return &trial{Weft: c, model: model}, nil
}

// A trial takes its inputs from the host and reads its output back in each run, as the peers do.
type trial struct {
	Weft
	model  *onnx.Model
	output []float32
}

func (t *trial) once(ctx context.Context) error {
	s := ops.NewScope(ctx, t.Device)
	defer s.Close()
	inputs := map[string]*tensor.Tensor{}
	for name, onHost := range t.Inputs {
		input, err := tensor.To(ctx, onHost, t.Device)
		if err != nil {
			return err
		}
		defer input.Release()
		inputs[name] = input
	}
	outputs, err := t.model.Run(s, inputs)
	if err != nil {
		return err
	}
	output, err := onlyOutput(outputs)
	if err != nil {
		return err
	}
	if len(t.output) != output.Len() {
		t.output = make([]float32, output.Len())
	}
	return tensor.ReadInto(ctx, output, t.output)
}

func (t *trial) Sample(ctx context.Context, at []int) (values []float64, err error) {
	err = t.once(ctx)
	for _, i := range at {
		if i < len(t.output) {
			values = append(values, float64(t.output[i]))
		}
	}
	return values, err
}

func (t *trial) Run(ctx context.Context, n int) (time.Duration, error) {
	start := time.Now()
	for range n {
		if err := t.once(ctx); err != nil {
			return 0, err
		}
	}
	return time.Since(start), nil
}

func (t *trial) Close() {
	t.model.Close()
	t.Device.Trim()
}
