package wgpu

import (
	"context"
	"fmt"
	"slices"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu/internal/driver"
)

// Open returns a device on the first of [Adapters], which is a software adapter
// if there is no other. Each call makes a device of its own, also after an
// earlier one was lost.
func Open(ctx context.Context, opts Options) (*tensor.Device, error) {
	gpu, info, err := openDriver(ctx, &opts)
	if err != nil {
		return nil, fmt.Errorf("wgpu: %w", err)
	}
	d, err := newDevice(gpu, info, &opts, backend.DowngradeFrom(ctx))
	if err != nil {
		return nil, fmt.Errorf("wgpu: opening %s: %w", info.Name, err)
	}
	return d.public(&opts), nil
}

func (d *device) public(opts *Options) *tensor.Device {
	return (*tensor.Device)(engine.NewDevice(d, engine.Config{MemoryBudget: opts.MemoryBudget, TuningCache: opts.TuningCache}))
}

// openDriver opens the best adapter that works.
func openDriver(ctx context.Context, opts *Options) (driver.Device, driver.Info, error) {
	adapters, err := findAdapters(ctx, opts)
	if err != nil {
		return nil, driver.Info{}, err
	}
	defer releaseAll(adapters)
	var first error
	for _, a := range adapters {
		gpu, err := openAdapter(ctx, a, opts)
		if err == nil {
			return gpu, a.Info(), nil
		}
		if first == nil {
			first = fmt.Errorf("opening %s: %w", a.Info().Name, err)
		}
	}
	return nil, driver.Info{}, first
}

func openAdapter(ctx context.Context, a driver.Adapter, opts *Options) (driver.Device, error) {
	if info := a.Info(); opts.Params == ParamsImmediate && !slices.Contains(info.Features, driver.Immediates) {
		return nil, fmt.Errorf("push constants and immediates are %w through the %s driver", tensor.ErrUnsupported, info.Driver)
	}
	return a.Open(ctx)
}

func releaseAll[T driver.Object](objects []T) {
	for _, o := range objects {
		o.Release()
	}
}
