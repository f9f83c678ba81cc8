package sweep

import (
	"context"

	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A quantizedCall runs an op in Weft on a row's first operand as Q8_0, and on its others as they are.
type quantizedCall func(s *ops.Scope, w *ops.Quantized, x ...*tensor.Tensor) *tensor.Tensor

// trial quantises before anything is timed. It takes over the scope.
func (f quantizedCall) trial(ctx context.Context, scope *ops.Scope, x []*tensor.Tensor) (bench.Trial, error) {
	w, err := ops.Quantize(ctx, x[0], ops.Q8_0)
	if err != nil {
		scope.Close()
		return nil, err
	}
	return quantizedTrial{bench.NewTrial(scope, func(s *ops.Scope) *tensor.Tensor { return f(s, w, x[1:]...) }), w}, nil
}

type quantizedTrial struct {
	bench.Trial
	weights *ops.Quantized
}

func (t quantizedTrial) Close() {
	t.Trial.Close()
	t.weights.Release()
}

// quantizedRows have peers that hold the same values as floats, since neither has these formats.
func quantizedRows() (t table) {
	add := func(name, formula string, f quantizedCall, inputs ...[]input) {
		first := len(t)
		t.add(name+" Q8_0", formula, nil, inputs...)
		for i := range t[first:] {
			t[first+i].quantized = f
		}
	}
	const width = 1024
	weights := array(width, width).codes()
	add("QuantizedLinear", "F.linear(b, a)", func(s *ops.Scope, w *ops.Quantized, x ...*tensor.Tensor) *tensor.Tensor {
		return s.QuantizedLinear(x[0], w, ops.GemmOptions{})
	}, on(f32, weights, array(1, width).codes()), on(f32, weights, array(32, width).codes()))
	add("QuantizedRows", "np.take(a, b, 0)", func(s *ops.Scope, w *ops.Quantized, x ...*tensor.Tensor) *tensor.Tensor {
		return s.QuantizedRows(w, x[0])
	}, on(f32, weights, array(width).indices(width)))
	add("Dequantize", "a.copy()", func(s *ops.Scope, w *ops.Quantized, _ ...*tensor.Tensor) *tensor.Tensor {
		return s.Dequantize(w)
	}, on(f32, weights))
	return t
}
