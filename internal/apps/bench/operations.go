package bench

import (
	"maps"
	"math"
	"slices"

	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// An operation is a kind of work.
type operation struct {
	form     string // of its shape, for people
	sizes    int    // how many that has; 0 for any number
	matrices int    // how many of its operands may be stored transposed
	sweep    []string

	shapes func(s []int) (operands [][]int, result []int)
	terms  func(s []int) int // products summed into each result; nil if memory is the limit

	// reference returns the at'th result from operands as the op sees them, and
	// the size against which rounding errors in it count.
	reference func(s []int, in []operand, at int) (want, scale float64)

	// referenceFor takes its place where the results share much work.
	referenceFor func(s []int, in []operand) func(at int) (want, scale float64)

	// peerTolerance is the error that other libraries are allowed, if that is more than usual.
	peerTolerance float64

	// weft runs the op. It is nil for products and convolutions, which use plans.
	weft func(s *ops.Scope, in []*tensor.Tensor) *tensor.Tensor

	// kind names the ir.Kind for which Weft has a choice of kernels, if any.
	kind string

	indices bool               // the result holds positions, as i32
	valid   func(s []int) bool // whether the sizes fit together; nil if any do
}

// An operand returns its element at a row-major position.
type operand func(at int) float64

var operations = map[string]operation{
	"gemm": {
		form: "MxNxK, or one size for all", sizes: 3, matrices: 2, kind: "gemm",
		sweep:     []string{"128", "256", "512", "1024", "2048", "3200", "4800"},
		shapes:    func(s []int) ([][]int, []int) { return [][]int{{s[0], s[2]}, {s[2], s[1]}}, []int{s[0], s[1]} },
		terms:     func(s []int) int { return s[2] },
		reference: func(s []int, in []operand, at int) (float64, float64) { return dot(in, at/s[1], at%s[1], s[1], s[2]) },
	},
	"gemv": {
		form: "ROWSxCOLUMNS", sizes: 2, matrices: 1, kind: "gemm",
		sweep: []string{
			"256x257", "288", "288x526", "768x288", "512", "517", "2000x3210", "32000x288", "288x32000", "5300x2000",
		},
		shapes:    func(s []int) ([][]int, []int) { return [][]int{{s[0], s[1]}, {s[1]}}, []int{s[0]} },
		terms:     func(s []int) int { return s[1] },
		reference: func(s []int, in []operand, at int) (float64, float64) { return dot(in, at, 0, 1, s[1]) },
	},
	"conv": {
		form: "NxCxHxWxOxKxSTRIDE, for O filters of KxK, padded by K/2", sizes: 7, kind: "conv",
		sweep: []string{ // layers of ResNet
			"1x64x56x56x64x3x1", "1x128x28x28x128x3x1", "1x256x14x14x256x3x1", "1x512x7x7x512x3x1",
			"1x64x56x56x256x1x1", "1x512x28x28x128x1x1", "1x1024x14x14x256x1x1",
		},
		shapes:    convShapes,
		terms:     func(s []int) int { return s[1] * s[5] * s[5] },
		reference: convReference,
	},
	"add": elementwise(2, func(x ...float64) float64 { return x[0] + x[1] },
		func(s *ops.Scope, in []*tensor.Tensor) *tensor.Tensor { return s.Add(in[0], in[1]) }),
	"mul": elementwise(2, func(x ...float64) float64 { return x[0] * x[1] },
		func(s *ops.Scope, in []*tensor.Tensor) *tensor.Tensor { return s.Mul(in[0], in[1]) }),
	"exp":        unary(math.Exp, (*ops.Scope).Exp),
	"tanh":       unary(math.Tanh, (*ops.Scope).Tanh),
	"gelu":       unary(func(x float64) float64 { return x * math.Erfc(-x/math.Sqrt2) / 2 }, (*ops.Scope).GELU),
	"sum":        fullSum,
	"rowsum":     rowSum,
	"colsum":     columnSum,
	"argmax":     argMax,
	"softmax":    softmax,
	"logsoftmax": logSoftmax,
	"layernorm":  layerNorm,
	"rmsnorm":    rmsNorm,
	"attention":  attention(false),
	"causal":     attention(true),
	"fft":        fourier(false),
	"rfft":       fourier(true),
}

const anyShape = "AxBx..., with any sizes"

var vectorSweep = []string{"65536", "1048576", "16777216"}

// Ops lists the kinds of work.
func Ops() []string { return slices.Sorted(maps.Keys(operations)) }

// Sweep returns the default shapes for an op.
func Sweep(op string) []string { return operations[op].sweep }

func sameShapes(n int) func(s []int) ([][]int, []int) {
	return func(s []int) ([][]int, []int) { return slices.Repeat([][]int{s}, n), s }
}

func elementwise(arity int, f func(...float64) float64, weft func(*ops.Scope, []*tensor.Tensor) *tensor.Tensor) operation {
	return operation{
		form: anyShape, sweep: vectorSweep, shapes: sameShapes(arity), weft: weft,
		reference: func(_ []int, in []operand, at int) (float64, float64) { return f(in[0](at), in[arity-1](at)), 1 },
	}
}

func unary(f func(float64) float64, weft func(*ops.Scope, *tensor.Tensor) *tensor.Tensor) operation {
	return elementwise(1, func(x ...float64) float64 { return f(x[0]) },
		func(s *ops.Scope, in []*tensor.Tensor) *tensor.Tensor { return weft(s, in[0]) })
}

func dot(in []operand, row, column, columns, terms int) (want, scale float64) {
	for k := range terms {
		term := in[0](row*terms+k) * in[1](k*columns+column)
		want, scale = want+term, scale+math.Abs(term)
	}
	return want, scale
}

func convShapes(s []int) ([][]int, []int) {
	n, c, h, w, o, k, stride := s[0], s[1], s[2], s[3], s[4], s[5], s[6]
	steps := func(size int) int { return (size+k/2*2-k)/stride + 1 }
	return [][]int{{n, c, h, w}, {o, c, k, k}}, []int{n, o, steps(h), steps(w)}
}

func convReference(s []int, in []operand, at int) (want, scale float64) {
	_, result := convShapes(s)
	out := layout.Dense(result...)
	index := func(axis int) int { return at / out.Strides[axis] % out.Dims[axis] }
	c, h, w, k, stride := s[1], s[2], s[3], s[5], s[6]
	for tap := range c * k * k {
		y, x := index(2)*stride+tap/k%k-k/2, index(3)*stride+tap%k-k/2
		if 0 <= y && y < h && 0 <= x && x < w {
			term := in[0](((index(0)*c+tap/(k*k))*h+y)*w+x) * in[1](index(1)*c*k*k+tap)
			want, scale = want+term, scale+math.Abs(term)
		}
	}
	return want, scale
}
