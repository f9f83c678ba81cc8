//go:build js && !noasm

package gemm

func useAssembly() { useModule() }
