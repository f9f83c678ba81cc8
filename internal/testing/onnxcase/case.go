// Package onnxcase reads the folders that the scripts in onnx/testdata write. Each
// holds an ONNX model, inputs for it, and the outputs to expect.
package onnxcase

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"

	"github.com/weftgpu/weft/npy"
	"github.com/weftgpu/weft/tensor"
)

// The files in a folder, in the order in which they are written.
const (
	ModelFile     = "model.onnx"
	InputsFile    = "inputs.npz"
	OutputsFile   = "outputs.npz"
	ToleranceFile = "tolerance.json"
)

// A Case is what a folder holds besides the model.
type Case struct {
	Inputs, Outputs map[string]*tensor.Tensor
	Tolerance       Tolerance
}

// Read loads a case onto dev. The caller releases it.
func Read(ctx context.Context, dev *tensor.Device, folder fs.FS) (*Case, error) {
	c := new(Case)
	text, err := fs.ReadFile(folder, ToleranceFile)
	if err == nil {
		err = json.Unmarshal(text, &c.Tolerance)
	}
	if err == nil {
		c.Inputs, err = readArchive(ctx, dev, folder, InputsFile)
	}
	if err == nil {
		c.Outputs, err = readArchive(ctx, dev, folder, OutputsFile)
	}
	if err != nil {
		c.Release()
		return nil, err
	}
	return c, nil
}

func readArchive(ctx context.Context, dev *tensor.Device, folder fs.FS, name string) (map[string]*tensor.Tensor, error) {
	data, err := fs.ReadFile(folder, name)
	if err != nil {
		return nil, err
	}
	tensors, err := npy.LoadArchive(ctx, dev, bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return tensors, nil
}

// Release frees the case's tensors.
func (c *Case) Release() {
	for _, t := range c.Inputs {
		t.Release()
	}
	for _, t := range c.Outputs {
		t.Release()
	}
}
