package ir

import "context"

// Custom runs a compute shader once: a user's, or that of a package such as linalg,
// whose kernels the backends need not know. It may read its outputs, and need not
// write all of them.
//
// Its operands are dense, with offsets that are multiples of CustomAlign bytes,
// and no two outputs share a buffer. The source binds In and then Out as
// @group(0) @binding(0) and up, and its uniform as @group(1) @binding(0). A
// binding covers its operand and the rest of the last word.
type Custom struct {
	Label         string // for profiles and errors
	Source, Entry string
	Uniform       string // its bytes, a multiple of 4 of them; empty if there is none
	Workgroups    [3]int

	// What one workgroup needs of the device.
	Invocations, SharedBytes int

	// Work is the time that the dispatch takes, in multiply-adds of a good matrix
	// product. With 0 the backend guesses.
	Work int64

	// Overwrites promises that the op sets all of its outputs, whatever they held.
	// It then has no more than MaxOperands.
	Overwrites bool

	// Twin is nil, or what the CPU runs in place of the source: a user's [Twin], or a
	// parallel.Routine of Weft's own. Naming those types here would link them into
	// programs that have no custom kernel.
	Twin any
}

// A Twin is a user's Go code that does the work of a Custom's source. Like a kind,
// it must be comparable.
type Twin interface {
	// Run does the op on a buffer for each of In and then Out, which covers what a
	// binding would. If it fails, the user's code may still be using the buffers.
	Run(ctx context.Context, op *Op, buffers [][]byte) error

	// WroteInput returns the error for a Run that changed the buffer of In[i].
	WroteInput(i int) error
}

// CustomAlign is an alignment of bindings that every WebGPU device accepts.
const CustomAlign = 256

// A CompileError is a device's rejection of a Custom's source.
type CompileError struct {
	Log string // in the compiler's own format
}

func (e *CompileError) Error() string { return e.Log }
