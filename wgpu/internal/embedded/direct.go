//go:build cgo && (((linux || darwin) && (amd64 || arm64)) || (windows && amd64))

package embedded

// This file calls the linked library directly where the Go binding is unsafe.
// The binding installs no error callback, so that running out of memory aborts
// the process; it leaves Go pointers with the library, which follows them after
// the collector has freed them; and it passes uninitialised memory when it makes
// an instance or asks for limits.

/*
#include "direct.h"
*/
import "C"

import (
	"runtime/cgo"
	"unsafe"

	"github.com/cogentcore/webgpu/wgpu"

	"github.com/weftgpu/weft/wgpu/internal/driver"
	"github.com/weftgpu/weft/wgpu/internal/native"
)

// The binding's types, with their fields in reach.
type (
	rootFields  struct{ ref unsafe.Pointer }         // of an instance, an adapter or a device
	childFields struct{ device, ref unsafe.Pointer } // of a buffer or a queue
)

// These fail to compile if another version of the binding changes those types.
var (
	_ [unsafe.Sizeof(rootFields{})]byte  = [unsafe.Sizeof(wgpu.Instance{})]byte{}
	_ [unsafe.Sizeof(rootFields{})]byte  = [unsafe.Sizeof(wgpu.Adapter{})]byte{}
	_ [unsafe.Sizeof(rootFields{})]byte  = [unsafe.Sizeof(wgpu.Device{})]byte{}
	_ [unsafe.Sizeof(childFields{})]byte = [unsafe.Sizeof(wgpu.Buffer{})]byte{}
	_ [unsafe.Sizeof(childFields{})]byte = [unsafe.Sizeof(wgpu.Queue{})]byte{}
)

func createInstance(apis int) *wgpu.Instance {
	return (*wgpu.Instance)(unsafe.Pointer(&rootFields{C.weft_create_instance(C.uint32_t(apis))}))
}

func adapterLimits(a *wgpu.Adapter, name string) driver.Limits {
	l := C.weft_adapter_limits((*rootFields)(unsafe.Pointer(a)).ref)
	return driver.Limits{
		Buffer:         native.BufferSize(uint64(l.buffer), name),
		Binding:        native.Size(uint64(l.storage_binding)),
		Bindings:       int(l.storage_buffers),
		StorageAlign:   int(l.storage_align),
		UniformAlign:   int(l.uniform_align),
		Workgroups:     int(l.workgroups),
		Invocations:    int(min(l.invocations, l.workgroup_size[0])),
		WorkgroupBytes: int(l.workgroup_bytes),
	}
}

// requestDevice opens an adapter at its full limits. The handle is that of the
// *native.Queue which gets the device's errors.
func requestDevice(a *wgpu.Adapter, sink cgo.Handle) (*wgpu.Device, error) {
	ref := C.weft_request_device((*rootFields)(unsafe.Pointer(a)).ref, C.uintptr_t(sink))
	if ref == nil {
		return nil, sink.Value().(*native.Queue).Take()
	}
	return (*wgpu.Device)(unsafe.Pointer(&rootFields{ref})), nil
}

//export weftFinished
func weftFinished(_ C.uint32_t, progress C.uintptr_t) {
	cgo.Handle(progress).Value().(*native.Queue).Finished()
}

//export weftFailed
func weftFailed(kind C.uint32_t, message *C.char, sink C.uintptr_t) {
	outOfMemory := wgpu.ErrorType(kind) == wgpu.ErrorTypeOutOfMemory
	cgo.Handle(sink).Value().(*native.Queue).Report(C.GoString(message), outOfMemory)
}

//export weftLost
func weftLost(_ C.uint32_t, message *C.char, sink C.uintptr_t) {
	cgo.Handle(sink).Value().(*native.Queue).Lose(C.GoString(message))
}
