package bench

// This file describes the work along rows: reductions, softmax and norms.

import (
	"math"

	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// rowSweep has many short rows, as in a layer, and few long ones, as in logits.
var rowSweep = []string{"512x512", "1024x1024", "4096x768", "8192x4096", "1x50257", "8x131072"}

// A row is n elements of an operand, stride apart.
type row struct {
	x                operand
	start, stride, n int
}

// rowAt returns the i'th row along the last axis of a shape.
func rowAt(x operand, shape []int, i int) row {
	n := shape[len(shape)-1]
	return row{x: x, start: i * n, stride: 1, n: n}
}

func (r row) at(i int) float64 { return r.x(r.start + i*r.stride) }

// sum returns the sum of f of each element.
func (r row) sum(f func(float64) float64) (total float64) {
	for i := range r.n {
		total += f(r.at(i))
	}
	return total
}

func identity(x float64) float64 { return x }

// total is the reference for a sum, whose random terms mostly cancel.
func (r row) total() (want, scale float64) { return r.sum(identity), 32 * math.Sqrt(float64(r.n)) }

func withoutLastAxis(s []int) ([][]int, []int) { return [][]int{s}, s[:len(s)-1] }

var fullSum = operation{
	form: anyShape, sweep: vectorSweep, kind: "reduce",
	shapes: func(s []int) ([][]int, []int) { return [][]int{s}, nil },
	reference: func(s []int, in []operand, _ int) (float64, float64) {
		return row{x: in[0], stride: 1, n: count(s)}.total()
	},
	weft: func(s *ops.Scope, in []*tensor.Tensor) *tensor.Tensor { return s.Sum(in[0]) },
}

var rowSum = operation{
	form: anyShape, sweep: rowSweep, kind: "reduce", shapes: withoutLastAxis,
	reference: func(s []int, in []operand, at int) (float64, float64) { return rowAt(in[0], s, at).total() },
	weft:      func(s *ops.Scope, in []*tensor.Tensor) *tensor.Tensor { return s.Sum(in[0], -1) },
}

var columnSum = operation{
	form: anyShape, sweep: []string{"1024x1024", "8192x4096", "131072x64", "64x131072"}, kind: "reduce",
	shapes: func(s []int) ([][]int, []int) { return [][]int{s}, s[1:] },
	reference: func(s []int, in []operand, at int) (float64, float64) {
		return row{x: in[0], start: at, stride: count(s[1:]), n: s[0]}.total()
	},
	weft: func(s *ops.Scope, in []*tensor.Tensor) *tensor.Tensor { return s.Sum(in[0], 0) },
}

var argMax = operation{
	form: anyShape, sweep: rowSweep, kind: "reduce", shapes: withoutLastAxis, indices: true,
	reference: func(s []int, in []operand, at int) (float64, float64) {
		r, first, peak := rowAt(in[0], s, at), 0, math.Inf(-1)
		for i := range r.n {
			if x := r.at(i); x > peak {
				first, peak = i, x
			}
		}
		return float64(first), 1
	},
	weft: func(s *ops.Scope, in []*tensor.Tensor) *tensor.Tensor { return s.ArgMax(in[0], -1) },
}

var softmax = rowwise("softmax", func(x float64, r row) (float64, float64) {
	p := math.Exp(x) / r.sum(math.Exp)
	return p, 2 * p
}, func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return s.Softmax(x, -1) })

var logSoftmax = rowwise("softmax", func(x float64, r row) (float64, float64) {
	return x - math.Log(r.sum(math.Exp)), 2
}, func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return s.LogSoftmax(x, -1) })

var layerNorm = rowwise("norm", func(x float64, r row) (float64, float64) {
	return r.normalize(x, r.sum(identity)/float64(r.n))
}, func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return s.LayerNorm(x, ops.NormOptions{}) })

var rmsNorm = rowwise("norm", func(x float64, r row) (float64, float64) {
	return r.normalize(x, 0)
}, func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return s.RMSNorm(x, ops.NormOptions{}) })

// normalize is the reference for a norm of the row's element x.
func (r row) normalize(x, mean float64) (want, scale float64) {
	spread := math.Sqrt(r.sum(func(v float64) float64 { return (v - mean) * (v - mean) })/float64(r.n) + 1e-5)
	return (x - mean) / spread, 1 / spread
}

// rowwise describes an op that maps each row along the last axis to another.
// Its reference gets an element, and the row that it is in.
func rowwise(kind string, reference func(x float64, r row) (want, scale float64), weft func(*ops.Scope, *tensor.Tensor) *tensor.Tensor) operation {
	return operation{
		form: anyShape, sweep: rowSweep, kind: kind, shapes: sameShapes(1),
		reference: func(s []int, in []operand, at int) (float64, float64) {
			return reference(in[0](at), rowAt(in[0], s, at/s[len(s)-1]))
		},
		weft: func(s *ops.Scope, in []*tensor.Tensor) *tensor.Tensor { return weft(s, in[0]) },
	}
}
