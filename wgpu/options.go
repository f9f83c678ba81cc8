package wgpu

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weftgpu/weft/tensor"
)

// ErrNoAdapter means that this machine, browser or build offers no WebGPU, or
// none that opens; the error that wraps it says what to do. A program can carry
// on with the CPU. Options that are wrong, or that rule out every adapter by
// name or API, give other errors.
var ErrNoAdapter = errors.New("no WebGPU adapter")

// Options choose an adapter and configure its device. The zero value takes the
// fastest adapter at hand.
type Options struct {
	// Adapter keeps only adapters whose name contains it, in any case. Natively,
	// a full name keeps only its own adapter, and the names of identical GPUs
	// end in "#1", "#2" and so on.
	Adapter string

	// API keeps only adapters reached through "vulkan", "metal", "d3d12",
	// "opengl" or "browser". OpenGL adapters are found only if it asks for them.
	API string

	// HardwareOnly leaves out software adapters, which are slower than package cpu.
	HardwareOnly bool

	// LowPower puts integrated GPUs before discrete ones.
	LowPower bool

	// Driver insists on "embedded", "shared" or "browser". By default a native
	// program uses the shared driver if it has a library, or else the embedded one.
	Driver string

	// Library is the path of wgpu-native 27, for the shared driver. The default
	// is the environment variable WEFT_WGPU_LIB, or else a copy beside the program
	// or where conda, Homebrew or the system put it. "off" looks for none.
	Library string

	// Params chooses how shapes and strides reach shaders.
	Params Params

	// MemoryBudget bounds the bytes that tensors may hold. Zero sets no bound.
	MemoryBudget int

	// TuningCache keeps the results of tuning. Natively the default is a file
	// in the user's cache folder.
	TuningCache tensor.TuningCache
}

// Params is a way for shapes and strides to reach shaders.
type Params int

const (
	// ParamsAuto uses push constants or immediates where the device has room
	// for them, and uniforms elsewhere.
	ParamsAuto Params = iota

	// ParamsUniform always uses uniforms.
	ParamsUniform

	// ParamsImmediate is ParamsAuto, except that Open fails on a device that has
	// neither push constants nor immediates.
	ParamsImmediate
)

func (o *Options) validate() error {
	apis := []string{"vulkan", "metal", "d3d12", "opengl", "browser"}
	drivers := []string{"embedded", "shared", "browser"}
	switch {
	case o.API != "" && !slices.Contains(apis, o.API):
		return fmt.Errorf("%w: API is %q, which is none of %q", tensor.ErrArgument, o.API, apis)
	case o.Driver != "" && !slices.Contains(drivers, o.Driver):
		return fmt.Errorf("%w: Driver is %q, which is none of %q", tensor.ErrArgument, o.Driver, drivers)
	case o.Library != "" && o.Driver != "" && o.Driver != "shared":
		return fmt.Errorf("%w: the %s driver takes no Library", tensor.ErrArgument, o.Driver)
	case o.Params < ParamsAuto || o.Params > ParamsImmediate:
		return fmt.Errorf("%w: Params is %d", tensor.ErrArgument, o.Params)
	case o.MemoryBudget < 0:
		return fmt.Errorf("%w: MemoryBudget is %d", tensor.ErrArgument, o.MemoryBudget)
	}
	return nil
}
