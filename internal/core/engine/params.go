package engine

// A backend never sees the value of a constant until it launches a kernel, so
// that one kernel serves every value.

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
)

func isConstantNode(n *ir.Node) bool { return n.Func == ir.Const || n.Func == ir.Param }

// parameterize returns a copy of e whose constants are launch parameters,
// numbered in order.
func parameterize(e ir.Expr) ir.Expr {
	e = slices.Clone(e)
	var next uint8
	for i := range e {
		if isConstantNode(&e[i]) {
			e[i] = ir.Node{Func: ir.Param, DType: e[i].DType, Args: [3]uint8{next}}
			next++
		}
	}
	return e
}

// appendParams appends the launch parameters of a step that has no variables.
func (s *step) appendParams(params []uint64) []uint64 {
	for i := range s.expr {
		if s.expr[i].Func == ir.Const {
			params = append(params, s.expr[i].Bits)
		}
	}
	return params
}

// setScalars replaces the Param nodes of a call's expression with its scalars, as
// literals or as variables of t, which is nil in eager code.
func (s *step) setScalars(t *trace, scalars []*Tensor) {
	s.replaceParams(func(n ir.Node) ir.Node {
		h := t.hostValue(scalars[n.Args[0]])
		if h.variable != nil {
			return ir.Node{Func: ir.Param, DType: n.DType, Bits: uint64(h.variable.index)}
		}
		return literalNode(n, h.literal)
	})
}

// setVariables replaces the variables of a recorded step with their values.
func (s *step) setVariables(values []float64) {
	if len(values) > 0 {
		s.replaceParams(func(n ir.Node) ir.Node { return literalNode(n, values[n.Bits]) })
	}
}

func literalNode(param ir.Node, v float64) ir.Node {
	return ir.Node{Func: ir.Const, DType: param.DType, Bits: ir.Encode(param.DType, v)}
}

// replaceParams gives s a copy of its expression, in memory that its next use
// overwrites, with each Param node replaced.
func (s *step) replaceParams(replacement func(ir.Node) ir.Node) {
	s.launch.expr = append(s.launch.expr[:0], s.expr...)
	s.expr = s.launch.expr
	for i, n := range s.expr {
		if n.Func == ir.Param {
			s.expr[i] = replacement(n)
		}
	}
}
