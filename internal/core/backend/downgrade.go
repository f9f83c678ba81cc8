package backend

import "context"

// A Downgrade lets a test open a WebGPU device that is poorer than its adapter,
// to reach cheaply the code that only huge tensors or other hardware would. It
// rides on the context given to wgpu.Open, which keeps it out of the public API.
// A zero field changes nothing, and no limit is ever raised.
type Downgrade struct {
	MaxBuffer       int   // bytes
	MaxBinding      int   // bytes
	MaxBindings     int   // storage buffers in one shader
	MaxWorkgroups   int   // along one axis
	MaxInvocations  int   // in one workgroup
	MaxSharedMemory int   // bytes
	MaxWork         int64 // in one dispatch

	// Without names features to turn off, as in Info.Features.
	Without []string

	// Class is the class of adapter to choose kernels for.
	Class Class

	// FXC chooses kernels as for Direct3D 12's old compiler.
	FXC bool
}

type downgradeKey struct{}

// WithDowngrade returns a context under which wgpu.Open makes the device described.
func WithDowngrade(ctx context.Context, to Downgrade) context.Context {
	return context.WithValue(ctx, downgradeKey{}, to)
}

// DowngradeFrom returns what WithDowngrade put in a context, or else the zero Downgrade.
func DowngradeFrom(ctx context.Context) Downgrade {
	to, _ := ctx.Value(downgradeKey{}).(Downgrade)
	return to
}
