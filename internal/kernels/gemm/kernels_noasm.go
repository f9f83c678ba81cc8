//go:build !(amd64 || arm64 || js) || noasm

package gemm

func useAssembly() {}
