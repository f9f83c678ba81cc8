// Package onnxmodel is the benchmark's work on ONNX files. Each model is a folder that
// a script in onnx/testdata has written, with inputs and ONNX Runtime's outputs.
package onnxmodel

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/testing/onnxcase"
	"github.com/weftgpu/weft/tensor"
)

// Op is the op of the work, whose variant is a model's name.
const Op = "onnx"

// A Model is the name of a folder, and the script that writes it.
type Model struct{ Name, Script string }

// All lists the models.
var All = func() (models []Model) {
	for _, name := range []string{"minilm", "minilm-quantised", "piper"} {
		models = append(models, Model{name, "download_models.py"})
	}
	for _, name := range []string{"resnet50", "vit", "distilbert", "whisper"} {
		for _, exporter := range []string{"torchscript", "dynamo"} {
			models = append(models, Model{name + "-" + exporter, "export_models.py"})
		}
	}
	return models
}()

// InBrowser names the one model that also runs in a browser.
const InBrowser = "minilm"

// ForBrowser returns a view of that model's case with only its first two texts, since
// a software adapter would take minutes over all of them.
func ForBrowser(c *onnxcase.Case) *onnxcase.Case {
	firstTexts := func(batches map[string]*tensor.Tensor) map[string]*tensor.Tensor {
		views := map[string]*tensor.Tensor{}
		for name, batch := range batches {
			views[name] = batch.Narrow(0, 0, 2)
		}
		return views
	}
	return &onnxcase.Case{Inputs: firstTexts(c.Inputs), Outputs: firstTexts(c.Outputs), Tolerance: c.Tolerance}
}

// maxSamples bounds the elements of an output that are checked, since a peer sends them as JSON.
const maxSamples = 1 << 14

// NewTask returns the work of running a model on its case.
func NewTask(ctx context.Context, name string, c *onnxcase.Case) (bench.Task, error) {
	output, err := onlyOutput(c.Outputs)
	if err != nil {
		return bench.Task{}, err
	}
	values, err := tensor.ReadAs[float64](ctx, output)
	j := &judge{tolerance: c.Tolerance}
	for i := 0; i < len(values); i += intmath.CeilDiv(len(values), maxSamples) | 1 { // an odd step visits more columns
		j.at, j.want = append(j.at, i), append(j.want, values[i])
	}
	work := bench.Work{Op: Op, Variant: name, Shape: output.Shape(), DType: output.DType().String()}
	return bench.Task{Work: work, Judge: j, Amount: 1, Unit: "runs/s"}, err
}

func onlyOutput(outputs map[string]*tensor.Tensor) (*tensor.Tensor, error) {
	if len(outputs) != 1 {
		return nil, fmt.Errorf("the model has %d outputs, and the benchmark takes one", len(outputs))
	}
	return slices.Collect(maps.Values(outputs))[0], nil
}

// A judge holds some of the elements that ONNX Runtime gave.
type judge struct {
	at        []int
	want      []float64
	tolerance onnxcase.Tolerance
}

// Positions implements [bench.Judge].
func (j *judge) Positions() []int { return j.at }

// Check implements [bench.Judge]. The error is relative to the largest element.
func (j *judge) Check(got []float64) (worst float64, err error) {
	if len(got) != len(j.want) {
		return 0, fmt.Errorf("%d results came back for %d samples", len(got), len(j.want))
	}
	if err := j.tolerance.Check(got, j.want); err != nil {
		return 0, err
	}
	largest := max(slices.Max(j.want), -slices.Min(j.want))
	for i, want := range j.want {
		worst = max(worst, math.Abs(got[i]-want)/largest)
	}
	return worst, nil
}
