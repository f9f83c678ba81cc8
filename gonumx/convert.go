package gonumx

import (
	"context"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/mat"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/internal/kernels/gemm"
	"github.com/weftgpu/weft/tensor"
)

// FromMatrix copies m to a new tensor of rank 2, which the caller releases. The
// matrix may be a [mat.Dense], a slice or transpose of one, or of any other kind.
// Its elements are rounded to dt, a floating-point type: [dtype.F64] keeps them
// as they are, and [dtype.F32] suits a GPU.
func FromMatrix(dev *tensor.Device, dt dtype.DType, m mat.Matrix) (*tensor.Tensor, error) {
	if err := engine.NotNil("matrix", m); err != nil {
		return nil, engine.Blame("FromMatrix", err)
	}
	rows, cols := m.Dims()
	return fromFloats("FromMatrix", dev, dt, []int{rows, cols}, m)
}

// FromVector is [FromMatrix] for a tensor of rank 1. The vector may be a
// [mat.VecDense] with any increment, such as a column of a matrix.
func FromVector(dev *tensor.Device, dt dtype.DType, v mat.Vector) (*tensor.Tensor, error) {
	if err := engine.NotNil("vector", v); err != nil {
		return nil, engine.Blame("FromVector", err)
	}
	return fromFloats("FromVector", dev, dt, []int{v.Len()}, v)
}

// FromGeneral copies g, whatever its stride, to a new float32 tensor of rank 2,
// which the caller releases.
func FromGeneral(dev *tensor.Device, g blas32.General) (*tensor.Tensor, error) {
	if min(g.Rows, g.Cols) != 0 && !holds(len(g.Data), g.Rows, g.Cols, g.Stride) {
		return nil, engine.Blame("FromGeneral", layout.Errorf(
			"%d elements with stride %d do not hold a %d×%d matrix", len(g.Data), g.Stride, g.Rows, g.Cols))
	}
	data := compact(g.Data, g.Stride, g.Rows, g.Cols)
	return upload("FromGeneral", dev, dtype.F32, []int{g.Rows, g.Cols}, element.Bytes(data))
}

// ToDense copies a tensor of rank 2, which may be any view and of any dtype, to a
// new matrix. Gonum's only empty matrix is 0×0, so other empty shapes are errors.
func ToDense(ctx context.Context, t *tensor.Tensor) (*mat.Dense, error) {
	data, err := download[float64](ctx, "ToDense", t, 2)
	switch {
	case err != nil:
		return nil, err
	case len(data) > 0:
		return mat.NewDense(t.Dim(0), t.Dim(1), data), nil
	case t.Dim(0) != t.Dim(1):
		return nil, engine.Blame("ToDense", layout.Errorf("gonum has no matrix of shape %v", t.Shape()))
	default:
		return new(mat.Dense), nil
	}
}

// ToVecDense copies a tensor of rank 1, which may be any view and of any dtype,
// to a new vector.
func ToVecDense(ctx context.Context, t *tensor.Tensor) (*mat.VecDense, error) {
	data, err := download[float64](ctx, "ToVecDense", t, 1)
	switch {
	case err != nil:
		return nil, err
	case len(data) > 0:
		return mat.NewVecDense(len(data), data), nil
	default:
		return new(mat.VecDense), nil
	}
}

// ToGeneral copies a tensor of rank 2, which may be any view and of any dtype, to
// a new matrix, rounding its elements to float32.
func ToGeneral(ctx context.Context, t *tensor.Tensor) (blas32.General, error) {
	data, err := download[float32](ctx, "ToGeneral", t, 2)
	if err != nil {
		return blas32.General{}, err
	}
	return blas32.General{Rows: t.Dim(0), Cols: t.Dim(1), Stride: max(t.Dim(1), 1), Data: data}, nil
}

func fromFloats(op string, dev *tensor.Device, dt dtype.DType, shape []int, m mat.Matrix) (*tensor.Tensor, error) {
	if !dt.IsFloat() {
		return nil, engine.Blame(op, engine.Errorf(tensor.ErrDType, "%v is not a floating-point type", dt))
	}
	values := rowMajor(m)
	if dt == dtype.F64 {
		return upload(op, dev, dt, shape, element.Bytes(values))
	}
	data := make([]byte, len(values)*dt.Size())
	for i, v := range values {
		element.Put(dt, data[i*dt.Size():], v)
	}
	return upload(op, dev, dt, shape, data)
}

// rowMajor returns the elements of m, in its own memory if they lie that way there.
func rowMajor(m mat.Matrix) []float64 {
	if rows, cols := m.Dims(); rows == 0 || cols == 0 {
		return nil
	}
	dense, ok := m.(*mat.Dense)
	if !ok {
		dense = mat.DenseCopyOf(m)
	}
	raw := dense.RawMatrix()
	return compact(raw.Data, raw.Stride, raw.Rows, raw.Cols)
}

// compact returns the elements of a matrix without the gaps between its rows.
func compact[T any](data []T, stride, rows, cols int) []T {
	if min(rows, cols) == 0 || stride == cols {
		return data[:rows*cols]
	}
	dst := gemm.Matrix[T]{Data: make([]T, rows*cols), RowStride: cols, ColStride: 1}
	gemm.Copy(dst, gemm.Matrix[T]{Data: data, RowStride: stride, ColStride: 1}, rows, cols)
	return dst.Data
}

func upload(op string, dev *tensor.Device, dt dtype.DType, shape []int, data []byte) (*tensor.Tensor, error) {
	t, err := engine.FromBytes(context.Background(), (*engine.Device)(dev), dt, shape, data)
	if err != nil {
		return nil, engine.Blame(op, err)
	}
	return (*tensor.Tensor)(t), nil
}

// download converts on the host, so it needs no arithmetic that a device may lack.
func download[T float32 | float64](ctx context.Context, op string, t *tensor.Tensor, rank int) ([]T, error) {
	if err := t.Err(); err != nil {
		return nil, err
	}
	if t.Rank() != rank {
		return nil, engine.Blame(op, layout.Errorf("shape %v does not have rank %d", t.Shape(), rank))
	}
	var values []T
	var data []byte
	dt := t.DType()
	converts := dt != dtype.Of[T]()
	err := engine.Read(ctx, op, (*engine.Tensor)(t), dt, t.Len(), func() []byte {
		values = make([]T, t.Len())
		if data = element.Bytes(values); converts {
			data = make([]byte, t.Len()*dt.Size())
		}
		return data
	})
	for i := 0; err == nil && converts && i < len(values); i++ {
		values[i] = T(element.Get(dt, data[i*dt.Size():]))
	}
	return values, err
}
