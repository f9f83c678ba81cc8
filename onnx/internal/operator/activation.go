package operator

import (
	"math"

	"github.com/weftgpu/weft/ops"
)

func activationRows() map[string]row {
	type scope = *ops.Scope
	rows := map[string]row{
		"HardSwish": unary(14, 0, scope.HardSwish),
		"Mish":      unary(18, 0, scope.Mish),
		"Relu":      unary(0, needsInt64, scope.ReLU),
		"Sigmoid":   unary(0, 0, scope.Sigmoid),
		"Softplus":  unary(0, 0, scope.Softplus),
		"Softsign":  unary(0, 0, scope.Softsign),

		"Clip":   {in: arity{1, 3}, traits: Cheap | needsInt64, build: clip},
		"PRelu":  {in: arity{2, 2}, traits: mayOverflow, build: plain(pRelu)},
		"GeGLU":  {since: 29, in: arity{2, 2}, traits: widens, build: gated(gelu)},
		"SwiGLU": {since: 28, in: arity{2, 2}, traits: widens, build: gated(swish)},
	}
	for name, a := range map[string]struct {
		since int
		build func(*node) activation
	}{
		"Celu":            {12, func(n *node) activation { return withParameter(scope.CELU, n.float("alpha", 1)) }},
		"Elu":             {0, func(n *node) activation { return withParameter(scope.ELU, n.float("alpha", 1)) }},
		"Gelu":            {20, gelu},
		"HardSigmoid":     {0, func(n *node) activation { return hardSigmoid(n.float("alpha", 0.2), n.float("beta", 0.5)) }},
		"LeakyRelu":       {0, func(n *node) activation { return withParameter(scope.LeakyReLU, n.float("alpha", 0.01)) }},
		"Selu":            {0, selu},
		"Shrink":          {9, shrink},
		"Swish":           {24, swish},
		"ThresholdedRelu": {10, func(n *node) activation { return thresholdedRelu(n.float("alpha", 1)) }},
	} {
		rows[name] = row{since: a.since, in: arity{1, 1}, traits: widens, build: func(n *node) function {
			f := a.build(n)
			return func(c *call) *Tensor { return f(c, c.in(0)) }
		}}
	}
	return rows
}

// An activation is a function of each element.
type activation func(c *call, x *Tensor) *Tensor

func withoutParameter(f func(*ops.Scope, *Tensor) *Tensor) activation {
	return func(c *call, x *Tensor) *Tensor { return f(c.Scope, x) }
}

func withParameter(f func(*ops.Scope, *Tensor, float64) *Tensor, parameter float64) activation {
	return func(c *call, x *Tensor) *Tensor { return f(c.Scope, x, parameter) }
}

func gelu(n *node) activation {
	if n.oneOf("approximate", "none", "tanh") == "tanh" {
		return withoutParameter((*ops.Scope).GELUTanh)
	}
	return withoutParameter((*ops.Scope).GELU)
}

func swish(n *node) activation {
	alpha := n.float("alpha", 1)
	if alpha == 1 {
		return withoutParameter((*ops.Scope).SiLU)
	}
	return func(c *call, x *Tensor) *Tensor { return c.Mul(x, c.Sigmoid(c.times(x, alpha))) }
}

func selu(n *node) activation {
	alpha, gamma := n.float("alpha", 1.6732632), n.float("gamma", 1.050701)
	return func(c *call, x *Tensor) *Tensor { return c.times(c.ELU(x, alpha), gamma) }
}

func hardSigmoid(alpha, beta float64) activation {
	return func(c *call, x *Tensor) *Tensor {
		return c.Clamp(c.plus(c.times(x, alpha), beta), c.Scalar(0), c.Scalar(1))
	}
}

func thresholdedRelu(alpha float64) activation {
	return func(c *call, x *Tensor) *Tensor { return c.Where(c.Greater(x, c.Scalar(alpha)), x, c.Scalar(0)) }
}

func shrink(n *node) activation {
	bias, threshold := n.float("bias", 0), n.float("lambd", 0.5)
	return func(c *call, x *Tensor) *Tensor {
		return c.throughFloats(x, func(x *Tensor) *Tensor {
			above := c.Where(c.Greater(x, c.Scalar(threshold)), c.plus(x, -bias), c.Scalar(0))
			return c.Where(c.Less(x, c.Scalar(-threshold)), c.plus(x, bias), above)
		})
	}
}

// gated builds an operator that multiplies its second input by an activation of its first.
func gated(build func(*node) activation) func(*node) function {
	return func(n *node) function {
		f := build(n)
		return func(c *call) *Tensor {
			gate, x := c.in(0), c.in(1)
			needSameShape(gate, x)
			return c.Mul(f(c, gate), x)
		}
	}
}

func pRelu(c *call) *Tensor {
	x, slope := c.in(0), c.in(1)
	need(broadcastsTo(slope, x.Shape()), "a slope of shape %v does not broadcast to %v", slope.Shape(), x.Shape())
	return c.Where(c.Less(x, c.Scalar(0)), c.Mul(x, slope), x)
}

func clip(n *node) function {
	if n.opset < 11 {
		n.in = arity{1, 1}
		least, most := n.float("min", -math.MaxFloat32), n.float("max", math.MaxFloat32)
		return func(c *call) *Tensor { return c.Clamp(c.in(0), c.Scalar(least), c.Scalar(most)) }
	}
	return func(c *call) *Tensor {
		x := c.in(0)
		bound := func(i int) *Tensor {
			need(c.value(i).Len() == 1, "a bound must have one element, not shape %v", c.value(i).Shape())
			if scalar := c.scalar(i, 0); scalar != nil {
				return scalar
			}
			return c.reshape(c.in(i))
		}
		if c.has(1) {
			x = c.Maximum(x, bound(1))
		}
		if c.has(2) {
			x = c.Minimum(x, bound(2))
		}
		return x
	}
}
