// Package tensor defines [Tensor] and [Device], and moves data between them
// and Go. The maths is in package ops.
//
// # Views
//
// A tensor is a shape, strides and an offset into a device's memory. Its
// methods that return a tensor return views: they copy nothing, and a write
// through one shows in all. Nothing else in Weft aliases. Axes and indices count
// from the end when negative, as in NumPy.
//
// # Ownership
//
// The garbage collector cannot see a GPU's memory, so every tensor has an
// owner: the scope that made it, or the caller of [FromSlice], [To] and the
// file loaders. [Tensor.Release] frees it. A view borrows from its owner, and
// fails with [ErrReleased] once the owner is gone.
//
// # Errors
//
// A view or op that fails returns a failed tensor, never nil. Its error names
// the op, the shapes and the caller's line, passes through later ops, and
// comes out of [Read] or [Tensor.Err]. Its cause matches one of this package's
// Err variables, or a context's error, under [errors.Is]. An [OpError] holds
// the op, the cause and the line apart.
//
// # Concurrency
//
// Devices are safe to share between goroutines, and so are tensors that
// nothing is writing to. Reading waits for the device, so in a browser it must
// not happen directly inside a JavaScript callback; package wasm avoids that.
package tensor
