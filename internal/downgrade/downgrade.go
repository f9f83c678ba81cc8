// Package downgrade lets a test open a WebGPU device that is poorer than its
// adapter, to reach cheaply the code that only huge tensors or other hardware
// would. The request rides on the context given to wgpu.Open, which keeps it
// out of the public API.
package downgrade

import (
	"context"

	"github.com/weftgpu/weft/internal/backend"
)

// To describes the poorer device. A zero field changes nothing, and no limit is
// ever raised.
type To struct {
	MaxBuffer       int   // bytes
	MaxBinding      int   // bytes
	MaxBindings     int   // storage buffers in one shader
	MaxWorkgroups   int   // along one axis
	MaxInvocations  int   // in one workgroup
	MaxSharedMemory int   // bytes
	MaxWork         int64 // in one dispatch

	// Without names features to turn off, as in backend.Info.Features.
	Without []string

	// Class is the class of adapter to choose kernels for.
	Class backend.Class
}

type key struct{}

// With returns a context under which wgpu.Open makes the device described.
func With(ctx context.Context, to To) context.Context {
	return context.WithValue(ctx, key{}, to)
}

// From returns what With put in a context, or else the zero To.
func From(ctx context.Context) To {
	to, _ := ctx.Value(key{}).(To)
	return to
}
