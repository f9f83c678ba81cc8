//go:build js

package main

import (
	"context"
	"time"

	"github.com/weftgpu/weft/internal/apps/demo/race"
	"github.com/weftgpu/weft/wasm"
)

type lineup struct {
	Entrants []race.Entrant
	Sizes    []int
}

func (p *page) lineup() lineup { return lineup{p.devices.Entrants(), race.Sizes} }

// multiply reports each race.Result as progress.
func (p *page) multiply(ctx context.Context) error {
	return race.Run(ctx, p.devices.Entrants(), time.Now().Add(race.Budget), func(r race.Result) error {
		return wasm.Progress(ctx, r)
	})
}
