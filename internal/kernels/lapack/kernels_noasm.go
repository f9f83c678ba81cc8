//go:build !(amd64 || arm64 || js) || noasm

package lapack

func useAssembly() {}
