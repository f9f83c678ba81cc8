package ir

import "github.com/weftgpu/weft/internal/core/quant"

// A Kind is one of the comparable structs of this package. It holds an op's
// attributes, and its comment is the op's contract. "Wide" dtypes are those
// that [Wide] returns; "..." stands for leading axes, the same in every operand.
type Kind interface {
	// Name returns the kind's name in lower case.
	Name() string

	// Traits returns what the engine needs to know of the kind.
	Traits() Traits

	// Accept calls the visitor's method for the kind.
	Accept(Visitor)
}

// Map sets each element of Out[0] to Expr of the inputs' elements. All
// operands have one shape, and there may be no inputs.
type Map struct{}

// Reduce folds Expr of the inputs over their last Axes axes, which may be
// none. The inputs have one shape, and Out[0] has their leading axes. Expr has
// a wide dtype, and so has the output; it is I32 for the Arg folds, which
// count in row-major order. A float sum keeps its error near that of pairwise
// summation, however long it is.
type Reduce struct {
	Fold Fold
	Axes int

	// FusedProduct lets a sum add the product at the root of Expr without rounding it.
	// It is never set for a product that fusion has brought in from another op.
	FusedProduct bool
}

// A Fold combines many values into one.
type Fold uint8

// The folds. NaN beats every number in both directions, and the Arg folds take
// the first of equals.
const (
	FoldSum Fold = iota
	FoldProd
	FoldMax
	FoldMin
	FoldArgMax
	FoldArgMin
)

// Scan writes the running sum of In[0] along its last axis to Out[0], of the
// same shape and wide dtype.
type Scan struct {
	// Product asks for the running product. Only the CPU is asked: where rows are cut
	// into parts, a part's product can overflow though no result does.
	Product bool
}

// Sort writes to Out[0] [..., K], of I32, the positions of the first K ≤ N
// entries of In[0] [..., N], of a wide dtype, in sorted order. Equal entries
// keep their order in both directions, -0 equals 0, and NaN is the largest.
type Sort struct {
	Descending bool

	// Values asks for all the entries themselves, ascending, in place of their
	// positions. Only the CPU is asked: elsewhere a gather costs little beside the sort.
	Values bool
}

// Gemm multiplies In[0] [..., M, K] by In[1] [..., K, N] into Out[0]
// [..., M, N]. The factors may differ in dtype but have the same Wide dtype, in
// which their products are summed. The output is Expr, whose Acc node is that
// sum; its inputs are In[2:], each of the output's shape.
type Gemm struct{}

// MatVecs multiplies each of the one to three matrices In[1+i] [Nᵢ, K] by the
// vector In[0] [K] into Out[i] [Nᵢ]. Inputs are floats of the same Wide dtype,
// which is the outputs' dtype; the matrices have one dtype.
type MatVecs struct{}

// QuantizedGemm multiplies In[0] [M, K], of F32, by the transpose of a quantised matrix
// [N, K] into Out[0] [M, N]. In[1] is that matrix in the device's quant.Order: dense, of
// U32, with a row for each band. The sum, Expr and In[2:] are as in Gemm. The CPU may first
// round In[0] to eight bits, with a scale for each 32 elements of a row.
type QuantizedGemm struct{ Format quant.Format }

// Dequantize writes the exact values of a quantised matrix of so many rows to Out[0] [R, K],
// which is dense and of F32. In[0] is the matrix, as in QuantizedGemm. With no other input
// R is Rows. Otherwise In[1] [R], of I32, names the row that each of the output's is to
// hold; one outside [0, Rows) leaves that row arbitrary.
type Dequantize struct {
	Format quant.Format
	Rows   int
}

// Conv correlates In[0] [N, G, C, H, W] with In[1] [G, O, C, KH, KW] into
// Out[0] [N, G, O, OH, OW], where G counts groups. Output row y and tap k read
// input row y·Stride + k·Dilation − Pad, and columns likewise; whatever is
// outside the input counts as 0. Inputs are floats; the sum, Expr and In[2:]
// are as in Gemm.
type Conv struct {
	Window

	// AllowWinograd permits sums whose rounding errors are in proportion to the
	// largest input in a window, whatever its weight, and infinities that become NaN.
	AllowWinograd bool
}

// A Window says how a filter steps over the last two axes of its input. Pad
// may be negative; padding at the far end follows from the output's size.
type Window struct {
	Stride, Dilation, Pad [2]int
}

// Pool folds windows of In[0] [..., H, W] into Out[0] [..., OH, OW], of the
// same wide dtype. Taps lie as in Conv, and those outside the input are left
// out. Fold is FoldSum or FoldMax; a window of no taps gives 0 or the lowest
// value of the dtype (-Inf for floats).
type Pool struct {
	Window
	Size [2]int
	Fold Fold
}

