package linalg

import (
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Det returns the determinant of each square matrix. That of a large one easily overflows
// or vanishes, which [SlogDet] does not.
//
// Its gradient takes the inverse, and so fails at a singular matrix.
func Det(s *ops.Scope, a *tensor.Tensor) *tensor.Tensor {
	return unary(s, "linalg.Det", a, checkSquare, 1, determinantGradient, func(c *call, a *tensor.Tensor, _ []int) tensors {
		factors, _, sign := c.lu(a)
		pivots := diagonal(c.Scope, factors)

		// The plain product is the more accurate, unless it left the range of floats on its way.
		signs, logs := c.signedLog(pivots)
		product, robust := c.Prod(pivots, 1), c.Mul(signs, c.Exp(logs))
		const slack = 1024 // ε, by which Exp may miss
		agrees := c.Less(c.Abs(c.Sub(product, robust)), c.Mul(c.Abs(robust), c.Scalar(slack*epsilon(a.DType()))))
		return tensors{c.withoutMinusZero(c.Mul(sign, c.Where(agrees, product, robust)))}
	})[0]
}

// SlogDet returns the sign of each square matrix's determinant, and the logarithm of its
// magnitude. For a singular matrix those are 0 and −Inf, and the gradient fails.
func SlogDet(s *ops.Scope, a *tensor.Tensor) (sign, logAbs *tensor.Tensor) {
	r := unary(s, "linalg.SlogDet", a, checkSquare, 2, logDeterminantGradient, func(c *call, a *tensor.Tensor, _ []int) tensors {
		factors, _, sign := c.lu(a)
		signs, logs := c.signedLog(diagonal(c.Scope, factors))
		return tensors{c.withoutMinusZero(c.Mul(sign, signs)), logs}
	})
	return r[0], r[1]
}

// signedLog returns the sign of each row's product, and the logarithm of its magnitude.
func (c *call) signedLog(rows *tensor.Tensor) (sign, logAbs *tensor.Tensor) {
	return c.Prod(c.Sign(rows), 1), c.Sum(c.Log(c.Abs(rows)), 1)
}

func (c *call) withoutMinusZero(x *tensor.Tensor) *tensor.Tensor {
	return c.Where(c.Equal(x, c.Scalar(0)), c.Abs(x), x)
}
