package ops

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/tensor"
)

// Pad surrounds x with a value. Each width gives the entries to add before and
// after one of x's last axes, in order; the last width is for the last axis.
func (s *Scope) Pad(x *tensor.Tensor, value float64, widths ...[2]int) *tensor.Tensor {
	return s.op("Pad", x).result(func() *tensor.Tensor {
		shape, err := paddedShape(x, widths)
		if err != nil {
			return fail(err)
		}
		out := s.Full(x.DType(), value, shape...)
		return resultOrError(out, s.Assign(withoutBorders(out, widths), x))
	})
}

// A PadMode says how [Scope.PadWith] continues an axis. Each is NumPy's mode of that name.
type PadMode int

// The modes, and what they make of a b c.
const (
	PadEdge    PadMode = iota // a a | a b c | c c, which is PyTorch's replicate
	PadReflect                // c b | a b c | b a
	PadWrap                   // b c | a b c | a b, which is PyTorch's circular
)

// PadWith is [Scope.Pad] that fills the borders with x's own elements. A border may be
// wider than its axis, unless that is empty.
func (s *Scope) PadWith(x *tensor.Tensor, mode PadMode, widths ...[2]int) *tensor.Tensor {
	return s.op("PadWith", x).result(func() *tensor.Tensor {
		shape, err := paddedShape(x, widths)
		if err != nil {
			return fail(err)
		}
		if mode < PadEdge || mode > PadWrap {
			return fail(argumentError("there is no pad mode %d", mode))
		}
		for axis, size := range shapeOf(x) {
			if size == 0 && shape[axis] > 0 {
				return fail(shapeError("axis %d of shape %v has nothing to pad with", axis, x.Shape()))
			}
		}
		out := s.empty(x.DType(), shape...)
		if out.Len() == 0 {
			return out
		}
		if err := s.Assign(withoutBorders(out, widths), x); err != nil {
			return fail(err)
		}
		for i := len(widths) - 1; i >= 0; i-- {
			// The later axes are whole by now, and the earlier ones still lack their borders.
			band := withoutBorders(out, slices.Concat(widths[:i], make([][2]int, len(widths)-i)))
			axis, before, after := i-len(widths), widths[i][0], widths[i][1]
			n := x.Dim(axis)
			err := cmp.Or(
				s.extend(band.Narrow(axis, before, n+after), axis, n, mode),
				s.extend(reversed(band.Narrow(axis, 0, before+n), axis), axis, n, mode))
			if err != nil {
				return fail(err)
			}
		}
		return out
	})
}

// extend fills the rest of an axis of t, given its first entries. Each copy ends where the
// pattern starts anew, so the next can take all that is filled, and the length doubles.
func (s *Scope) extend(t *tensor.Tensor, axis, filled int, mode PadMode) error {
	for filled < t.Dim(axis) {
		n := t.Dim(axis) - filled
		var src *tensor.Tensor
		switch {
		case mode == PadEdge || filled == 1:
			src = t.Narrow(axis, filled-1, 1)
		case mode == PadReflect:
			n = min(n, filled-1)
			src = reversed(t.Narrow(axis, filled-1-n, n), axis)
		default:
			n = min(n, filled)
			src = t.Narrow(axis, 0, n)
		}
		if err := s.Assign(t.Narrow(axis, filled, n), src); err != nil {
			return err
		}
		filled += n
	}
	return nil
}

func paddedShape(x *tensor.Tensor, widths [][2]int) ([]int, error) {
	first := x.Rank() - len(widths)
	if first < 0 {
		return nil, shapeError("%d widths are too many for shape %v", len(widths), x.Shape())
	}
	shape := x.Shape()
	for i, width := range widths {
		if !inRange(0, width[0], width[1]) {
			return nil, argumentError("the widths %v are negative or too large", width)
		}
		shape[first+i] += width[0] + width[1]
	}
	return shape, nil
}

// withoutBorders returns the view of t that leaves out some entries at the ends of its last axes.
func withoutBorders(t *tensor.Tensor, widths [][2]int) *tensor.Tensor {
	for i, width := range widths {
		axis := i - len(widths)
		t = t.Narrow(axis, width[0], t.Dim(axis)-width[0]-width[1])
	}
	return t
}
