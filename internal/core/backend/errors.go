package backend

import (
	"errors"
	"strings"
)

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

// NotOpened is the error of a search that ended with no device. It keeps the
// notices that the device would have had, for the one that takes its place.
type NotOpened struct {
	Err     error
	Notices []string // what was found and passed over, and why
}

func (e *NotOpened) Error() string {
	return strings.Join(append([]string{e.Err.Error()}, e.Notices...), ". ")
}

func (e *NotOpened) Unwrap() error { return e.Err }
