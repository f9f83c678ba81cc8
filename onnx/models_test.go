//go:build !js

package onnx_test

import (
	"path/filepath"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/tensor"
)

// TestModels holds real models to ONNX Runtime's outputs. To run one: -run 'TestModels/cpu/piper'.
// One WebGPU driver is enough: the node tests cover how they differ, at far less cost.
func TestModels(t *testing.T) {
	folders := caseFolders(t, "models")
	runAll := func(t *testing.T, open func(testing.TB) *tensor.Device) {
		for _, folder := range folders {
			t.Run(filepath.Base(folder), func(t *testing.T) {
				if err := runFolder(t.Context(), open(t), folder); err != nil {
					t.Error(err)
				}
			})
		}
	}
	t.Run("cpu", func(t *testing.T) { runAll(t, testenv.CPU) })
	t.Run("webgpu", func(t *testing.T) { runAll(t, testenv.WebGPU) })
}
