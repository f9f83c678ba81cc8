package tensor_test

import (
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func TestLookupFailsOnAMistypedName(t *testing.T) {
	dev := testenv.CPU(t)
	s := ops.NewScope(t.Context(), dev)
	defer s.Close()
	x := upload(t, dev, []float32{2}, 1, 1)
	weights := map[string]*tensor.Tensor{"fc.bias": x, "fc.weight": x, "encoder.wte.weight": x, "hole": nil}
	expect[float32](t, s.Gemm(x, x, ops.GemmOptions{Bias: tensor.Lookup(weights, "fc.bias")}), 6)
	for name, want := range map[string]string{
		"fc.bais":       `Lookup: no tensor is named "fc.bais"; the nearest name is "fc.bias" (lookup_test.go:`,
		"wte.weight":    `the nearest name is "encoder.wte.weight"`,
		"model.fc.bias": `the nearest name is "fc.bias"`,
		"hole":          `the tensor named "hole" is nil`,
	} {
		err := readError(t, s.Gemm(x, x, ops.GemmOptions{Bias: tensor.Lookup(weights, name)}))
		if expectError(t, err, tensor.ErrArgument); !strings.Contains(err.Error(), want) {
			t.Errorf("got %q, want %q", err, want)
		}
	}
	expectError(t, tensor.Lookup(nil, "fc.bias").Err(), tensor.ErrArgument)
}
