// Package wasmsimd runs the CPU's vector kernels under js/wasm, for which Go's
// compiler emits no SIMD.
//
// The kernels are WebAssembly modules of their own, which asmgen writes. They import
// the Go program's memory, so they work on slices where those lie, also after that memory
// has grown. They are reached through syscall/js, since a go:wasmimport would need a
// changed wasm_exec.js. Where they cannot load, callers keep their portable kernels.
package wasmsimd
