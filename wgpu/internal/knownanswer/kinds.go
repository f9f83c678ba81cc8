package knownanswer

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

// Types are the dtypes that decide the code of a kernel: those of a product's two
// factors, or of attention's queries and its keys and values. For the kinds that
// work on rows, both are the dtype that they compute in.
type Types [2]dtype.DType

// TypesOf returns the Types of an op whose kind has problems.
func TypesOf(op *ir.Op) Types {
	switch traits := op.Kind.Traits(); {
	case traits.MultiplyAdds != nil:
		return Types{op.In[0].DType, op.In[1].DType}
	case traits.Expr == ir.Prologue:
		return Types{op.Expr.DType(), op.Expr.DType()}
	default:
		return Types{op.In[0].DType, op.In[0].DType}
	}
}

func (t Types) String() string {
	if t[0] == t[1] {
		return t[0].String()
	}
	return t[0].String() + " with " + t[1].String()
}

// Problems returns new problems of a kind, in the shapes that its different
// kernels are made for. Sizes end part of the way through a tile, and are mostly
// multiples of four: then the shader is often the one that a program wants anyway.
func Problems(kind ir.Kind, t Types) []*Problem {
	p := problems{kind: kind, t: t}
	kind.Accept(&p)
	return p.all
}

// problems is the table of kinds.
type problems struct {
	kind ir.Kind
	t    Types
	all  []*Problem
}

func (p *problems) Gemm()      { p.set(p.t.gemm(132, 136, 72), p.t.gemm(1, 136, 1100)) }
func (p *problems) MatVecs()   { p.set(p.t.matVecs(1100, 36, 20)) }
func (p *problems) Conv()      { p.set(p.t.conv(1, 8, 36), p.t.conv(4, 1, 1)) }
func (p *problems) Attention() { p.set(p.t.attention(72, 100), p.t.attention(1, 600)) }
func (p *problems) Reduce()    { p.setRows(p.t.sum) }
func (p *problems) Softmax()   { p.setRows(p.t.softmax) }
func (p *problems) Norm()      { p.setRows(p.t.norm) }

// These kinds have one plain kernel. A test holds that each tuned kind has a problem.

func (*problems) Map()      {}
func (*problems) Scan()     {}
func (*problems) Sort()     {}
func (*problems) Pool()     {}
func (*problems) Gather()   {}
func (*problems) Scatter()  {}
func (*problems) Resample() {}
func (*problems) Fourier()  {}
func (*problems) Custom()   {}

func (*problems) Dequantize() {}

func (*problems) SoftmaxGradient()   {}
func (*problems) NormGradient()      {}
func (*problems) AttentionGradient() {}

func (p *problems) set(all ...*Problem) { p.all = all }

func (p *problems) setRows(problem func(rows, cols int) *Problem) {
	p.set(problem(9, 1000), problem(1, 20_000))
}

func dense(d dtype.DType, shape ...int) ir.Operand {
	return ir.Operand{Layout: layout.Dense(shape...), DType: d}
}

// inputs returns dense operands, of which all but the first have the second dtype.
func (t Types) inputs(shapes ...[]int) []ir.Operand {
	operands := make([]ir.Operand, len(shapes))
	for i, shape := range shapes {
		operands[i] = dense(t[min(i, 1)], shape...)
	}
	return operands
}

// output returns one operand, of the dtype that sums have.
func (t Types) output(shape ...int) []ir.Operand { return []ir.Operand{dense(ir.Wide(t[0]), shape...)} }

// leaf returns an expression of one node, of the dtype that sums have.
func (t Types) leaf(f ir.Func) ir.Expr { return ir.Expr{{Func: f, DType: ir.Wide(t[0])}} }

// dot sums the products of x and of every step'th element of y.
func dot(x, y []float64, step int) (sum float64) {
	for i, v := range x {
		sum += v * y[i*step]
	}
	return sum
}

func (t Types) gemm(m, n, k int) *Problem {
	op := ir.Op{Kind: ir.Gemm{}, In: t.inputs([]int{m, k}, []int{k, n}), Out: t.output(m, n), Expr: t.leaf(ir.Acc)}
	return &Problem{Op: op, solve: func(in [][]float64) [][]float64 {
		out := make([]float64, m*n)
		for i := range out {
			out[i] = dot(in[0][i/n*k:][:k], in[1][i%n:], n)
		}
		return [][]float64{out}
	}}
}

func (t Types) matVecs(k int, rows ...int) *Problem {
	op := ir.Op{Kind: ir.MatVecs{}, In: t.inputs([]int{k})}
	for _, n := range rows {
		op.In, op.Out = append(op.In, dense(t[1], n, k)), append(op.Out, t.output(n)...)
	}
	return &Problem{Op: op, solve: func(in [][]float64) [][]float64 {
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
func (t Types) conv(groups, channels, outputs int) *Problem {
	const side, taps = 12, 3
	ones := [2]int{1, 1}
	op := ir.Op{
		Kind: ir.Conv{Window: ir.Window{Stride: ones, Dilation: ones, Pad: ones}},
		In:   t.inputs([]int{1, groups, channels, side, side}, []int{groups, outputs, channels, taps, taps}),
		Out:  t.output(1, groups, outputs, side, side),
		Expr: t.leaf(ir.Acc),
	}
	return &Problem{Op: op, solve: func(in [][]float64) [][]float64 {
		const pixels, filter = side * side, taps * taps
		out := make([]float64, groups*outputs*pixels)
		for i := range out {
			plane := i / pixels
			image, weights := in[0][plane/outputs*channels*pixels:], in[1][plane*channels*filter:]
			for j, weight := range weights[:channels*filter] {
				y, x := i%pixels/side+j%filter/taps-1, i%side+j%taps-1
				if min(y, x) >= 0 && max(y, x) < side {
					out[i] += weight * image[j/filter*pixels+y*side+x]
				}
			}
		}
		return [][]float64{out}
	}}
}

func (t Types) attention(queries, keys int) *Problem {
	const heads, width, scale = 2, 64, 1.0 / 32
	q, kv := []int{heads, queries, width}, []int{heads, keys, width}
	op := ir.Op{Kind: ir.Attention{Scale: scale}, In: t.inputs(q, kv, kv), Out: t.output(q...)}
	return &Problem{Op: op, solve: func(in [][]float64) [][]float64 {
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
func (t Types) rowProblem(kind ir.Kind, rows, cols int, f func(row []float64) []float64) *Problem {
	op := ir.Op{Kind: kind, In: t.inputs([]int{rows, cols}), Out: t.output(rows, cols)}
	return &Problem{Op: op, solve: func(in [][]float64) [][]float64 {
		var out []float64
		for row := range slices.Chunk(in[0], cols) {
			out = append(out, f(row)...)
		}
		return [][]float64{out}
	}}
}

func (t Types) sum(rows, cols int) *Problem {
	p := t.rowProblem(ir.Reduce{Fold: ir.FoldSum, Axes: 1}, rows, cols, func(row []float64) []float64 {
		return []float64{total(row)}
	})
	p.Op.Out, p.Op.Expr = t.output(rows), t.leaf(ir.Input)
	return p
}

func (t Types) softmax(rows, cols int) *Problem {
	return t.rowProblem(ir.Softmax{}, rows, cols, toProbabilities)
}

func (t Types) norm(rows, cols int) *Problem {
	const epsilon = 1e-5
	return t.rowProblem(ir.Norm{Center: true, Eps: epsilon}, rows, cols, func(row []float64) []float64 {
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
