// Package backend is the seam between the engine and a device.
package backend

import (
	"context"
	"time"

	"github.com/weftgpu/weft/internal/core/ir"
)

// A Backend holds memory and runs ops on it.
//
// Its methods are safe for concurrent use, and take effect in the order in
// which they return: a backend may queue work, but never lets a later Write,
// Read, Launch or Free overtake it. The engine frees each buffer and releases
// each kernel once, never uses one afterwards, and calls Close last, when no
// other call is running.
type Backend interface {
	// Info describes the device. It never changes.
	Info() Info

	// Alloc returns a buffer of arbitrary contents. The size is a positive
	// multiple of 16, at most Info.MaxBuffer. After ErrOutOfMemory the backend
	// is still usable.
	Alloc(size int) (Buffer, error)

	// Free gives a buffer back once the work that uses it is done.
	Free(Buffer)

	// Write copies src into a buffer before it returns. The offset and the
	// length are multiples of 4.
	Write(b Buffer, offset int, src []byte) error

	// Read fills dst from a buffer, at any offset and length. If the context
	// ends first, dst is not touched afterwards, and the backend stays usable.
	Read(ctx context.Context, b Buffer, offset int, dst []byte) error

	// ReadRegions is Read for one or more regions, none empty and of a few
	// megabytes in all, with one transfer and one wait for the device.
	ReadRegions(ctx context.Context, regions []Region) error

	// Prepare returns a kernel for an op, which it may keep but not change. The
	// engine caches kernels, so work that is the same for each launch goes here.
	// It calls Prepare for several ops at once when it compiles a program.
	Prepare(ctx context.Context, op *ir.Op) (Kernel, error)

	// Algorithms lists the ways to run an op, best guess first: the first is
	// what Prepare picks unasked. It is empty for kinds that have no choice.
	Algorithms(op *ir.Op) []Algorithm

	// Launch runs or queues commands in order, and keeps none of their slices.
	// It blocks while too much is queued, until the context ends. After an
	// error the commands' outputs are arbitrary, and unless it is ErrDeviceLost
	// nothing else is harmed. But if the context ends before any command has
	// begun, the error is a NotStarted, and the outputs are as they were.
	Launch(ctx context.Context, commands []Command) error

	// Wait returns when all earlier work is done.
	Wait(ctx context.Context) error

	// Profile waits for earlier work, returns the spans recorded since the last
	// call, and turns recording on or off.
	Profile(ctx context.Context, on bool) ([]Span, error)

	// Close frees everything, with or without work in flight.
	Close() error
}

// A Planner is a Backend whose Prepare is slow, because it compiles. A program asks
// Declines as it records each op, and can then prepare all its kernels at once.
type Planner interface {
	// Declines reports whether Prepare would return ErrDecompose, as far as is
	// known without compiling.
	Declines(op *ir.Op) bool
}

// An Arranger is a Backend that gains if a compiled program arranges memory for it.
type Arranger interface {
	// PackedSize returns the bytes of the packed copy that the op's kernel would keep
	// of a Constant In[1], or 0 if it would keep none.
	PackedSize(op *ir.Op) int

	// PrefersChannelsLast is asked of an op that has an operand [..., C, H, W] whose
	// channels are adjacent, and reports whether that beats row-major order.
	PrefersChannelsLast(op *ir.Op) bool
}

// A Packer is a Kernel that may pack a Constant In[1] into its first scratch buffer.
// The engine then keeps that buffer until the input is written.
type Packer interface {
	// PackedForm is empty if the kernel packs nothing to keep. Kernels of the same
	// form make the same bytes of the same buffer, and share them.
	PackedForm() string
}

// A Buffer is a backend's own handle to memory.
type Buffer any

// A Region is a part of a buffer, and the memory to read it into.
type Region struct {
	Buffer Buffer
	Offset int
	Dst    []byte
}

// A Kernel is an op, ready to launch any number of times, also concurrently.
type Kernel interface {
	// Scratch returns the sizes in bytes of the temporary buffers that each
	// launch needs. Their contents are arbitrary.
	Scratch() []int

	// Release frees what the kernel holds once its queued launches are done.
	Release()
}

// A Command is one launch of a kernel.
type Command struct {
	Kernel Kernel

	// Buffers holds one buffer for each of the op's In (nil for an Iota), then
	// for each of its Out, then for each of the kernel's Scratch. Each is at
	// least as long as its operand's reach rounded up to 16 bytes.
	Buffers []Buffer

	// Params holds the values of the expression's ir.Param nodes, as ir.Encode
	// returns them. Since they are no part of the op, one kernel serves them all.
	Params []uint64

	// Packed says that the first scratch buffer is as an earlier launch of a [Packer]
	// left it. Other launches may be reading it, so it must not be written.
	Packed bool
}

// An Algorithm is one way to run an op.
type Algorithm struct {
	Name      string // stable across releases, since tuning caches store it
	Workspace int    // bytes of scratch memory
}

// A Span is one timed run of a kernel.
type Span struct {
	Name     string
	Start    time.Duration // since recording began
	Duration time.Duration
}
