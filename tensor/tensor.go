package tensor

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/layout"
)

// A Tensor is an array of rank 0 to 8 on a device. An op that fails returns a
// failed tensor, which holds the error. All methods are safe on a failed or nil
// tensor, which has rank 0 and no elements.
type Tensor engine.Tensor

func (t *Tensor) core() *engine.Tensor   { return (*engine.Tensor)(t) }
func (t *Tensor) layout() *layout.Layout { return t.core().Layout() }

// Shape returns the size of each axis, in a new slice.
func (t *Tensor) Shape() []int { return append([]int{}, t.layout().Shape()...) }

// Rank returns the number of axes.
func (t *Tensor) Rank() int { return t.layout().Rank }

// Dim returns the size of an axis, or 0 if there is no such axis.
func (t *Tensor) Dim(axis int) int {
	if axis < -t.Rank() || axis >= t.Rank() {
		return 0
	}
	return t.layout().Dim(axis)
}

// Len returns the number of elements.
func (t *Tensor) Len() int {
	if t.Device() == nil {
		return 0
	}
	return t.layout().Len()
}

// DType returns the element type.
func (t *Tensor) DType() dtype.DType { return t.core().DType() }

// Device returns the device that holds t, or nil if the op that was to make t failed.
func (t *Tensor) Device() *Device { return (*Device)(t.core().Device()) }

// Err returns why t cannot be read, or nil. It does not wait for the device,
// so it reports a late error only after a read of t or [Device.Sync].
func (t *Tensor) Err() error { return t.core().Err() }

// Recover makes t readable again after a write to it has failed. It clears the
// error of all the memory that t is a view of, and any late error that a write or
// an op has left there, known yet or not.
//
// Elements that the write was not to change are intact. The others have their old
// values if the write was rejected, as for a wrong shape or a failed source. They
// are arbitrary if it was interrupted, or if the error was a late one: write them
// again before trusting them.
//
// Recover returns an error if t has no data to take back, because it was released
// or the op that was to make it failed.
func (t *Tensor) Recover() error { return engine.Recover(t.core()) }

// Release frees t's memory for reuse. It may be repeated, and does nothing to
// a view. Ops that were already called on t are not affected.
func (t *Tensor) Release() { t.core().Release() }
