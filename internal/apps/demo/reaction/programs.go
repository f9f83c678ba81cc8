package reaction

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

const (
	painted = 0.5 // what a stroke sets both chemicals to
	richest = 0.5 // the catalyst that gets the top level; patterns stay below it
)

func convolve(s *ops.Scope, state, weights *tensor.Tensor) *tensor.Tensor {
	return s.Conv2D(state, weights, ops.ConvOptions{Groups: 2, Padding: [2][2]int{{1, 1}, {1, 1}}})
}

// step maps a state, a pattern's weights and the field's leak to the next state.
func step(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
	state, weights, leak := in[0], in[1], in[2]
	linear := s.Add(convolve(s, state, weights), s.Mul(leak, state))
	u, v := s.Sub(s.Scalar(1), state.Narrow(1, 0, 1)), state.Narrow(1, 1, 1)
	return []*tensor.Tensor{s.Add(linear, s.Mul(u, s.Mul(v, v)))}
}

// paint maps a state and a stroke, as start, direction and radius, to a state.
func paint(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
	state, stroke := in[0], in[1]
	dot := func(ax, ay, bx, by *tensor.Tensor) *tensor.Tensor { return s.Add(s.Mul(ax, bx), s.Mul(ay, by)) }
	dx, dy, radius := stroke.Select(0, 2), stroke.Select(0, 3), stroke.Select(0, 4)
	x := s.Sub(s.Arange(dtype.F32, 0, float64(state.Dim(3)), 1), stroke.Select(0, 0))
	y := s.Sub(s.Arange(dtype.F32, 0, float64(state.Dim(2)), 1).Unsqueeze(1), stroke.Select(0, 1))

	// How far along the stroke its nearest point is. A dab has no length to divide by.
	along := s.Div(dot(x, y, dx, dy), s.Maximum(dot(dx, dy, dx, dy), s.Scalar(1e-6)))
	along = s.Clamp(along, s.Scalar(0), s.Scalar(1))
	x, y = s.Sub(x, s.Mul(along, dx)), s.Sub(y, s.Mul(along, dy))
	inside := s.LessEqual(dot(x, y, x, y), s.Mul(radius, radius))
	return []*tensor.Tensor{s.Where(inside, s.Scalar(painted), state)}
}

// shade maps a state to a byte a cell.
func shade(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
	level := s.Mul(in[0].Select(1, 1), s.Scalar(255/richest))
	return []*tensor.Tensor{s.Cast(s.Clamp(level, s.Scalar(0), s.Scalar(255)), dtype.U8)}
}
