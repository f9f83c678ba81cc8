//go:build (linux || darwin) && (amd64 || arm64)

package dynlib

import "github.com/ebitengine/purego"

// Open loads a library. Its symbols stay local, since the embedded driver may
// have linked another version of them.
func Open(path string) (uintptr, error) {
	return purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

// Symbol returns the address of one of a library's functions.
func Symbol(library uintptr, name string) (uintptr, error) { return purego.Dlsym(library, name) }
