package linalg

import (
	"github.com/weftgpu/weft/internal/kernels/lapack"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Solve returns the x of a·x = b for a square a [..., n, n], by LU with partial pivoting.
//
// As in NumPy 2, b is one vector [n] if it has one axis, and otherwise matrices [..., n, k].
// The batches broadcast, and each matrix of a is factored once. A singular one is a late
// [ErrSingular].
func Solve(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
	return solveSquare(s, "linalg.Solve", a, b, solveGradient, (*call).solve)
}

// TriangularOptions say which elements of a matrix [SolveTriangular] reads. The zero value
// is the upper triangle with its diagonal.
type TriangularOptions struct {
	// Lower chooses the lower triangle.
	Lower bool

	// UnitDiagonal takes the diagonal to be ones, whatever it holds.
	UnitDiagonal bool
}

// SolveTriangular is [Solve] for one triangle of a, in n² steps for each right-hand side.
// A zero on the diagonal is a late [ErrSingular].
func SolveTriangular(s *ops.Scope, a, b *tensor.Tensor, opts TriangularOptions) *tensor.Tensor {
	return opts.solve(s, "linalg.SolveTriangular", a, b)
}

// solve is SolveTriangular, with a name for its errors.
func (o TriangularOptions) solve(s *ops.Scope, name string, a, b *tensor.Tensor) *tensor.Tensor {
	return solveSquare(s, name, a, b, o.gradient, func(c *call, a, b *tensor.Tensor, batch []int) *tensor.Tensor {
		x := c.kernels().solveTriangular(a, lapack.Triangle{Lower: o.Lower, Unit: o.UnitDiagonal}, b)
		if !o.UnitDiagonal {
			c.failIfSingular(a, batch, x)
		}
		return x
	})
}

// Inv returns the inverse of each square matrix. A singular one is a late [ErrSingular].
// To multiply by an inverse, [Solve] is quicker and more accurate.
func Inv(s *ops.Scope, a *tensor.Tensor) *tensor.Tensor { return invert(s, "linalg.Inv", a) }

// invert is Inv, with a name for its errors.
func invert(s *ops.Scope, name string, a *tensor.Tensor) *tensor.Tensor {
	return unary(s, name, a, checkSquare, 1, inverseGradient, func(c *call, a *tensor.Tensor, batch []int) tensors {
		b := c.identity(a, a.Dim(1), a.Dim(1))
		if !c.made(b) || b.Len() == 0 {
			return tensors{b}
		}
		return tensors{c.solve(a, b, batch)}
	})[0]
}

// solveSquare runs a function that solves square systems. Solve gets stacks that are not empty.
func solveSquare(s *ops.Scope, name string, a, b *tensor.Tensor, backward rule,
	solve func(c *call, a, b *tensor.Tensor, batch []int) *tensor.Tensor,
) *tensor.Tensor {
	return run(s, name, 1, tensors{a, b}, func(c *call) tensors {
		if !c.ok(checkSquare(a)) {
			return nil
		}
		sys, ok := c.systems(a, b)
		if !ok {
			return nil
		}
		x := sys.b
		if x.Len() > 0 {
			x = c.withGradient(backward, 1, tensors{sys.a, sys.b}, func(c *call, in tensors) tensors {
				return tensors{solve(c, in[0], in[1], batchOf(a))}
			})[0]
		}
		return tensors{sys.solution(c, x)}
	})[0]
}

func (c *call) solve(a, b *tensor.Tensor, batch []int) *tensor.Tensor {
	factors, order, _ := c.kernels().lu(a)
	if !c.made(factors, order) {
		return nil
	}
	x := c.kernels().solveLU(factors, order, b)
	c.failIfSingular(factors, batch, x)
	return x
}

// failIfSingular gives x a late error if a triangle has a zero on its diagonal.
func (c *call) failIfSingular(triangle *tensor.Tensor, batch []int, x *tensor.Tensor) {
	c.failWhere(c.Equal(diagonal(c.Scope, triangle), c.Scalar(0)), singular(batch), x)
}
