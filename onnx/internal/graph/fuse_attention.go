package graph

import (
	"slices"

	"github.com/weftgpu/weft/onnx/internal/operator"
)

// An attention is a match in progress.
type attention struct {
	operator.AttentionPattern
	product *Node // of the queries and the keys
	mask    *Value
	factors []*Value
}

// fuseAttention finds softmax(q·k + mask)·v, where q, k and their product may each be scaled.
func fuseAttention(n *Node) []*Node {
	if n.Operator != "MatMul" {
		return nil
	}
	softmax, zeroNaN := softmaxOf(n.In[0])
	a := maskedScores(softmax.input(0))
	if a == nil {
		return nil
	}
	a.Axis, a.MergeAxes, a.ZeroNaN = -1, softmax.opset < 13, zeroNaN
	if axis, given := softmax.attribute("axis"); given {
		a.Axis = axis.Int
	} else if a.MergeAxes {
		a.Axis = 1
	}
	q, k := a.unscaled(a.product.In[0], 0), a.unscaled(a.product.In[1], 1)
	n.become("Attention", a.Kernel(), slices.Concat([]*Value{q, k, n.In[1], a.mask}, a.factors)...)
	return nil
}

// softmaxOf returns the softmax that gives some weights, perhaps with zeros for NaN, as PyTorch has for rows that see no key.
func softmaxOf(weights *Value) (softmax *Node, zeroNaN bool) {
	guard := only(weights, "Where")
	if raw := guard.input(2); raw != nil && raw.uses == 2 && only(guard.In[0], "IsNaN").input(0) == raw && isZero(guard.In[1]) {
		return from(raw, "Softmax"), true
	}
	return only(weights, "Softmax"), false
}

func isZero(v *Value) bool {
	if !v.IsConstant() || len(v.Constant.Shape()) > 1 {
		return false
	}
	number, ok := v.Constant.Number()
	return ok && number == 0
}

// maskedScores matches scores to which a mask may be added, or in which it may fill in a vast negative number.
func maskedScores(v *Value) *attention {
	if a, mask := either(only(v, "Add"), scaledScores); a != nil {
		a.mask = mask
		return a
	}
	where := only(v, "Where")
	for i := 1; i <= 2; i++ {
		const vast = -1e30
		if fill, ok := scalar(where.input(i)); ok && fill <= vast {
			if a := scaledScores(where.In[3-i]); a != nil {
				a.mask, a.Fill, a.FillWhere = where.In[0], fill, i == 1
				return a
			}
		}
	}
	return scaledScores(v)
}

func scaledScores(v *Value) *attention {
	a := &attention{}
	if a.product = only(a.unscaled(v, 2), "MatMul"); a.product == nil {
		return nil
	}
	return a
}

// unscaled returns what v is a multiple of, and notes the factor. It returns v if there is no factor that the host could know.
func (a *attention) unscaled(v *Value, of int) *Value {
	factor, x := either(only(v, "Mul"), asFactor)
	quotient := only(v, "Div")
	if quotient != nil {
		factor, x = asFactor(quotient.In[1]), quotient.In[0]
	}
	if factor == nil {
		return v
	}
	a.factors, a.Factors = append(a.factors, factor), append(a.Factors, operator.Factor{Of: of, Divides: quotient != nil})
	return x
}

// asFactor returns v if it is one constant number, or a root, as of a size.
func asFactor(v *Value) *Value {
	if v.IsConstant() && v.Constant.Len() == 1 || from(v, "Sqrt") != nil || from(from(v, "Cast").input(0), "Sqrt") != nil {
		return v
	}
	return nil
}
