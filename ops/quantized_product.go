package ops

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// QuantizedLinear returns x·wᵀ for x [..., In] and w [Out, In], with the epilogue of
// [Scope.Gemm]. It reads w's blocks in place. x is of f32 or a narrower float, and the
// result is of f32 unless the options say otherwise.
//
// The CPU multiplies integers, so it first rounds each 32 consecutive elements of x to
// multiples of 1/127 of their largest magnitude, as llama.cpp does. For normally
// distributed x, that moves a result by about 0.5% of the results' root mean square. A NaN
// or an infinity in a row of x then makes all that row's sums NaN. WebGPU takes x as it is.
//
// The gradient of x is that of the product with w's exact values.
func (s *Scope) QuantizedLinear(x *tensor.Tensor, w *Quantized, opts GemmOptions) *tensor.Tensor {
	w = w.orZero()
	return s.op("QuantizedLinear", opts.operands(x, w.bands)...).result(func() *tensor.Tensor {
		algorithm, err := opts.algorithm()
		switch {
		case err != nil:
			return fail(err)
		case ir.Wide(x.DType()) != dtype.F32:
			return fail(dtypeError("x must be of f32 or a narrower float, not %v", x.DType()))
		case x.Rank() == 0 || x.Dim(-1) != w.columns:
			return fail(shapeError("needs x [... In] and a weight [Out In], not %v and %v", x.Shape(), w.Shape()))
		}
		out := s.empty(cmp.Or(opts.DType, dtype.F32), shapeWith(x, x.Rank()-1, w.rows)...)
		rows := intmath.Product(leadingShape(x, 1))
		asMatrix := func(t *tensor.Tensor) *tensor.Tensor { return s.reshaped(t, rows, t.Dim(-1)) }
		factor, e := asMatrix(s.widened(x)), opts.epilogue()
		if err := firstFailure(out, factor); err != nil {
			return fail(err)
		}
		call, err := e.call(ir.QuantizedGemm{Format: w.format.core()}, out, factor, w.bands, asMatrix)
		return resultOrError(out, s.submit(withAlgorithm(call, algorithm), err))
	})
}

// Dequantize returns the exact values of w, as f32.
func (s *Scope) Dequantize(w *Quantized) *tensor.Tensor {
	w = w.orZero()
	return s.op("Dequantize", w.bands).result(func() *tensor.Tensor { return s.dequantize(w) })
}

func (s *Scope) dequantize(w *Quantized) *tensor.Tensor {
	out := s.empty(dtype.F32, w.rows, w.columns)
	return resultOrError(out, s.run(ir.Dequantize{Format: w.format.core(), Rows: w.rows}, out, w.bands))
}

// QuantizedRows returns the exact values of the rows of w that some indices name, as f32.
// It is an embedding look-up: [Scope.IndexSelect] on axis 0, with no need to dequantise the rest.
func (s *Scope) QuantizedRows(w *Quantized, index *tensor.Tensor) *tensor.Tensor {
	w = w.orZero()
	return s.op("QuantizedRows", w.bands, index).result(func() *tensor.Tensor {
		shape, checked := slices.Concat(shapeOf(index), []int{w.columns}), s.checkIndices(index, w.rows)
		if err := cmp.Or(layout.Check(shape), firstFailure(checked.values)); err != nil {
			return fail(err)
		}
		var f formula
		rows := s.evaluate(f.load(checked.values).apply(ir.Index, f.constant(dtype.I32, float64(w.rows))))
		out := s.empty(dtype.F32, index.Len(), w.columns)
		call := engine.Call{Kind: ir.Dequantize{Format: w.format.core(), Rows: w.rows}, In: cores(w.bands, s.reshaped(rows, index.Len())), Out: cores(out)}
		return resultOrError(out.View(shape...), s.core().Submit(checked.check.on(call)))
	})
}
