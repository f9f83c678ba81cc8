//go:build !(amd64 || arm64 || js) || noasm

package simd

const instructionSet = "portable"

func useAssembly() {}
