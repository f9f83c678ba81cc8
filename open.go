package weft

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

// Open returns a hardware GPU if there is one, and else the CPU, which is
// faster than a software adapter. The caller closes it.
//
// The environment variable WEFT_DEVICE overrides the choice: "cpu" is the CPU,
// and "webgpu" is any WebGPU adapter, or an error if there is none. A setting
// that is wrong, such as a WEFT_WGPU_LIB that names no library, is an error too.
func Open(ctx context.Context) (*tensor.Device, error) {
	switch choice := os.Getenv("WEFT_DEVICE"); strings.ToLower(strings.TrimSpace(choice)) {
	case "":
		dev, err := wgpu.Open(ctx, wgpu.Options{HardwareOnly: true})
		if errors.Is(err, wgpu.ErrNoAdapter) {
			return cpu.Open(ctx, cpu.Options{})
		}
		return dev, err
	case "cpu":
		return cpu.Open(ctx, cpu.Options{})
	case "webgpu":
		return wgpu.Open(ctx, wgpu.Options{})
	default:
		return nil, fmt.Errorf("weft.Open: %w: WEFT_DEVICE is %q, and must be cpu or webgpu", tensor.ErrArgument, choice)
	}
}
