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

// Open returns a device on the first of [Adapters] that opens, which is a
// software adapter if there is no other. [tensor.Device.Notices] names those
// that it passed over. Each call makes a device of its own, also after an
// earlier one was lost.
func Open(ctx context.Context, opts Options) (*tensor.Device, error) {
	s := search{opts: &opts}
	adapters, err := s.find(ctx)
	if err != nil {
		return nil, s.failure(err)
	}
	defer releaseAll(adapters)
	dev, err := s.openFirst(ctx, adapters)
	if err != nil {
		return nil, s.failure(err)
	}
	return dev, nil
}

func (s *search) openFirst(ctx context.Context, adapters []driver.Adapter) (*tensor.Device, error) {
	failure := fmt.Errorf("push constants and immediates are %w through the %s driver", tensor.ErrUnsupported, adapters[0].Info().Driver)
	for _, a := range adapters {
		info := a.Info()
		if s.opts.Params == ParamsImmediate && !slices.Contains(info.Features, driver.Immediates) {
			continue
		}
		d, err := openAdapter(ctx, a, s.opts)
		switch {
		case err == nil:
			dev := d.public(s.opts)
			(*engine.Device)(dev).AddNotices(slices.Concat(s.notices, info.Notices)...)
			return dev, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		}
		s.passOver(label(info), fmt.Errorf("it does not open: %w", err))
		failure = fmt.Errorf("%w opens", ErrNoAdapter)
	}
	return nil, failure
}

func openAdapter(ctx context.Context, a driver.Adapter, opts *Options) (*device, error) {
	gpu, err := a.Open(ctx)
	if err != nil {
		return nil, err
	}
	return newDevice(gpu, a.Info(), opts, backend.DowngradeFrom(ctx))
}

func (d *device) public(opts *Options) *tensor.Device {
	return (*tensor.Device)(engine.NewDevice(d, engine.Config{MemoryBudget: opts.MemoryBudget, TuningCache: opts.TuningCache}))
}

func releaseAll[T driver.Object](objects []T) {
	for _, o := range objects {
		o.Release()
	}
}
