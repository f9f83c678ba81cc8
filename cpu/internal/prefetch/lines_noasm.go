//go:build !(amd64 || arm64) || noasm

package prefetch

// Lines does nothing on this platform.
func Lines(uintptr, int) {}
