package operator

import (
	"strings"

	"github.com/weftgpu/weft/linalg"
	"github.com/weftgpu/weft/ops"
)

func productRows() map[string]row {
	return map[string]row{
		"Det":           {since: 11, in: arity{1, 1}, traits: widens, build: plain(func(c *call) *Tensor { return linalg.Det(c.Scope, c.in(0)) })},
		"Einsum":        {since: 12, in: arity{1, many}, traits: mayOverflow, build: einsum},
		"Gemm":          {in: arity{2, 3}, traits: mayOverflow, build: gemm},
		"GroupedMatMul": {since: 29, in: arity{3, 4}, traits: Eager, build: groupedMatMul},
		"MatMul":        {in: arity{2, 2}, traits: mayOverflow, build: plain(func(c *call) *Tensor { return c.MatMul(c.in(0), c.in(1)) })},
	}
}

func einsum(n *node) function {
	n.require("equation")
	equation := strings.ReplaceAll(n.string("equation", ""), " ", "")
	return func(c *call) *Tensor {
		operands := c.all()
		return c.narrowed(c.Einsum(equation, operands...), operands[0])
	}
}

func gemm(n *node) function {
	alpha, beta, transposeA, transposeB := n.float("alpha", 1), n.float("beta", 1), n.flag("transA"), n.flag("transB")
	least, most := 2, 2
	if n.opset >= 29 {
		least, most = 1, anyRank
	}
	return func(c *call) *Tensor {
		a, b := c.ranked(0, least, most), c.ranked(1, 2, 2)
		if transposeA {
			a = a.T()
		}
		if transposeB {
			b = b.T()
		}
		var opts ops.GemmOptions
		if alpha != 1 {
			opts.Alpha = &alpha
		}
		if c.has(2) {
			opts.Beta, opts.C = beta, c.in(2)
		}
		return c.Gemm(a, b, opts)
	}
}

// groupedMatMul reads which rows chose each group, and makes one product for each.
func groupedMatMul(n *node) function {
	transposed := n.flag("transB")
	return func(c *call) *Tensor {
		x, weights, choices := c.ranked(0, 2, 2), c.ranked(1, 3, 3), c.ranked(2, 2, 2)
		if transposed {
			weights = weights.T()
		}
		need(choices.Dim(0) == x.Dim(0), "indices of shape %v do not fit an input of shape %v", choices.Shape(), x.Shape())
		perRow, members := choices.Dim(1), map[int][]int{}
		for i, group := range c.ints(2) {
			need(0 <= group && group < weights.Dim(0), "group %d is not one of %d", group, weights.Dim(0))
			members[group] = append(members[group], i)
		}
		y := c.Zeros(x.DType(), choices.Len(), weights.Dim(2))
		for group, entries := range members {
			var opts ops.GemmOptions
			if c.has(3) {
				opts.Bias = c.in(3).Select(0, group)
			}
			rows := c.upload(int64s(mapped(entries, func(i int) int { return i / perRow }), len(entries)))
			products := c.Gemm(c.IndexSelect(x, 0, rows), weights.Select(0, group), opts)
			check(c.IndexAssign(y, 0, c.upload(int64s(entries, len(entries))), products))
		}
		return c.reshape(y, x.Dim(0), perRow, weights.Dim(2))
	}
}
