package backend

import "errors"

// Causes that a backend's errors wrap.
var (
	// ErrUnsupported means that the device cannot run an op at all.
	ErrUnsupported = errors.New("not supported on this device")

	// ErrDecompose, from Prepare, asks for a Softmax, Norm, Attention or MatVecs
	// to be run as the simpler ops that it stands for.
	ErrDecompose = errors.New("no fused kernel for these operands")

	// ErrOutOfMemory means that an allocation failed.
	ErrOutOfMemory = errors.New("out of memory")

	// ErrDeviceLost means that the device and all it held are gone. Every later
	// call that can fail does so with this cause.
	ErrDeviceLost = errors.New("device lost")
)

// NotStarted is the error of a Launch whose context ended before it had changed
// any buffer.
type NotStarted struct {
	Err error // the context's
}

func (e NotStarted) Error() string { return e.Err.Error() }
func (e NotStarted) Unwrap() error { return e.Err }
