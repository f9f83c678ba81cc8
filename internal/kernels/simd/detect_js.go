//go:build js && !noasm

package simd

import "github.com/weftgpu/weft/internal/kernels/wasmsimd"

var instructionSet = func() string {
	switch {
	case wasmsimd.Fused():
		return "simd128-fma"
	case wasmsimd.Loaded():
		return "simd128"
	default:
		return "portable"
	}
}()
