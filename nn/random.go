package nn

import (
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A Random is a stream of seeds for the random ops. Its state is on the device, so a
// compiled function draws anew at each run, and a [Checkpoint] can hold it. Copies of a
// Random share that state.
type Random struct {
	state *tensor.Tensor // two uint32s, of which the first counts
}

// NewRandom returns the stream for a seed. It belongs to s, and repeats after 2³² seeds.
func NewRandom(s *ops.Scope, seed uint64) Random {
	// An odd factor sets the streams of neighbouring seeds far apart.
	const golden = 0x9e3779b97f4a7c15
	seed *= golden
	return Random{ops.FromSlice(s, []uint32{uint32(seed), uint32(seed >> 32)})}
}

// Next returns the next seed, as [ops.Scope.UniformFrom] takes it.
func (r Random) Next(s *ops.Scope) *tensor.Tensor {
	if r.state == nil {
		return refuse(s, "Next", argumentError("the Random is not from NewRandom"))
	}
	seed := s.Contiguous(r.state)
	if err := s.AddAssign(r.state.Narrow(0, 0, 1), s.Scalar(1)); err != nil {
		return refuse(s, "Next", err)
	}
	return seed
}
