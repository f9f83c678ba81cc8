package kernel

import (
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// A Call is one run of a kernel as its twin sees it: see [Kernel.WithTwin]. It is
// safe to share between goroutines, and is of use only until the twin returns.
type Call struct {
	kernel *Kernel
	kind   ir.Custom

	// These are in the order of the kernel's buffers.
	operands []ir.Operand
	buffers  [][]byte

	misuse atomic.Pointer[error] // the first request that could not be met
}

func (c *Call) valid() bool { return c != nil && c.kernel != nil }

// fail fails the run, whatever the twin goes on to return.
func (c *Call) fail(cause error, format string, args ...any) error {
	err := c.kernel.twinError(cause, format, args...)
	c.misuse.CompareAndSwap(nil, &err)
	return err
}

// Buffer returns the storage buffer that the shader calls name, as a row-major slice.
// The twin may write to it only if it is read_write, and only until it returns.
//
// T is the type of the tensor's elements, or any scalar type that the variable is
// declared with. So a u8 tensor that is packed into an array<u32> can be had as
// uint8 or as the shader's uint32 words.
//
// If the name or the type is wrong, Buffer returns nil and the run fails.
func Buffer[T dtype.Element](c *Call, name string) []T {
	data := c.bytes(name, dtype.Of[T]())
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/dtype.Of[T]().Size())
}

// bytes returns the memory of a buffer that is to be read as dt, or nil.
func (c *Call) bytes(name string, dt dtype.DType) []byte {
	if !c.valid() {
		return nil
	}
	var names []string
	for _, b := range c.kernel.buffers {
		names = append(names, b.name)
	}
	switch i := slices.Index(names, name); {
	case i < 0:
		_ = c.fail(tensor.ErrArgument, "asked for the buffer %q, but the shader uses only %q", name, names)
	case dt == c.operands[i].DType:
		return c.buffers[i][:c.operands[i].Len()*dt.Size()]
	case c.kernel.buffers[i].scalars[dt]:
		return c.buffers[i]
	default:
		_ = c.fail(tensor.ErrDType, "asked for %s as %v, but it holds %s and was given %v",
			name, dt, c.kernel.buffers[i].elementNames(), c.operands[i].DType)
	}
	return nil
}

// Uniform stores the shader's uniform in the value that dst points to: a number, an
// array, a slice or a struct, matched as for [Args]. It need not be of the type that
// Run was given. The numbers are those that the shader would see, so a float64 given
// for an f32 comes back rounded.
//
// If Uniform returns an error, the run fails.
func (c *Call) Uniform(dst any) error {
	if !c.valid() {
		return engine.Errorf(tensor.ErrArgument, "the Call is not one that a twin was given")
	}
	k, v := c.kernel, reflect.ValueOf(dst)
	switch {
	case k.uniform == nil:
		return c.fail(tensor.ErrArgument, "asked for the uniform, but the shader uses none")
	case v.Kind() != reflect.Pointer || v.IsNil():
		return c.fail(tensor.ErrArgument, "must give Uniform a pointer that is not nil, but gave a %T", dst)
	}
	if err := k.unpackUniform(c.kind.Uniform, v.Elem()); err != nil {
		return c.fail(err, "cannot read the uniform: %v", err)
	}
	return nil
}

// Workgroups returns the size of the grid along x, y and z, as the shader finds it
// in num_workgroups. A grid from [Threads] has been rounded up to whole workgroups.
func (c *Call) Workgroups() [3]int {
	if !c.valid() {
		return [3]int{}
	}
	return c.kind.Workgroups
}
