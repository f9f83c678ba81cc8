//go:build !noasm

package simd

import "golang.org/x/sys/cpu"

var instructionSet = func() string {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA { // F16C came before either
		return "avx2"
	}
	return "portable"
}()
