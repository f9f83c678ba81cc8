package cpu

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func mapBuffer(size int) (*buffer, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	mapping := unsafe.Slice((*byte)(unsafe.Add(nil, address)), size)
	return &buffer{bytes: mapping, mapping: mapping}, nil
}

// unmap cannot fail on a whole mapping that is still in place.
func unmap(mapping []byte) {
	_ = windows.VirtualFree(uintptr(unsafe.Pointer(unsafe.SliceData(mapping))), 0, windows.MEM_RELEASE)
}
