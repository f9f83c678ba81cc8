package cpu

import (
	"context"
	"fmt"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/tensor"
)

// Options configures a device. The zero value is the default.
type Options struct {
	// Threads is the most threads that one op uses, the caller's included.
	// Zero follows GOMAXPROCS, also when that changes.
	Threads int

	// MemoryBudget is the most bytes that the device's tensors may hold. Past
	// it an op fails with [tensor.ErrOutOfMemory]. With zero, only the machine's
	// memory is the limit.
	MemoryBudget int

	// TuningCache keeps the winners of tuning. If it is nil they go to a file
	// in the user's cache folder, where there is one.
	TuningCache tensor.TuningCache
}

// Open returns a new device that computes on the processor. The caller closes it.
func Open(ctx context.Context, options Options) (*tensor.Device, error) {
	switch {
	case options.Threads < 0:
		return nil, fmt.Errorf("cpu.Open: %w: Threads is %d", tensor.ErrArgument, options.Threads)
	case options.MemoryBudget < 0:
		return nil, fmt.Errorf("cpu.Open: %w: MemoryBudget is %d", tensor.ErrArgument, options.MemoryBudget)
	case ctx == nil:
		return nil, fmt.Errorf("cpu.Open: %w: the context is nil", tensor.ErrArgument)
	case ctx.Err() != nil:
		return nil, fmt.Errorf("cpu.Open: %w", ctx.Err())
	}
	config := engine.Config{MemoryBudget: options.MemoryBudget, TuningCache: options.TuningCache}
	return (*tensor.Device)(engine.NewDevice(newDevice(options.Threads), config)), nil
}
