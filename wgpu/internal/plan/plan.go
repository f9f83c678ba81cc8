// Package plan turns an op into the dispatches that compute it on an adapter.
// It is pure: it chooses kernels from capabilities, and never calls a driver.
package plan

import "github.com/weftgpu/weft/internal/core/backend"

// Caps is what kernel choice knows about an adapter.
type Caps struct {
	Class   backend.Class
	Large   bool // a discrete GPU, or an integrated one with as many cores and registers, such as Apple's
	Browser bool // WGSL goes to a browser, which wants `enable subgroups;` where wgpu-native rejects it
	FXC     bool // shaders go to Direct3D 12's old compiler, which is slow on large workgroup arrays

	MaxBinding      int // bytes of a buffer that one binding can show
	BindingAlign    int // a binding's offset is a multiple of this
	MaxBindings     int // storage buffers in one shader
	MaxWorkgroups   int // along one axis of a dispatch
	MaxInvocations  int // in one workgroup
	MaxSharedMemory int // bytes of workgroup memory

	// MaxWork bounds Dispatch.Work, so that no dispatch trips a watchdog.
	MaxWork int64

	Subgroups, F16, F64, I64, PackedDot bool

	// Installing wgpu-native 27 could bring these. Only error messages use them.
	LibraryF64, LibraryI64 bool
}

// A Plan is a list of dispatches, to be run in order.
type Plan struct {
	Dispatches []Dispatch
	Scratch    []int // sizes in bytes
}

// A Dispatch is one run of a shader.
type Dispatch struct {
	Shader   Shader
	Bindings []Binding // Bindings[i] is @group(0) @binding(i)
	Params   []uint32  // the words of the shader's Params struct; none if it has none
	Patches  []Patch   // the words that each launch fills in
	Groups   [3]uint32
	Work     int64 // a rough count of multiply-adds or elements moved
}

// A Binding shows a shader a range of one of a command's buffers. A dispatch
// never binds a buffer twice if either binding is writable.
type Binding struct {
	Buffer   int // an index into backend.Command.Buffers
	Offset   int // a multiple of Caps.BindingAlign
	Size     int // a positive multiple of 4, at most Caps.MaxBinding
	Writable bool
}

// A Shader is a compute shader whose entry point is main.
//
// Its source declares `struct Params`, of 4-byte scalars and of vec4s and
// arrays of vec4s at multiples of 16 bytes, and reads a variable `params` that
// it does not declare: the backend appends that, as push constants, immediates
// or a uniform, whichever the device has room for.
type Shader struct {
	Name   string                 // short, for profiles and errors, such as "gemm tiled"
	Key    any                    // comparable; equal keys mean equal source
	Source func() (string, error) // called only when Key is not in the pipeline cache
}
