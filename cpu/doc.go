// Package cpu runs tensors on the machine's own processor.
//
// It needs no cgo and no driver, and builds for every platform, WebAssembly
// included. It runs every op on every dtype; only users' own WGSL kernels need
// a WebGPU device. Matrix products, convolutions, element-wise maths and
// reductions use AVX-512, AVX2, NEON or WebAssembly SIMD where they are present.
//
// An op runs in the goroutine that calls it, helped by the device's threads,
// and has finished when the call returns. Any number of goroutines may share
// a device. The threads use no processor time while there is no work.
//
// Large tensors live outside the Go heap, so they do not delay the collector
// and their memory returns to the system as soon as the device lets go of it.
// An allocation that the machine or the process's control group cannot hold
// fails with [tensor.ErrOutOfMemory], and the device stays usable.
package cpu
