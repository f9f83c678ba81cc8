package weft

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

// Options say what a program needs of its device. The zero value needs nothing.
type Options struct {
	// Features lists what the device must have, by the names in
	// [tensor.DeviceInfo.Features]. A program that computes in float64 asks for
	// "f64", and one that computes in int64 for "i64"; the CPU has both. Tensors
	// of the other dtypes, f16 included, work on every device.
	Features []string
}

// Open returns a hardware GPU if there is one, and else the CPU, which is
// faster than a software adapter. The caller closes it. A GPU that does not
// open is passed over, and [tensor.Device.Notices] says why.
//
// The environment variable WEFT_DEVICE overrides the choice: "cpu" is the CPU,
// and "webgpu" is any WebGPU adapter, or an error if there is none. A setting
// that is wrong, such as a WEFT_WGPU_LIB that names no library, is an error too.
func Open(ctx context.Context) (*tensor.Device, error) { return OpenWith(ctx, Options{}) }

// OpenWith is [Open] for a program with needs. It passes over the GPUs that
// lack a feature, and fails with [tensor.ErrUnsupported] if the CPU does too.
func OpenWith(ctx context.Context, opts Options) (*tensor.Device, error) {
	for _, name := range opts.Features {
		if !slices.Contains(backend.Features[:], name) {
			return nil, fmt.Errorf("weft.OpenWith: %w: the feature %q is none of %q", tensor.ErrArgument, name, backend.Features)
		}
	}
	ctx = backend.WithRequired(ctx, opts.Features)
	switch choice := os.Getenv("WEFT_DEVICE"); strings.ToLower(strings.TrimSpace(choice)) {
	case "":
		dev, err := wgpu.Open(ctx, wgpu.Options{HardwareOnly: true})
		if errors.Is(err, wgpu.ErrNoAdapter) {
			return openCPU(ctx, opts, err)
		}
		return dev, err
	case "cpu":
		return openCPU(ctx, opts, errors.New("WEFT_DEVICE rules out a GPU"))
	case "webgpu":
		return wgpu.Open(ctx, wgpu.Options{})
	default:
		return nil, fmt.Errorf("weft.Open: %w: WEFT_DEVICE is %q, and must be cpu or webgpu", tensor.ErrArgument, choice)
	}
}

// openCPU is told why no GPU was opened.
func openCPU(ctx context.Context, opts Options, noGPU error) (*tensor.Device, error) {
	dev, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		return nil, err
	}
	for _, feature := range opts.Features {
		if !slices.Contains(dev.Info().Features, feature) {
			_ = dev.Close() // it holds nothing yet
			return nil, fmt.Errorf("weft.OpenWith: %s is %w, the CPU; %w", feature, tensor.ErrUnsupported, noGPU)
		}
	}
	if search, ok := errors.AsType[*backend.NotOpened](noGPU); ok {
		(*engine.Device)(dev).AddNotices(search.Notices...)
	}
	return dev, nil
}
