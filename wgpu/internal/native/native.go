// Package native holds what the two drivers over wgpu-native have in common.
//
// The library reports errors through callbacks, and aborts the process if none
// is installed. It also aborts on any error inside a submit or a poll, so a
// driver submits only a command buffer that was recorded without one.
package native

import "github.com/weftgpu/weft/internal/core/backend"

// Sets of graphics APIs, as WGPUInstanceBackend flags. OpenGL is probed only on
// request: where EGL is installed without a driver behind it, merely asking
// aborts wgpu 0.19.4.
const (
	Primary = 1<<0 | 1<<2 | 1<<3 // Vulkan, Metal and Direct3D 12
	OpenGL  = 1 << 1
)

// Class names a WGPUAdapterType, counted from its first value.
func Class(adapterType int) backend.Class {
	switch adapterType {
	case 0:
		return backend.Discrete
	case 2:
		return backend.Software
	default: // kernels for a modest GPU are the safe guess for an unknown one
		return backend.Integrated
	}
}

// API names a WGPUBackendType.
func API(backendType int) string {
	switch backendType {
	case 4:
		return "d3d12"
	case 5:
		return "metal"
	case 6:
		return "vulkan"
	default:
		return "opengl"
	}
}
