package onnx_test

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/filetest"
	"github.com/weftgpu/weft/onnx"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// FuzzLoad loads a file and, if that works, runs it. Either may fail, but not by a panic or with a leak.
func FuzzLoad(f *testing.F) {
	filetest.NeedFileSystem(f)
	examples := slices.Concat(olderOpsets(), dynamicShapes(), controlFlow())
	for _, p := range patterns() {
		examples = append(examples, p.example)
	}
	for _, e := range examples {
		f.Add([]byte(e.model()))
	}
	f.Add([]byte(shift()))
	dev, err := cpu.Open(f.Context(), cpu.Options{Threads: 1, MemoryBudget: 16 << 20})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = dev.Close() })
	f.Fuzz(func(t *testing.T, file []byte) {
		if err := loadAndRun(t.Context(), dev, file); err != nil && strings.Contains(err.Error(), "internal error") {
			t.Error(err)
		}
		if live := dev.Memory().Live; live != 0 {
			t.Errorf("%d bytes are left", live)
		}
	})
}

func loadAndRun(ctx context.Context, dev *tensor.Device, file []byte) error {
	ctx, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	m, err := onnx.Load(ctx, dev, bytes.NewReader(file), onnx.Options{})
	if err != nil {
		return err
	}
	defer m.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()
	given := map[string]*tensor.Tensor{}
	for _, v := range m.Info().Inputs {
		shape := []int{2, 2}
		if v.Shape != nil {
			shape = nil
		}
		for _, d := range v.Shape {
			shape = append(shape, max(d.Size, -d.Size))
		}
		given[v.Name] = s.Ones(cmp.Or(v.DType, dtype.F32), shape...)
	}
	_, err = m.Run(s, given)
	return err
}
