// Package ir describes operations as data.
//
// An Op says all that a backend needs to prepare a kernel, and nothing about
// which buffers it will run on. Whoever builds an Op has done the work that is
// the same on every device, so a backend can rely on these rules:
//
//   - No operand is empty, and shapes and dtypes agree as each kind states.
//     Broadcasting is already spelled out as strides of 0.
//   - Any operand may have any offset and strides, negative ones included. An
//     output is never broadcast, and memory between its elements is not touched.
//   - An input shares a buffer with an output only if it is marked InPlace.
//     Inputs may share buffers with each other.
//   - An output's earlier contents are arbitrary, unless its kind keeps them.
package ir

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/layout"
)

// An Op is one operation on operands of known types and layouts.
type Op struct {
	Kind Kind
	In   []Operand
	Out  []Operand

	// Expr is the body of a Map, the prologue of a Reduce, or the epilogue of a
	// Gemm or Conv. The other kinds have none.
	Expr Expr

	// Algorithm names one of the backend's algorithms for this op. If it is
	// empty the backend chooses.
	Algorithm string
}

// An Operand is a typed view of a buffer.
type Operand struct {
	layout.Layout
	DType dtype.DType

	// InPlace marks an input of Expr that is the very view Out[0]: the same
	// buffer, dtype and layout. Each element must be read before it is written.
	InPlace bool

	// Iota marks an input of Expr that has no buffer. The value of each element
	// is its own position, Offset + Σ i[a]·Strides[a], wrapped to DType, which
	// is I32 or U32. So it survives merging and splitting like any other view.
	Iota bool

	// Constant marks an In[1] whose values are expected to be the same from launch
	// to launch, so that a kernel may gain by packing them. It is only a hint.
	Constant bool
}

// Bytes returns the half-open range of bytes that o reaches in its buffer.
func (o *Operand) Bytes() (lo, hi int) {
	lo, hi = o.Span()
	return lo * o.DType.Size(), hi * o.DType.Size()
}

// MaxOperands bounds len(In)+len(Out) of every kind but Custom and AttentionGradient.
// WebGPU promises 8 storage buffers a shader, and one is left for a backend's own use.
const MaxOperands = 7

// Algorithms that every backend accepts for a Gemm. Naive is also accepted for
// Conv and MatVecs, and wherever else a backend has a choice for Reduce, Softmax
// or Norm. It is the plainest code, which the others are checked against.
const (
	Naive = "naive"
	Tiled = "tiled"
)

// Wide returns the type in which values of type d are computed and summed:
// F32 for the narrow floats, I32 for I8, U32 for U8 and Bool, else d itself.
func Wide(d dtype.DType) dtype.DType {
	switch d {
	case dtype.F16, dtype.BF16, dtype.F8E4M3FN, dtype.F8E5M2:
		return dtype.F32
	case dtype.I8:
		return dtype.I32
	case dtype.U8, dtype.Bool:
		return dtype.U32
	default:
		return d
	}
}
