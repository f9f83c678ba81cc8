//go:build !noasm

package simd

import "golang.org/x/sys/cpu"

// The first processors with AVX-512 slow their clocks down the most for it. They
// also lack VNNI, so asking for that leaves them on AVX2.
var instructionSet = func() string {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA: // F16C came before either
		return "portable"
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512BW && x.HasAVX512VL && x.HasAVX512VNNI && x.HasBMI2:
		return "avx512"
	default:
		return "avx2"
	}
}()
