package ops

import (
	"errors"
	"slices"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// matricesPerPass is how many matrices, each with its result, fit one kernel.
const matricesPerPass = (ir.MaxOperands - 1) / 2

// MatVecs multiplies the float vector x [K] by each of the matrices [Nᵢ, K],
// up to three in one pass, as a decoder does for its queries, keys and values.
// The matrices have one dtype, which may differ from x's as in [Scope.Gemm].
func (s *Scope) MatVecs(x *tensor.Tensor, matrices ...*tensor.Tensor) []*tensor.Tensor {
	return s.op("MatVecs", append([]*tensor.Tensor{x}, matrices...)...).results(len(matrices), func() ([]*tensor.Tensor, error) {
		if err := checkMatVecs(x, matrices); err != nil {
			return nil, err
		}
		var results []*tensor.Tensor
		for pass := range slices.Chunk(matrices, matricesPerPass) {
			ys := mapSlice(pass, func(w *tensor.Tensor) *tensor.Tensor { return s.empty(ir.Wide(x.DType()), w.Dim(0)) })
			if err := s.matVecs(ys, x, pass, ""); err != nil {
				return nil, err
			}
			for i, y := range ys {
				results = append(results, s.asDType(y, productDType(pass[i], x)))
			}
		}
		return results, nil
	})
}

func checkMatVecs(x *tensor.Tensor, matrices []*tensor.Tensor) error {
	for _, w := range matrices {
		if err := checkMixable(ir.Floats, w, x); err != nil {
			return err
		}
		if w.DType() != matrices[0].DType() {
			return dtypeError("the matrices' dtypes differ: %v and %v", matrices[0].DType(), w.DType())
		}
		if x.Rank() != 1 || w.Rank() != 2 || w.Dim(1) != x.Dim(0) {
			return shapeError("needs a vector [K] and matrices [N K], not %v and %v", x.Shape(), w.Shape())
		}
	}
	return nil
}

func matVecsCall(ys []*tensor.Tensor, x *tensor.Tensor, matrices []*tensor.Tensor) engine.Call {
	return engine.Call{Kind: ir.MatVecs{}, In: append(cores(x), cores(matrices...)...), Out: cores(ys...)}
}

// matVecs writes the products to ys with one kernel or, if the device has none
// for these operands, with one each.
func (s *Scope) matVecs(ys []*tensor.Tensor, x *tensor.Tensor, matrices []*tensor.Tensor, algorithm string) error {
	if !slices.ContainsFunc(matrices, isEmpty) {
		err := s.core().Submit(withAlgorithm(matVecsCall(ys, x, matrices), algorithm))
		if !errors.Is(err, backend.ErrDecompose) {
			return err
		}
	}
	products := mapSlice(matrices, func(w *tensor.Tensor) *tensor.Tensor {
		return s.gemm(w, x, &GemmOptions{DType: ir.Wide(x.DType())})
	})
	for i, y := range ys {
		if err := s.Assign(y, products[i]); err != nil {
			return err
		}
	}
	return nil
}
