package driver

// MaxDispatches bounds a batch. More would spread the fixed cost of a submit
// thinner, but leave the device idle for longer while the first is recorded.
const MaxDispatches = 256

// TimestampBytes is what a timed dispatch reads back: the ticks at its start
// and at its end, as two little-endian uint64s.
const TimestampBytes = 16

// A Batch is one command buffer: a compute pass, and then a copy.
type Batch struct {
	Dispatches []Dispatch

	// Uniforms is the bind group, number 1, of the dispatches that read their
	// parameters from a buffer.
	Uniforms Object

	// Timed gives each dispatch a pass of its own between two timestamps, which
	// take the place of the buffer of the one range in Readback.
	Timed bool

	// Readback is copied, end to end, to the start of Staging, which is nil if
	// there is nothing to copy.
	Readback []Range
	Staging  Object
}

// A Dispatch is one run of a pipeline.
type Dispatch struct {
	Pipeline   Object
	BindGroup  Object // number 0
	Workgroups [3]uint32

	// Parameters travel as Immediate if it is not empty, or else lie at
	// UniformOffset if that is not negative.
	Immediate     []byte
	UniformOffset int
}
