//go:build js

// Wasm is Weft's side of the benchmark in the browser.
package main

import (
	"context"
	"log"

	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/wasm"
	"github.com/weftgpu/weft/wgpu"
)

func main() {
	ctx := context.Background()
	dev, err := wgpu.Open(ctx, wgpu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var trial bench.Trial
	log.Fatal(wasm.Serve(map[string]any{
		"prepare": func(w struct {
			Op, Dtype, Layout string
			Shape             []int
		},
		) (err error) {
			work := bench.Work{Op: w.Op, Shape: w.Shape, DType: w.Dtype, Layout: w.Layout}
			trial, err = bench.Weft{Device: dev, Kernel: bench.Tuned}.Prepare(ctx, work)
			return err
		},
		"sample": func(at []int) ([]float64, error) { return trial.Sample(ctx, at) },
		"run": func(runs int) error {
			_, err := trial.Run(ctx, runs)
			return err
		},
		"close": func() { trial.Close() },
	}))
}
