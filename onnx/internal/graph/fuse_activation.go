package graph

import (
	"math"

	"github.com/weftgpu/weft/onnx/internal/operator"
	"github.com/weftgpu/weft/ops"
)

// fuseGELU finds x·½·(1 + erf(x/√2)) and its approximation by tanh, with the factors in any order.
func fuseGELU(n *Node) []*Node {
	if n.Operator != "Mul" {
		return nil
	}
	inner, outer := either(n, func(v *Value) *Node { return only(v, "Mul") })
	if inner == nil {
		return nil
	}
	factors := []*Value{inner.In[0], inner.In[1], outer}
	for _, order := range [][3]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		x, half, curve := factors[order[0]], factors[order[1]], beside(factors[order[2]], "Add", 1)
		switch {
		case !equals(half, 0.5):
		case erfArgument(curve) == x:
			n.become("GELU", operator.Unary((*ops.Scope).GELU), x)
		case tanhArgument(curve) == x:
			n.become("GELU", operator.Unary((*ops.Scope).GELUTanh), x)
		}
	}
	return nil
}

// erfArgument returns x if v is erf(x/√2).
func erfArgument(v *Value) *Value {
	scaled := from(v, "Erf").input(0)
	if quotient := from(scaled, "Div"); equals(quotient.input(1), math.Sqrt2) {
		return quotient.In[0]
	}
	return beside(scaled, "Mul", 1/math.Sqrt2)
}

// tanhArgument returns x if v is tanh(√(2/π)·(x + 0.044715·x³)).
func tanhArgument(v *Value) *Value {
	sum := from(beside(from(v, "Tanh").input(0), "Mul", math.Sqrt(2/math.Pi)), "Add")
	if x, other := either(sum, func(v *Value) *Value { return powerOf(beside(v, "Mul", 0.044715), 3) }); x == other {
		return x
	}
	return nil
}

// fuseSiLU finds x·sigmoid(x).
func fuseSiLU(n *Node) []*Node {
	if x, other := either(n, func(v *Value) *Value { return only(v, "Sigmoid").input(0) }); n.Operator == "Mul" && x != nil && x == other {
		n.become("SiLU", operator.Unary((*ops.Scope).SiLU), x)
	}
	return nil
}
