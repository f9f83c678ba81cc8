package linalg

// The rules are made of ops that have gradients, so they can be differentiated in turn.

import (
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// noGradient returns the rule of a function that has none.
func noGradient(name string) rule {
	blame := engine.BlameLater(name)
	return func(*ops.Scope, tensors, tensors, tensors) tensors {
		return tensors{public(engine.Failed(blame(engine.Errorf(tensor.ErrNoGradient, "a gradient has to pass through it, and it has none"))))}
	}
}

func solveGradient(s *ops.Scope, inputs, results, grads tensors) tensors {
	db := Solve(s, transposed(inputs[0]), grads[0])
	return tensors{s.Neg(s.MatMul(db, transposed(results[0]))), db}
}

func (o TriangularOptions) gradient(s *ops.Scope, inputs, results, grads tensors) tensors {
	db := SolveTriangular(s, transposed(inputs[0]), grads[0], TriangularOptions{Lower: !o.Lower, UnitDiagonal: o.UnitDiagonal})
	da, skipped := s.Neg(s.MatMul(db, transposed(results[0]))), 0
	if o.UnitDiagonal {
		skipped = 1
	}
	if o.Lower {
		return tensors{s.Tril(da, -skipped), db}
	}
	return tensors{s.Triu(da, skipped), db}
}

func inverseGradient(s *ops.Scope, _, results, grads tensors) tensors {
	inverse := transposed(results[0])
	return tensors{s.Neg(chain(s, inverse, grads[0], inverse))}
}

func determinantGradient(s *ops.Scope, inputs, results, grads tensors) tensors {
	inverse := invert(s, "the gradient of linalg.Det", inputs[0])
	return tensors{s.Mul(s.Mul(grads[0], results[0]).Unsqueeze(-1, -2), transposed(inverse))}
}

func logDeterminantGradient(s *ops.Scope, inputs, _, grads tensors) tensors {
	inverse := invert(s, "the gradient of linalg.SlogDet", inputs[0])
	return tensors{s.Mul(grads[1].Unsqueeze(-1, -2), transposed(inverse))}
}

func choleskyGradient(s *ops.Scope, _, results, grads tensors) tensors {
	upper := transposed(results[0])
	inner := s.Mul(mirrorLower(s, s.MatMul(upper, grads[0])), s.Scalar(0.5))
	return tensors{SolveTriangular(s, upper, transposed(SolveTriangular(s, upper, inner, TriangularOptions{})), TriangularOptions{})}
}

// qrGradient treats a wide matrix as a square one, and further columns y whose part of r is qᵀ·y.
func qrGradient(s *ops.Scope, inputs, results, grads tensors) tensors {
	a, q, dq := inputs[0], results[0], grads[0]
	k, extra := q.Dim(-1), a.Dim(-1)-q.Dim(-1)
	r, dr, drExtra := results[1].Narrow(-1, 0, k), grads[1].Narrow(-1, 0, k), grads[1].Narrow(-1, k, extra)
	if extra > 0 {
		dq = s.Add(dq, s.MatMul(a.Narrow(-1, k, extra), transposed(drExtra)))
	}
	inner := mirrorLower(s, s.Sub(s.MatMul(r, transposed(dr)), s.MatMul(transposed(dq), q)))
	da := transposed(TriangularOptions{}.solve(s, "the gradient of linalg.QR", r, transposed(s.Add(dq, s.MatMul(q, inner)))))
	if extra > 0 {
		da = s.Concat(-1, da, s.MatMul(q, drExtra))
	}
	return tensors{da}
}

func eigenGradient(s *ops.Scope, _, results, grads tensors) tensors {
	values, v := results[0], results[1]
	turns := s.Mul(skew(s, s.MatMul(transposed(v), grads[1])), s.Scalar(0.5))
	inner := s.Add(quotient(s, turns, s.Sub(values.Unsqueeze(-2), values.Unsqueeze(-1))), diagonalMatrix(s, grads[0]))
	return tensors{chain(s, v, inner, transposed(v))}
}

func eigenvalueGradient(s *ops.Scope, inputs, _, grads tensors) tensors {
	_, v := Eigh(s, inputs[0])
	return tensors{s.MatMul(s.Mul(v, grads[0].Unsqueeze(-2)), transposed(v))}
}

func svdGradient(s *ops.Scope, _, results, grads tensors) tensors {
	u, vt, du, dvt := results[0], results[2], grads[0], grads[2]
	across, down := results[1].Unsqueeze(-2), results[1].Unsqueeze(-1)
	left, right := s.MatMul(transposed(u), du), s.MatMul(vt, transposed(dvt))
	turns := quotient(s, s.Add(s.Mul(skew(s, left), across), s.Mul(down, skew(s, right))), s.Add(across, down))
	da := chain(s, u, s.Add(quotient(s, turns, s.Sub(across, down)), diagonalMatrix(s, grads[1])), vt)

	// The longer vectors can also turn out of the space that they span.
	switch m, n := u.Dim(-2), vt.Dim(-1); {
	case m > n:
		da = s.Add(da, s.MatMul(quotient(s, s.Sub(du, s.MatMul(u, left)), across), vt))
	case m < n:
		da = s.Add(da, s.MatMul(u, quotient(s, s.Sub(dvt, s.MatMul(transposed(right), vt)), down)))
	}
	return tensors{da}
}

func singularValueGradient(s *ops.Scope, inputs, _, grads tensors) tensors {
	u, _, vt := SVD(s, inputs[0])
	return tensors{s.MatMul(s.Mul(u, grads[0].Unsqueeze(-2)), vt)}
}

// pseudoInverseGradient is Golub and Pereyra's, for a rank that stays as it is. Unlike one
// through the SVD, it holds where singular values are equal. Its products are ordered for a
// tall matrix, so that none has as many columns as that has rows.
func pseudoInverseGradient(s *ops.Scope, inputs, results, grads tensors) tensors {
	a, p, g := inputs[0], results[0], grads[0]
	if a.Dim(-2) < a.Dim(-1) {
		return tensors{transposed(pseudoInverseGradient(s, tensors{transposed(a)}, tensors{transposed(p)}, tensors{transposed(g)})[0])}
	}
	pt, gt := transposed(p), transposed(g)
	pg := s.MatMul(p, gt)
	within := s.MatMul(pt, transposed(pg))
	outsideColumns := s.MatMul(s.Sub(gt, s.MatMul(a, pg)), s.MatMul(p, pt))
	outsideRows := s.MatMul(pt, s.Sub(pg, s.MatMul(pg, s.MatMul(p, a))))
	return tensors{s.Sub(s.Add(outsideColumns, outsideRows), within)}
}

// leastSquaresGradient is pseudoInverseGradient for x = pinv(a)·b.
func (o RankOptions) leastSquaresGradient(s *ops.Scope, inputs, results, grads tensors) tensors {
	a, b, x, dx := inputs[0], inputs[1], results[0], grads[0]
	p := Pinv(s, a, o)
	db := s.MatMul(transposed(p), dx)
	outsideColumns := s.MatMul(s.Sub(b, s.MatMul(a, x)), transposed(s.MatMul(p, db)))
	outsideRows := s.MatMul(s.MatMul(transposed(p), x), transposed(s.Sub(dx, s.MatMul(transposed(a), db))))
	return tensors{s.Sub(s.Add(outsideColumns, outsideRows), s.MatMul(db, transposed(x))), db}
}

func chain(s *ops.Scope, a, b, c *tensor.Tensor) *tensor.Tensor { return s.MatMul(s.MatMul(a, b), c) }

func skew(s *ops.Scope, a *tensor.Tensor) *tensor.Tensor { return s.Sub(a, transposed(a)) }

// mirrorLower returns the symmetric matrices that have a's lower triangles.
func mirrorLower(s *ops.Scope, a *tensor.Tensor) *tensor.Tensor {
	return s.Add(s.Tril(a, 0), transposed(s.Tril(a, -1)))
}

func diagonalMatrix(s *ops.Scope, values *tensor.Tensor) *tensor.Tensor {
	return s.Mul(values.Unsqueeze(-1), s.Eye(values.DType(), values.Dim(-1), values.Dim(-1)))
}

// quotient is a/b, but 0 for 0/0. So equal values do no harm if their vectors are not used.
func quotient(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
	zero := s.Scalar(0)
	return s.Div(a, s.Where(s.And(s.Equal(a, zero), s.Equal(b, zero)), s.Scalar(1), b))
}
