//go:build (linux || darwin) && (amd64 || arm64)

package dynlib

import (
	"runtime"

	"github.com/ebitengine/purego"
)

// Open loads a library. Its symbols stay local, since the embedded driver may
// have linked another version of them.
func Open(path string) (uintptr, error) {
	runtime.LockOSThread() // dlerror tells the reason only to the thread that failed
	defer runtime.UnlockOSThread()
	return purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

// Symbol returns the address of one of a library's functions.
func Symbol(library uintptr, name string) (uintptr, error) {
	runtime.LockOSThread() // as in Open
	defer runtime.UnlockOSThread()
	return purego.Dlsym(library, name)
}
