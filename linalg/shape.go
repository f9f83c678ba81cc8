package linalg

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func checkMatrices(a *tensor.Tensor) error {
	switch dt := a.DType(); {
	case a.Rank() < 2:
		return layout.Errorf("a matrix needs two axes, but the shape is %v", a.Shape())
	case dt != dtype.F32 && dt != dtype.F64:
		return engine.Errorf(tensor.ErrDType, "matrices must be f32 or f64, not %v: cast them first", dt)
	case intmath.Product(batchOf(a)) >= math.MaxInt32 || max(a.Dim(-2), a.Dim(-1)) >= math.MaxInt32:
		return layout.Errorf("shape %v has too many matrices, rows or columns to count in an int32", a.Shape())
	}
	return nil
}

func checkSquare(a *tensor.Tensor) error {
	if a.Rank() >= 2 && a.Dim(-2) != a.Dim(-1) {
		return layout.Errorf("the matrix must be square, but the shape is %v", a.Shape())
	}
	return checkMatrices(a)
}

func batchOf(a *tensor.Tensor) []int { return a.Shape()[: a.Rank()-2 : a.Rank()-2] }

// stack returns matrices as a dense [batch, rows, columns], which is what kernels take.
func (c *call) stack(a *tensor.Tensor) *tensor.Tensor {
	return c.Reshape(a, intmath.Product(batchOf(a)), a.Dim(-2), a.Dim(-1))
}

// unstack returns dense results with a batch's axes in place of their first.
func (c *call) unstack(results tensors, batch []int) tensors {
	if !c.made(results...) {
		return nil
	}
	for i, t := range results {
		results[i] = c.Reshape(t, slices.Concat(batch, t.Shape()[1:])...)
	}
	return results
}

// transposed returns a view of each matrix's transpose.
func transposed(a *tensor.Tensor) *tensor.Tensor { return a.Transpose(-2, -1) }

// block returns a view of so many rows and columns of each matrix, from element (i, j) on.
func block(a *tensor.Tensor, i, j, rows, cols int) *tensor.Tensor {
	return a.Narrow(-2, i, rows).Narrow(-1, j, cols)
}

func diagonal(s *ops.Scope, a *tensor.Tensor) *tensor.Tensor { return s.Diagonal(a, 0, -2, -1) }

// identity returns the first rows and columns of the identity, for each matrix of a stack.
func (c *call) identity(like *tensor.Tensor, rows, cols int) *tensor.Tensor {
	return c.Contiguous(c.Eye(like.DType(), rows, cols).BroadcastTo(like.Dim(0), rows, cols))
}

// epsilon returns the distance from 1 to the next float.
func epsilon(dt dtype.DType) float64 {
	if dt == dtype.F32 {
		return 0x1p-23
	}
	return 0x1p-52
}
