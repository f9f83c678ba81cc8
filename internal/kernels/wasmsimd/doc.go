// Package wasmsimd runs the CPU's vector kernels under js/wasm, for which Go's
// compiler emits no SIMD.
//
// The kernels are a second WebAssembly module, which asmgen writes. It imports the
// Go program's memory, so it works on slices where they lie, also after that memory
// has grown. It is reached through syscall/js, since a go:wasmimport would need a
// changed wasm_exec.js. Where it cannot load, callers keep their portable kernels.
package wasmsimd
