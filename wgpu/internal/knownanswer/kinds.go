package knownanswer

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

// Problems returns new problems of a kind, in the shapes that its different
// kernels are made for. Sizes end part of the way through a tile, and are mostly
// multiples of four: then the shader is often the one that a program wants anyway.
func Problems(kind ir.Kind) []*Problem {
	var p problems
	kind.Accept(&p)
	return p
}

// problems is the table of kinds.
type problems []*Problem

func (p *problems) Gemm()      { *p = problems{gemm(132, 136, 72), gemm(1, 136, 1100)} }
func (p *problems) MatVecs()   { *p = problems{matVecs(1100, 36, 20)} }
func (p *problems) Conv()      { *p = problems{conv(1, 8, 36), conv(4, 1, 1)} }
func (p *problems) Attention() { *p = problems{attention(72, 100), attention(1, 600)} }
func (p *problems) Reduce()    { *p = ofRows(sum) }
func (p *problems) Softmax()   { *p = ofRows(softmax) }
func (p *problems) Norm()      { *p = ofRows(norm) }

// These kinds have one plain kernel. A test holds that each tuned kind has a problem.

func (*problems) Map()     {}
func (*problems) Scan()    {}
func (*problems) Sort()    {}
func (*problems) Pool()    {}
func (*problems) Gather()  {}
func (*problems) Scatter() {}
func (*problems) Custom()  {}

func ofRows(problem func(rows, cols int) *Problem) problems {
	return problems{problem(9, 1000), problem(1, 20_000)}
}

func dense(shapes ...[]int) []ir.Operand {
	operands := make([]ir.Operand, len(shapes))
	for i, shape := range shapes {
		operands[i] = ir.Operand{Layout: layout.Dense(shape...), DType: dtype.F32}
	}
	return operands
}

// dot sums the products of x and of every step'th element of y.
func dot[T float32 | float64](x []T, y []float32, step int) (sum float64) {
	for i, v := range x {
		sum += float64(v) * float64(y[i*step])
	}
	return sum
}

func gemm(m, n, k int) *Problem {
	op := ir.Op{
		Kind: ir.Gemm{}, In: dense([]int{m, k}, []int{k, n}), Out: dense([]int{m, n}),
		Expr: ir.Expr{{Func: ir.Acc, DType: dtype.F32}},
	}
	return &Problem{op, func(in [][]float32) [][]float64 {
		out := make([]float64, m*n)
		for i := range out {
			out[i] = dot(in[0][i/n*k:][:k], in[1][i%n:], n)
		}
		return [][]float64{out}
	}}
}

func matVecs(k int, rows ...int) *Problem {
	op := ir.Op{Kind: ir.MatVecs{}, In: dense([]int{k})}
	for _, n := range rows {
		op.In, op.Out = append(op.In, dense([]int{n, k})...), append(op.Out, dense([]int{n})...)
	}
	return &Problem{op, func(in [][]float32) [][]float64 {
		outs := make([][]float64, len(rows))
		for i, n := range rows {
			for row := range n {
				outs[i] = append(outs[i], dot(in[0], in[1+i][row*k:], 1))
			}
		}
		return outs
	}}
}

// conv is a padded 3×3 convolution. Its channels and outputs are those of a group.
func conv(groups, channels, outputs int) *Problem {
	const side, taps = 12, 3
	ones := [2]int{1, 1}
	op := ir.Op{
		Kind: ir.Conv{Window: ir.Window{Stride: ones, Dilation: ones, Pad: ones}},
		In:   dense([]int{1, groups, channels, side, side}, []int{groups, outputs, channels, taps, taps}),
		Out:  dense([]int{1, groups, outputs, side, side}),
		Expr: ir.Expr{{Func: ir.Acc, DType: dtype.F32}},
	}
	return &Problem{op, func(in [][]float32) [][]float64 {
		const pixels, filter = side * side, taps * taps
		out := make([]float64, groups*outputs*pixels)
		for i := range out {
			plane := i / pixels
			image, weights := in[0][plane/outputs*channels*pixels:], in[1][plane*channels*filter:]
			for j, weight := range weights[:channels*filter] {
				y, x := i%pixels/side+j%filter/taps-1, i%side+j%taps-1
				if min(y, x) >= 0 && max(y, x) < side {
					out[i] += float64(weight * image[j/filter*pixels+y*side+x])
				}
			}
		}
		return [][]float64{out}
	}}
}

func attention(queries, keys int) *Problem {
	const heads, width, scale = 2, 64, 1.0 / 32
	q, kv := []int{heads, queries, width}, []int{heads, keys, width}
	op := ir.Op{Kind: ir.Attention{Scale: scale}, In: dense(q, kv, kv), Out: dense(q)}
	return &Problem{op, func(in [][]float32) [][]float64 {
		var out []float64
		weights := make([]float64, keys)
		for row := range heads * queries {
			head := row / queries * keys * width
			for key := range weights {
				weights[key] = scale * dot(in[0][row*width:][:width], in[1][head+key*width:], 1)
			}
			toProbabilities(weights)
			for col := range width {
				out = append(out, dot(weights, in[2][head+col:], width))
			}
		}
		return [][]float64{out}
	}}
}

// rowProblem returns an op that applies f to each row of one input, which f may
// overwrite.
func rowProblem(kind ir.Kind, rows, cols int, f func(row []float64) []float64) *Problem {
	op := ir.Op{Kind: kind, In: dense([]int{rows, cols}), Out: dense([]int{rows, cols})}
	return &Problem{op, func(in [][]float32) [][]float64 {
		var out []float64
		row := make([]float64, cols)
		for i := range rows {
			for j := range row {
				row[j] = float64(in[0][i*cols+j])
			}
			out = append(out, f(row)...)
		}
		return [][]float64{out}
	}}
}

func sum(rows, cols int) *Problem {
	p := rowProblem(ir.Reduce{Fold: ir.FoldSum, Axes: 1}, rows, cols, func(row []float64) []float64 {
		return []float64{total(row)}
	})
	p.Op.Out, p.Op.Expr = dense([]int{rows}), ir.Expr{{Func: ir.Input, DType: dtype.F32}}
	return p
}

func softmax(rows, cols int) *Problem { return rowProblem(ir.Softmax{}, rows, cols, toProbabilities) }

func norm(rows, cols int) *Problem {
	const epsilon = 1e-5
	return rowProblem(ir.Norm{Center: true, Eps: epsilon}, rows, cols, func(row []float64) []float64 {
		mean, variance := total(row)/float64(cols), 0.0
		for _, v := range row {
			variance += (v - mean) * (v - mean) / float64(cols)
		}
		for i, v := range row {
			row[i] = (v - mean) / math.Sqrt(variance+epsilon)
		}
		return row
	})
}

func total(row []float64) (sum float64) {
	for _, v := range row {
		sum += v
	}
	return sum
}

// toProbabilities turns small scores into their softmax.
func toProbabilities(row []float64) []float64 {
	for i, v := range row {
		row[i] = math.Exp(v)
	}
	sum := total(row)
	for i := range row {
		row[i] /= sum
	}
	return row
}
