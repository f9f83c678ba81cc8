// Package reaction simulates the Gray-Scott reaction on a device.
//
// A substrate u and a catalyst v spread over a grid. The reaction u + 2v → 3v
// turns one into the other, while u is fed in and v is drained:
//
//	u' = u + Du∇²u − uv² + feed·(1 − u)
//	v' = v + Dv∇²v + uv² − (feed + kill)·v
//
// A field stores 1−u in place of u. Zero is then the state of rest, and all but
// the term uv² is linear: one step is a depthwise convolution, plus that term in
// both channels. Nothing flows across the grid's edge.
package reaction

import (
	"context"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A Field is the two chemicals on a grid. It belongs to one goroutine.
type Field struct {
	scope              *ops.Scope
	state              *tensor.Tensor // [1, 2, height, width]: 1−u, then v
	leak               *tensor.Tensor // the share of each cell that a convolution loses to its padding
	step, paint, shade *ops.Program
}

// A Stroke is a line with round ends, measured in cells.
type Stroke struct{ X0, Y0, X1, Y1, Radius float32 }

// NewField returns a field at rest, which works until ctx ends.
func NewField(ctx context.Context, dev *tensor.Device, width, height int) *Field {
	s := ops.NewScope(ctx, dev)
	// With no feed or kill, an even field would stay as it is, but for the edge.
	even := s.Ones(dtype.F32, 1, 2, height, width)
	leak := s.Sub(even, convolve(s, even, ops.FromSlice(s, Pattern{}.weights(), 2, 1, 3, 3)))
	return &Field{
		scope: s, state: s.Zeros(dtype.F32, 1, 2, height, width), leak: leak,
		step: ops.Compile(step), paint: ops.Compile(paint), shade: ops.Compile(shade),
	}
}

// Close frees the field.
func (f *Field) Close() {
	f.step.Close()
	f.paint.Close()
	f.shade.Close()
	f.scope.Close()
}

// Step advances time by n steps.
func (f *Field) Step(p Pattern, n int) error {
	s := f.scope.Child()
	defer s.Close()
	weights := ops.FromSlice(s, p.weights(), 2, 1, 3, 3)
	state := f.state
	for range n {
		next := f.step.Run(s, state, weights, f.leak)[0]
		if state != f.state {
			state.Release()
		}
		state = next
	}
	return s.Assign(f.state, state)
}

// Paint adds catalyst along a stroke.
func (f *Field) Paint(k Stroke) error {
	s := f.scope.Child()
	defer s.Close()
	stroke := ops.FromSlice(s, []float32{k.X0, k.Y0, k.X1 - k.X0, k.Y1 - k.Y0, k.Radius})
	return s.Assign(f.state, f.paint.Run(s, f.state, stroke)[0])
}

// Clear puts the field at rest.
func (f *Field) Clear() error {
	s := f.scope.Child()
	defer s.Close()
	return s.Assign(f.state, s.Scalar(0))
}

// Levels fills dst, row by row, with a byte for the catalyst in each cell.
func (f *Field) Levels(ctx context.Context, dst []byte) error {
	s := f.scope.Child()
	defer s.Close()
	return tensor.ReadInto(ctx, f.shade.Run(s, f.state)[0], dst)
}
