//go:build !(amd64 || arm64) || noasm

package gemm

func useAssembly() {}
