package tensor

import (
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/layout"
)

// An OpError is the failure of an op, a view or a transfer. Find it with
// [errors.As]. It has these fields and methods:
//
//	Op  string // the function or method that was called, such as "MatMul"
//	Err error  // the cause, whose text names neither the op nor the place
//
//	Site() (file string, line int) // where the op was called
//	Unwrap() error                 // returns Err
type OpError = engine.OpError

// The causes of errors, for use with [errors.Is].
var (
	// ErrShape means that shapes or axes do not fit the op.
	ErrShape = layout.ErrShape

	// ErrDType means that an element type does not fit the op or its partner.
	ErrDType = engine.ErrDType

	// ErrIndex means that a tensor of indices held one out of range, or that logits
	// left no class to draw. Only the device knows, so the error may appear as late as the
	// next read.
	ErrIndex = engine.ErrIndex

	// ErrArgument means that some other argument or option is invalid.
	ErrArgument = engine.ErrArgument

	// ErrReleased means that a tensor was used after its owner released it.
	ErrReleased = engine.ErrReleased

	// ErrClosed means that a device or scope was used after Close.
	ErrClosed = engine.ErrClosed

	// ErrWrongDevice means that an operand is not on the scope's device.
	ErrWrongDevice = engine.ErrWrongDevice

	// ErrNoGradient means that a gradient had to pass through something that has no
	// rule for it, such as a custom kernel.
	ErrNoGradient = engine.ErrNoGradient

	// ErrUnsupported means that this device cannot run the op, as with float64
	// arithmetic on most WebGPU adapters.
	ErrUnsupported = backend.ErrUnsupported

	// ErrOutOfMemory means that the device, its largest buffer or its memory
	// budget had no room. The device stays usable.
	ErrOutOfMemory = backend.ErrOutOfMemory

	// ErrDeviceLost means that the device is gone, with its tensors. Close it
	// and open another.
	ErrDeviceLost = backend.ErrDeviceLost
)
