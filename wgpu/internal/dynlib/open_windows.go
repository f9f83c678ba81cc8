package dynlib

import (
	"path/filepath"

	"golang.org/x/sys/windows"
)

// Open loads a library. Given an absolute path, it keeps the working folder out
// of the search for what the library depends on.
func Open(path string) (uintptr, error) {
	var flags uintptr
	if filepath.IsAbs(path) {
		path, flags = filepath.Clean(path), windows.LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR|windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS
	}
	library, err := windows.LoadLibraryEx(path, 0, flags)
	return uintptr(library), err
}

// Symbol returns the address of one of a library's functions.
func Symbol(library uintptr, name string) (uintptr, error) {
	return windows.GetProcAddress(windows.Handle(library), name)
}
