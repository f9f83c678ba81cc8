// Package vulkan asks Vulkan how much memory an adapter has, which WebGPU does
// not tell.
package vulkan
