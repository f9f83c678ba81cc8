//go:build js && !noasm

package wasmsimd

import (
	"runtime"
	"unsafe"
)

// maxArgs is the most arguments that a kernel has.
const maxArgs = 16

// frame is where a kernel finds its arguments and leaves its result: asmgen knows
// the layout. Passing them through syscall/js would take several times as long.
var frame struct {
	kernel, result uint64
	args           [maxArgs]struct{ address, bits uint64 }
}

// frameInUse guards frame. There is one thread, which switches goroutines only in
// calls, so a flag does what a mutex would in a fraction of the time.
var frameInUse bool

// An Arg is an argument of a kernel.
type Arg struct {
	pointer unsafe.Pointer
	bits    uint64 // a scalar, or a slice's length
}

// A scalar is a type that is passed by value.
type scalar interface {
	bool | int | int32 | uint32 | uint64 | uintptr | float32 | float64
}

// Slice passes s, which the kernel may read and write.
func Slice[T any](s []T) Arg { return Arg{unsafe.Pointer(unsafe.SliceData(s)), uint64(len(s))} }

// Pointer passes an address.
func Pointer(p unsafe.Pointer) Arg { return Arg{pointer: p} }

// Scalar passes x.
func Scalar[T scalar](x T) (a Arg) {
	*(*T)(unsafe.Pointer(&a.bits)) = x
	return a
}

// Result returns the value that Call gave the bits of.
func Result[T scalar](bits uint64) T { return *(*T)(unsafe.Pointer(&bits)) }

// Call runs the kernel with a number, and returns the bits of its result. It
// allocates nothing. The module must have loaded.
func Call(kernel int, args ...Arg) uint64 { return loaded.call(kernel, args) }

func (m *module) call(kernel int, args []Arg) uint64 {
	for frameInUse {
		runtime.Gosched()
	}
	frameInUse = true
	frame.kernel, frame.result = uint64(kernel), 0
	for i, a := range args {
		frame.args[i].address, frame.args[i].bits = uint64(uintptr(a.pointer)), a.bits
		if escape.never {
			escape.pointer = a.pointer
		}
	}
	m.trigger.Length()
	frameInUse = false
	runtime.KeepAlive(unsafe.SliceData(args))
	return frame.result
}

// escape makes the compiler put whatever a kernel is given on the heap. A stack can
// move on the way into JavaScript, and the addresses in frame would not follow it.
var escape struct {
	never   bool
	pointer unsafe.Pointer
}
