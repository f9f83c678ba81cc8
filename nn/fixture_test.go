package nn_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scope(t testing.TB, dev *tensor.Device) *ops.Scope {
	s := ops.NewScope(t.Context(), dev)
	t.Cleanup(s.Close)
	return s
}

func read(t testing.TB, x *tensor.Tensor) []float64 {
	t.Helper()
	values, err := tensor.ReadAs[float64](t.Context(), x)
	must(t, err)
	return values
}

func expectError(t testing.TB, err, cause error, texts ...string) {
	t.Helper()
	if !errors.Is(err, cause) || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(err.Error(), text) }) {
		t.Errorf("got error %v, want %v with %q", err, cause, texts)
	}
}
