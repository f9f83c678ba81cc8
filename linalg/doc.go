// Package linalg solves linear systems and factors matrices, as NumPy's linalg does.
//
// Its functions are ops: they take a scope, run on its device, work inside [ops.Compile],
// and return failed tensors in place of errors. Matrices are F32 or F64, which WebGPU
// has only on some adapters. The last two axes of a tensor are a matrix, and any axes
// before them are a batch.
//
//	x := linalg.Solve(s, a, b)
//	values, vectors := linalg.Eigh(s, covariance)
//
// # Late errors
//
// Only the device can tell that a matrix is singular or indefinite, so that error may
// appear as late as the next read of a tensor that depends on the result. It names the
// first such matrix of the batch, and matches [ErrSingular], [ErrNotPositiveDefinite] or
// [ErrNoConvergence].
//
// # Waiting for the device
//
// Nothing is computed on another device than the scope's. On WebGPU, [Eigh], [SVD] and the
// functions that are built on them iterate. For more than 32 values they read one number
// after each sweep, to see whether they are done. Inside Compile they cannot, and so make
// the most sweeps that they allow, which takes several times as long. No other
// function waits for the device.
//
// # Gradients
//
// Every function that returns floats has gradients of any order, but for [LU]. They are
// PyTorch's: that of a function that reads one triangle of a symmetric matrix is symmetric.
package linalg
