package ops

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// Concat joins tensors along an axis. They must agree on the others.
func (s *Scope) Concat(axis int, xs ...*tensor.Tensor) *tensor.Tensor {
	return s.op("Concat", xs...).result(func() *tensor.Tensor {
		if len(xs) == 0 {
			return fail(argumentError("there is nothing to join"))
		}
		axis, err := layout.Axis(axis, xs[0].Rank())
		if err != nil {
			return fail(err)
		}
		total := 0
		for _, x := range xs {
			if !slices.Equal(shapeOf(x), shapeWith(xs[0], axis, x.Dim(axis))) {
				return fail(shapeError("shapes %v and %v do not join along axis %d", xs[0].Shape(), x.Shape(), axis))
			}
			total += x.Dim(axis)
		}
		out, start := s.empty(commonDType(xs...), shapeWith(xs[0], axis, total)...), 0
		for _, x := range xs {
			if err := s.Assign(out.Narrow(axis, start, x.Dim(axis)), x); err != nil {
				return fail(err)
			}
			start += x.Dim(axis)
		}
		return out
	})
}

// Stack joins tensors of one shape along a new axis.
func (s *Scope) Stack(axis int, xs ...*tensor.Tensor) *tensor.Tensor {
	return s.op("Stack", xs...).result(func() *tensor.Tensor {
		layers := make([]*tensor.Tensor, len(xs))
		for i, x := range xs {
			if !slices.Equal(shapeOf(x), shapeOf(xs[0])) {
				return fail(shapeError("shapes differ: %v and %v", xs[0].Shape(), x.Shape()))
			}
			layers[i] = x.Unsqueeze(axis)
		}
		return s.Concat(axis, layers...)
	})
}

// Split cuts x along an axis into copies of the given sizes, which must add up
// to the axis. [tensor.Tensor.Narrow] gives such a piece without a copy.
func (s *Scope) Split(x *tensor.Tensor, axis int, sizes ...int) []*tensor.Tensor {
	return s.op("Split", x).results(len(sizes), func() ([]*tensor.Tensor, error) {
		if _, err := layout.Axis(axis, x.Rank()); err != nil {
			return nil, err
		}
		pieces, start := make([]*tensor.Tensor, len(sizes)), 0
		for i, size := range sizes {
			pieces[i] = s.clone(x.Narrow(axis, start, size))
			start += size
		}
		if start != x.Dim(axis) {
			return nil, shapeError("sizes %v do not add up to axis %d of shape %v", sizes, axis, x.Shape())
		}
		return pieces, nil
	})
}

// Roll moves the entries of an axis forwards by shift, or backwards if that is negative.
// Those that leave at one end come in at the other.
func (s *Scope) Roll(x *tensor.Tensor, axis, shift int) *tensor.Tensor {
	return s.op("Roll", x).alongAxis(x, axis, func(axis int) *tensor.Tensor {
		n := x.Dim(axis)
		if n == 0 || shift%n == 0 {
			return s.clone(x)
		}
		shift := (shift%n + n) % n
		return s.Concat(axis, x.Narrow(axis, n-shift, shift), x.Narrow(axis, 0, n-shift))
	})
}
