//go:build js

package main

import (
	"context"
	"time"

	"github.com/weftgpu/weft/internal/apps/demo/race"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wasm"
)

// page answers the page's requests that need only the devices.
type page struct{ devices race.Devices }

type deviceReport struct {
	Info     tensor.DeviceInfo
	NoWebGPU string
	Notices  []string
}

func (p page) device() deviceReport {
	dev := p.devices.Main()
	report := deviceReport{Info: dev.Info(), Notices: dev.Notices()}
	if err := p.devices.NoWebGPU; err != nil {
		report.NoWebGPU = err.Error()
	}
	return report
}

type lineup struct {
	Entrants []race.Entrant
	Sizes    []int
}

func (p page) lineup() lineup { return lineup{p.devices.Entrants(), race.Sizes} }

// multiply reports each race.Result as progress.
func (p page) multiply(ctx context.Context) error {
	return race.Run(ctx, p.devices.Entrants(), time.Now().Add(race.Budget), func(r race.Result) error {
		return wasm.Progress(ctx, r)
	})
}
