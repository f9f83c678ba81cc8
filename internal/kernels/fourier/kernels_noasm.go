//go:build !(amd64 || arm64 || js) || noasm

package fourier

func useAssembly() {}
