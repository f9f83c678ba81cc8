//go:build !js

package onnx_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/testing/onnxcase"
	"github.com/weftgpu/weft/onnx"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// caseFolders lists the cases of one kind that the scripts in testdata have written.
// It skips the test even under CI, where the one suite that makes them sets the variable.
func caseFolders(t *testing.T, kind string) []string {
	t.Helper()
	root := os.Getenv("WEFT_TEST_ONNX")
	if root == "" {
		t.Skip("WEFT_TEST_ONNX names no folder of cases: run scripts/test-slow onnx")
	}
	entries, err := os.ReadDir(filepath.Join(root, kind))
	if err != nil || len(entries) == 0 {
		t.Fatalf("%s has no cases in %s: %v", root, kind, err)
	}
	var folders []string
	for _, entry := range entries {
		folders = append(folders, filepath.Join(root, kind, entry.Name()))
	}
	return folders
}

// runFolder loads a case onto dev, and checks its outputs in each of two runs, since
// the second replays what the first has compiled. A panic fails this case alone.
func runFolder(ctx context.Context, dev *tensor.Device, folder string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	c, err := onnxcase.Read(ctx, dev, os.DirFS(folder))
	if err != nil {
		return err
	}
	defer c.Release()
	if dev.Info().API != "cpu" && strings.HasPrefix(filepath.Base(folder), "dft_inverse") {
		// These want, within 10⁻⁷, the 1.9·10⁻⁷ that NumPy's own rounding leaves where the true result
		// is 0. Only sums in the same order can give that. This is a unit in the last place of the terms.
		c.Tolerance.Absolute = 0x1p-21
	}
	model, err := onnx.LoadPath(ctx, dev, filepath.Join(folder, onnxcase.ModelFile), onnx.Options{})
	if err != nil {
		return err
	}
	defer model.Close()
	if err := runCase(ctx, dev, model, c); err != nil {
		return err
	}
	if err := runCase(ctx, dev, model, c); err != nil {
		return fmt.Errorf("in the second run: %v", err) //nolint:errorlint // it must not pass for a refusal
	}
	return nil
}

func runCase(ctx context.Context, dev *tensor.Device, model *onnx.Model, c *onnxcase.Case) error {
	s := ops.NewScope(ctx, dev)
	defer s.Close()
	outputs, err := model.Run(s, c.Inputs)
	if err != nil {
		return err
	}
	return c.Check(ctx, outputs)
}
