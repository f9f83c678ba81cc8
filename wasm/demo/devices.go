//go:build js

package main

import (
	"context"
	"errors"
	"time"

	"github.com/weftgpu/weft/internal/apps/demo/race"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

var errNoAnswer = errors.New("the browser did not answer the request for a GPU: reload the page to ask again")

// connect opens the devices, unless they are open and still work, and reports
// whether it has replaced a lost one. The browser has so many milliseconds to
// offer a GPU.
func (p *page) connect(ctx context.Context, patience float64) (replaced bool, err error) {
	if replaced = p.lost(ctx); !replaced && p.devices.CPU != nil {
		return false, nil
	}
	// Being stopped halfway must not leave the page on the CPU for good.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Duration(patience)*time.Millisecond)
	defer cancel()
	devices, err := race.OpenDevices(ctx)
	if err != nil {
		return false, err
	}
	if errors.Is(devices.NoWebGPU, context.DeadlineExceeded) {
		devices.NoWebGPU = errNoAnswer
	}
	if replaced {
		p.closeModel()
		p.devices.Close()
	}
	p.devices, p.replaced = devices, replaced
	return replaced, nil
}

// lost sends a number to the GPU and back, since only work reveals a loss.
func (p *page) lost(ctx context.Context) bool {
	if p.devices.WebGPU == nil {
		return false
	}
	s := ops.NewScope(ctx, p.devices.WebGPU)
	defer s.Close()
	_, err := tensor.Read[float32](ctx, ops.FromSlice(s, []float32{1}))
	return errors.Is(err, tensor.ErrDeviceLost)
}

type deviceReport struct {
	Info     tensor.DeviceInfo
	NoWebGPU string
	Replaced bool
	Notices  []string
}

func (p *page) device() deviceReport {
	dev := p.devices.Main()
	report := deviceReport{Info: dev.Info(), Replaced: p.replaced, Notices: dev.Notices()}
	if err := p.devices.NoWebGPU; err != nil {
		report.NoWebGPU = err.Error()
	}
	return report
}
