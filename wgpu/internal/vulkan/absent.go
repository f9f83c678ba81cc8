//go:build !((linux || windows) && (amd64 || arm64))

package vulkan

// Memory knows no adapter on this system.
func Memory(string) int { return 0 }
