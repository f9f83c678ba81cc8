package onnxcase_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/testing/onnxcase"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func TestCheck(t *testing.T) {
	s := ops.NewScope(t.Context(), testenv.CPU(t))
	defer s.Close()
	floats := func(values ...float64) *tensor.Tensor { return ops.FromSlice(s, values) }
	integers := func(values ...int64) *tensor.Tensor { return ops.FromSlice(s, values) }
	truths := func(values ...bool) *tensor.Tensor { return ops.FromSlice(s, values) }
	nan, inf := math.NaN(), math.Inf(1)
	for _, test := range []struct {
		got, want *tensor.Tensor
		message   string
	}{
		{floats(0.05, 100.5, nan, inf), floats(0, 100, nan, inf), "<nil>"},
		{floats(), floats(), "<nil>"},
		{truths(true, false), truths(true, false), "<nil>"},
		{floats(0, 0.2), floats(0, 0), "element 1 is 0.2"},
		{floats(nan), floats(1), "is NaN"},
		{floats(1), floats(nan), "should be NaN"},
		{floats(1e300), floats(inf), "should be +Inf"},
		{floats(101, 101), floats(100, 100), "root mean square of 1"},
		{integers(1<<60 + 1), integers(1 << 60), "1 of 1 elements"},
		{truths(true), truths(false), "1 of 1 elements"},
		{integers(1), floats(1), "it is i64 [1]"},
		{floats(1).View(), floats(1), "it is f64 []"},
	} {
		c := onnxcase.Case{
			Outputs:   map[string]*tensor.Tensor{"y": test.want},
			Tolerance: onnxcase.Tolerance{Relative: 0.01, Absolute: 0.1, RMS: 0.5},
		}
		if err := c.Check(t.Context(), map[string]*tensor.Tensor{"y": test.got}); !strings.Contains(fmt.Sprint(err), test.message) {
			t.Errorf("%v for %v: got %v, want %q", test.got, test.want, err, test.message)
		}
		if c.Check(t.Context(), map[string]*tensor.Tensor{"z": test.want}) == nil {
			t.Error("an output of another name passed")
		}
	}
}
