//go:build !(amd64 || arm64) || noasm

package vector

func useAssembly() {}
