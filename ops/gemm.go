package ops

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// A Kernel names a GEMM kernel that every device has.
type Kernel int

// The kernels. All but KernelAuto are there to compare against.
const (
	KernelAuto  Kernel = iota // the tuned choice if there is one, else the best guess
	KernelNaive               // one dot product for each output
	KernelTiled               // 64×64 tiles
)

// kernelAlgorithms gives the algorithm that each Kernel forces.
var kernelAlgorithms = [...]string{KernelNaive: ir.Naive, KernelTiled: ir.Tiled}

// GemmOptions turn a product into
//
//	Activation(Alpha·ScaleA·ScaleB·(A·B) + Beta·C + Bias)
//
// in one pass. The tensors are optional, and broadcast to the result.
type GemmOptions struct {
	// Alpha is 1 if nil. If it is 0, A and B are not read.
	Alpha *float64

	// Beta multiplies C. If it is 0, C is not read.
	Beta float64
	C    *tensor.Tensor

	// Bias is usually a vector, with an element for each column.
	Bias       *tensor.Tensor
	Activation Activation

	// ScaleA and ScaleB undo the quantisation of fp8 or i8 factors, and stay on
	// the device. Each is usually a single float32.
	ScaleA, ScaleB *tensor.Tensor

	// DType is the result's. By default it is that of the factors, except that
	// i8 gives i32, u8 gives u32, and floats of different dtypes give f32.
	DType dtype.DType

	// Kernel forces a kernel. Algorithm forces one of [GemmPlan.Algorithms].
	Kernel    Kernel
	Algorithm string
}

// MatMul returns the matrix product of a and b, which have one dtype. As in
// NumPy, leading axes are batches and broadcast, and a vector counts as a row
// on the left and as a column on the right. Views cost nothing: use a.T() for
// a transpose and Narrow for a leading dimension.
func (s *Scope) MatMul(a, b *tensor.Tensor) *tensor.Tensor {
	return s.op("MatMul", a, b).result(func() *tensor.Tensor {
		switch {
		case a.DType() == b.DType():
			return s.gemm(a, b, &GemmOptions{})
		case checkMixable(ir.Numbers, a, b) == nil:
			return fail(dtypeError("dtypes differ: %v and %v, which Gemm can mix", a.DType(), b.DType()))
		default:
			return fail(dtypeError("dtypes differ: %v and %v", a.DType(), b.DType()))
		}
	})
}

// Gemm is [Scope.MatMul] with a fused epilogue. Its factors may differ in dtype
// if they are summed alike: any floats up to f32 mix, as do i8 and i32.
func (s *Scope) Gemm(a, b *tensor.Tensor, opts GemmOptions) *tensor.Tensor {
	return s.op("Gemm", opts.operands(a, b)...).result(func() *tensor.Tensor { return s.gemm(a, b, &opts) })
}

func (s *Scope) gemm(a, b *tensor.Tensor, opts *GemmOptions) *tensor.Tensor {
	m, err := newMatmul(a, b)
	if err != nil {
		return fail(err)
	}
	out := s.empty(cmp.Or(opts.DType, productDType(a, b)), m.shape...)
	return resultOrError(out, s.submit(m.call(out, opts)))
}

// submit runs a call, or returns the error that came of building it.
func (s *Scope) submit(call engine.Call, err error) error {
	if err != nil {
		return err
	}
	return s.core().Submit(call)
}

// operands lists the tensors that a product reads.
func (o *GemmOptions) operands(a, b *tensor.Tensor) []*tensor.Tensor {
	c := o.C
	if o.Beta == 0 { // it is not read, and so may even have failed
		c = nil
	}
	return append([]*tensor.Tensor{a, b}, nonNil(c, o.Bias, o.ScaleA, o.ScaleB)...)
}

func (o *GemmOptions) epilogue() epilogue {
	return epilogue{alpha: o.Alpha, scaleA: o.ScaleA, scaleB: o.ScaleB, beta: o.Beta, c: o.C, bias: o.Bias, activation: o.Activation}
}

// algorithm checks the options, and returns the algorithm that they force, if any.
func (o *GemmOptions) algorithm() (string, error) {
	switch {
	case o.Beta != 0 && o.C == nil:
		return "", argumentError("Beta is %v and there is no C", o.Beta)
	case o.Kernel < 0 || int(o.Kernel) >= len(kernelAlgorithms):
		return "", argumentError("there is no kernel %d", o.Kernel)
	case o.Kernel != KernelAuto && o.Algorithm != "":
		return "", argumentError("Kernel and Algorithm are both set")
	default:
		return cmp.Or(o.Algorithm, kernelAlgorithms[o.Kernel]), nil
	}
}

// A matmul is a checked product. Its factors are viewed as matrices with the
// same batch axes.
type matmul struct {
	a, b       *tensor.Tensor
	shape      []int // of the result, as the user sees it
	vectorAxes []int // the axes that the result lacks because a factor is a vector
}

func newMatmul(a, b *tensor.Tensor) (matmul, error) {
	if err := checkMixable(ir.Numbers, a, b); err != nil {
		return matmul{}, err
	}
	if a.Rank() == 0 || b.Rank() == 0 {
		return matmul{}, shapeError("a factor has no axes: %v and %v", a.Shape(), b.Shape())
	}
	m := matmul{a: a, b: b}
	if a.Rank() == 1 {
		m.a, m.vectorAxes = a.Unsqueeze(0), append(m.vectorAxes, -2)
	}
	if b.Rank() == 1 {
		m.b, m.vectorAxes = b.Unsqueeze(1), append(m.vectorAxes, -1)
	}
	if m.a.Dim(-1) != m.b.Dim(-2) {
		return matmul{}, shapeError("inner sizes differ: %v and %v", a.Shape(), b.Shape())
	}
	batch, err := layout.Broadcast(leadingShape(m.a, 2), leadingShape(m.b, 2))
	if err != nil {
		return matmul{}, shapeError("batches do not broadcast: %v and %v", a.Shape(), b.Shape())
	}
	m.a, m.b = broadcastBatch(m.a, batch.Shape(), 2), broadcastBatch(m.b, batch.Shape(), 2)
	m.shape = slices.Clone(batch.Shape())
	if a.Rank() > 1 {
		m.shape = append(m.shape, a.Dim(-2))
	}
	if b.Rank() > 1 {
		m.shape = append(m.shape, b.Dim(-1))
	}
	return m, nil
}

// call returns the op that writes the product to dst, which has its shape.
func (m *matmul) call(dst *tensor.Tensor, opts *GemmOptions) (engine.Call, error) {
	algorithm, err := opts.algorithm()
	if err := cmp.Or(err, firstFailure(dst, m.a, m.b)); err != nil {
		return engine.Call{}, err
	}
	e := opts.epilogue()
	call, err := e.call(ir.Gemm{}, dst, m.a, m.b, func(t *tensor.Tensor) *tensor.Tensor { return t.Unsqueeze(m.vectorAxes...) })
	return withAlgorithm(call, algorithm), err
}

// withAlgorithm returns call with an algorithm, unless it is a map, which has none.
func withAlgorithm(call engine.Call, algorithm string) engine.Call {
	if _, isMap := call.Kind.(ir.Map); !isMap {
		call.Algorithm = algorithm
	}
	return call
}
