// Package wgpu runs tensors on a GPU through WebGPU, natively and in a browser.
//
// [Open] returns a device, and [Adapters] lists what it could be opened on. One
// of three drivers reaches the system:
//
//   - The embedded driver links its own, older copy of wgpu-native. It needs cgo
//     and nothing else.
//   - The shared driver loads wgpu-native 27 at run time, with or without cgo.
//     It is chosen when that library is installed or named (see
//     [Options.Library]), and adds push constants, subgroups, f16, f64, i64 and
//     timestamps.
//   - The browser driver serves GOOS=js, on a page or in a worker.
//
// The build tag weft_nogpu leaves all three out, for a static binary.
//
// If a device is lost, everything on it fails with [tensor.ErrDeviceLost].
// Close it and open another.
package wgpu
