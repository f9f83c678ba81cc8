//go:build !noasm

package simd

const instructionSet = "neon" // Go requires it on arm64