// Gather sets Out[0][..., j] = In[0][..., In[1][..., j]], moving the bits of any
// dtype. In[1] has the output's shape and any integer dtype, and is read as by
// the function Index: a negative index counts from the end. One that is out of
// range leaves that element of the output arbitrary.
type Gather struct{}

// Scatter sets Out[0][..., In[1][..., j]] = In[0][..., j] and keeps the rest of
// the output, moving the bits of any dtype. In[1] has In[0]'s shape, and is read
// as in Gather; an index that is out of range writes nothing. Of the elements
// that share a position, any one wins whole. With Add the dtype is wide, and all
// of them are added to the output, in the same order at each launch.
//
// Without Add, a GPU may also be given an F32 In[0] for an F16 or BF16 output,
// and rounds each element as Cast does.
type Scatter struct {
	Add bool
}

// Resample multiplies the middle axis of In[0] [A, N, B] by a sparse matrix, into Out[0]
// [A, M, B] of the same wide float dtype. The matrix is in compressed rows: row i has the
// entries from In[1][i] up to In[1][i+1], whose columns are in In[2] and values in In[3]. The
// first two are I32, and in range. All operands but In[0] are dense.
//
// Only the CPU is asked: there a gather and a reduction take several times as long.
type Resample struct{}

// Fourier sets Out[0] to Scale times the discrete Fourier transform of In[0] along axis 1, or
// with Inverse that of the opposite sign. Both are dense [A, N, B, 2], of one wide float dtype,
// and the last axis holds the parts of a complex number. Out[0] starts at an even offset.
//
// With Real the signal is [A, N, B, 1], and the spectrum has only its first N/2 + 1 numbers.
// An inverse ignores the imaginary parts that symmetry makes zero.
//
// N is at least 2, and has no prime factor above MaxRadix, or on the CPU MaxRadixOnCPU. There a
// real N is even.
type Fourier struct {
	Inverse, Real bool
	Scale         float64
}

// The largest prime factors of a Fourier's length. A GPU holds that many numbers in a thread's
// registers. The CPU holds that many vectors in its cache.
const (
	MaxRadix      = 13
	MaxRadixOnCPU = 4096
)

// Softmax writes the softmax, or its logarithm, of In[0] along its last axis
// to Out[0], of the same shape and wide float dtype. A row with a NaN or +Inf,
// or of nothing but -Inf, gives NaN.
type Softmax struct {
	Log bool
}

// Norm writes (x − mean) / sqrt(variance + Eps) · weight + bias along the last
// axis of x = In[0] to Out[0]. Without Center the mean counts as 0, which is
// RMS norm. Weight and bias follow x in In, each only if its flag is set. All
// operands have one shape and one wide float dtype. A large mean must not cost
// the variance its accuracy.
type Norm struct {
	Center       bool
	Weight, Bias bool
	Eps          float64
}

// Attention writes softmax(Scale·Q·Kᵀ + mask)·V to Out[0] [..., Lq, Dv], for
// Q = In[0] [..., Lq, D], K = In[1] [..., Lk, D] and V = In[2] [..., Lk, Dv], in
// memory linear in Lq and Lk. Q and the output have one wide float dtype. K and
// V may each have any float dtype that widens to it, and are read in place.
//
// Two more inputs follow, each only if its flag is set. The mask [..., Lq, Lk]
// has Q's dtype, where -Inf hides a key, or is Bool, where false does. The limit
// [..., Lq], of I32, hides from each query the keys at or past it; it may lie
// outside [0, Lk].
//
// A key that is hidden from a query does not reach that query's result, even if
// it or its value is NaN or infinite. Keys at or past every limit should cost no
// time. A query whose keys are all hidden or score -Inf gives zeros.
type Attention struct {
	Scale       float64
	Mask, Limit bool
}

// The kinds below each compute the gradient of another kind in one kernel. Of is the op
// whose gradient it is, and g the gradient of that op's output. Each has a decomposition,
// which higher derivatives go through.

// SoftmaxGradient writes the gradient of a Softmax's input to Out[0], given that op's
// output, In[0], and g = In[1]. All have one shape and one wide float dtype.
type SoftmaxGradient struct{ Of Softmax }

// NormGradient writes the gradient of a Norm's x = In[0] to Out[0], given g = In[1] and,
// if the op has one, its weight, In[2]. All have one shape and one wide float dtype.
type NormGradient struct{ Of Norm }

// AttentionGradient writes the gradients of an Attention's Q, K and V to Out[0], Out[1]
// and Out[2]. Its inputs are that op's, and then g. The outputs have Q's dtype, their last
// axes have a stride of 1, and heads that share keys each have their own gradient of them.
// A hidden key and its value reach no gradient, even if they are NaN or infinite, and nor do
// a query that sees no key and its row of g.
type AttentionGradient struct{ Of Attention }
