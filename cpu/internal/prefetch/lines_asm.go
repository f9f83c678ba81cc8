//go:build (amd64 || arm64) && !noasm

package prefetch

// Lines starts to bring so many cache lines, from an address on, into the
// second-level cache. It is only a hint, so the address need not be valid.
func Lines(address uintptr, count int)
