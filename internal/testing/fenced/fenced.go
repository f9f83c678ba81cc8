// Package fenced gives tests memory that faults when assembly strays out of it.
// On systems other than Unix it is ordinary memory.
package fenced

import (
	"testing"
	"unsafe"
)

// Slice returns at least n zeros, fenced on both sides, until the test ends. A
// test uses its first or its last elements.
func Slice[T any](t testing.TB, n int) []T {
	var element T
	size := int(unsafe.Sizeof(element))
	memory := pages(t, n*size)
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), len(memory)/size)
}

// End returns the first n elements of s, or the last.
func End[T any](s []T, n int, last bool) []T {
	if last {
		return s[len(s)-n:]
	}
	return s[:n:n]
}
