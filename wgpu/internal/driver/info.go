package driver

import "github.com/weftgpu/weft/internal/core/backend"

// Info describes an adapter.
type Info struct {
	Name     string
	Class    backend.Class
	API      string // as in backend.Info
	Driver   string // as in backend.Info
	Version  string // of the system's driver
	Features []string
	Limits   Limits

	// FXC is set on Direct3D 12 when shaders go to its old compiler, not to DXC.
	FXC bool

	// Notices says what the driver passed over on the way to the adapter.
	Notices []string
}

// The optional features. A driver lists only those that work through it.
const (
	F16        = "f16"
	F64        = "f64"
	I64        = "i64"
	Immediates = "immediates" // or push constants, their native name
	PackedDot  = "packed-dot"
	Subgroups  = "subgroups"
	Timestamps = "timestamps"
)

// Limits holds the limits that bear on compute shaders.
type Limits struct {
	Buffer         int // bytes
	Binding        int // bytes
	Bindings       int // storage buffers in one shader
	StorageAlign   int
	UniformAlign   int
	Workgroups     int // along one axis of a dispatch
	Invocations    int // in one workgroup
	WorkgroupBytes int
	Immediate      int // bytes
}
