package wgpu

import (
	"context"
	"time"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu/internal/driver"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

// The tests live in package wgpu_test, since internal/testing/testenv imports this one.

type Backend = device

const (
	Chunk        = chunk
	MaxGroups    = maxGroups
	MaxInFlight  = maxInFlight
	MaxParams    = maxParams
	DispatchTime = dispatchTime
	BatchTime    = batchTime
)

var (
	PackParams = packParams
	IsLarge    = isLarge
)

// OpenDriver opens the best adapter, with no backend over it.
func OpenDriver(ctx context.Context, opts *Options) (driver.Device, driver.Info, error) {
	adapters, err := (&search{opts: opts}).find(ctx)
	if err != nil {
		return nil, driver.Info{}, err
	}
	defer releaseAll(adapters)
	gpu, err := adapters[0].Open(ctx)
	return gpu, adapters[0].Info(), err
}

// Choose also returns the notices of its search.
func Choose(all []driver.Adapter, opts *Options, required ...string) ([]driver.Adapter, []string, error) {
	s := search{opts: opts}
	chosen, err := s.choose(all, required)
	return chosen, s.notices, err
}

func NewBackend(gpu driver.Device, info driver.Info, opts Options, to backend.Downgrade) (*Backend, error) {
	return newDevice(gpu, info, &opts, to)
}

func (d *device) Public() *tensor.Device { return d.public(&Options{}) }

func (d *device) Build(ctx context.Context, p *plan.Plan) (backend.Kernel, error) {
	return d.build(ctx, p)
}

func (d *device) DeclareParams(source string, size int) (string, bool) {
	return d.declareParams(source, size)
}

// Flush submits the open batch of a quiet device.
func (d *device) Flush(ctx context.Context) error { return d.flush(ctx) }

func (d *device) KeepPipelines(n int) { d.pipelines.limit = n }

func (d *device) SetClock(now func() time.Time) { d.now = now }

// OpenWork returns the work in the batch that a driver's Submit is being given.
func (d *device) OpenWork() int64 { return d.batch.work }

func (d *device) MeasureSpeed(ctx context.Context) error { return d.measureSpeed(ctx) }

// SkipSelfTests is for a driver that computes nothing.
func (d *device) SkipSelfTests() { d.selfTests.byFamily = nil }

func (d *device) Caps() plan.Caps { return d.caps }
