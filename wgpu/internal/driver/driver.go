// Package driver is the slice of WebGPU that the backend needs from a binding.
//
// A driver translates and nothing more. It keeps no caches and checks no
// arguments: the backend has done that, because wgpu-native answers some
// mistakes by aborting the process.
package driver

import (
	"context"
	"time"
)

// An Adapter is a processor that WebGPU can reach.
type Adapter interface {
	Info() Info

	// Open returns a device with every limit and feature in Info. It may be
	// called once, and the device outlives the adapter.
	Open(ctx context.Context) (Device, error)

	Release()
}

// A Device is an open adapter. It and all that it makes are for one goroutine
// at a time, except where a method says otherwise. Errors wrap
// backend.ErrOutOfMemory or backend.ErrDeviceLost where that is their cause.
type Device interface {
	NewBuffer(size int, use Use) (Object, error)

	// NewLayout describes a bind group whose binding i is used as access[i].
	NewLayout(access []Access) (Object, error)

	// NewPipeline compiles a program. It returns a *Rejection if the program is
	// at fault. It may run beside itself and any other method but Close. A native
	// compiler cannot be interrupted, and ignores the context.
	NewPipeline(ctx context.Context, p *Program) (Object, error)

	NewBindGroup(layout Object, ranges []Range) (Object, error)

	// Write copies data to a buffer, after every batch already submitted and
	// before the next. The driver holds the copy until that next batch is done.
	Write(buffer Object, offset int, data []byte) error

	// Submit starts a batch, and keeps nothing of it.
	Submit(b *Batch) (Fence, error)

	// Take copies out of a Staging buffer what a finished batch read back into
	// it, and makes the buffer ready for another batch. The parts receive
	// consecutive bytes, a multiple of 4 in all.
	Take(staging Object, parts ...[]byte) error

	// Tick returns the nanoseconds in one tick of a timestamp, or 0 if the
	// adapter has no Timestamps.
	Tick() float64

	// Close frees the device, once its objects are released. Batches may be
	// unfinished.
	Close()
}

// A Destroyer is a Device that can be lost on purpose, for tests.
type Destroyer interface {
	Destroy()
}

// An Object is a buffer, layout, pipeline or bind group. It may be released
// while submitted batches still use it.
type Object interface {
	Release()
}

// A Fence stands for a submitted batch.
type Fence interface {
	// Done reports, without waiting, whether this batch and all before it have
	// finished.
	Done() (bool, error)

	// Pause returns when it is worth asking again, or when the context ends. It
	// is told how long the caller has waited so far. It may run beside any other
	// method.
	Pause(ctx context.Context, waited time.Duration)
}

// A Use is what a buffer is for.
type Use uint32

// The uses. Their values are WebGPU's usage flags, the same in every binding.
const (
	Storage Use = storage | copySource | copyDestination
	Params  Use = uniform | copyDestination
	Staging Use = mapRead | copyDestination
	Resolve Use = queryResolve | copySource

	mapRead         = 0x1
	copySource      = 0x4
	copyDestination = 0x8
	uniform         = 0x40
	storage         = 0x80
	queryResolve    = 0x200
)

// An Access is how a shader uses a binding.
type Access uint8

// The accesses. A Uniform binding takes a dynamic offset.
const (
	ReadOnly Access = iota
	Writable
	Uniform
)

// A Range is the part of a buffer that a binding shows.
type Range struct {
	Buffer       Object
	Offset, Size int
}

// A Program is a compute shader and what it binds.
type Program struct {
	Source, Entry string
	Layouts       []Object // one for each bind group
	Immediate     int      // bytes of push constants or immediates
}

// A Rejection is a shader compiler's complaint.
type Rejection struct {
	Message string
}

func (r *Rejection) Error() string { return r.Message }
