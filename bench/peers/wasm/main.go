//go:build js

// Wasm is Weft's side of the benchmark in the browser.
package main

import (
	"context"
	"log"
	"syscall/js"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/apps/bench/model"
	"github.com/weftgpu/weft/internal/apps/bench/onnxmodel"
	"github.com/weftgpu/weft/internal/apps/bench/training"
	"github.com/weftgpu/weft/models/hub"
	"github.com/weftgpu/weft/wasm"
	"github.com/weftgpu/weft/wgpu"
)

func main() {
	ctx, weft := context.Background(), bench.Weft{Kernel: bench.Tuned}
	var trial bench.Trial
	log.Fatal(wasm.Serve(map[string]any{
		"open": func(webgpu bool) (err error) {
			if webgpu {
				weft.Device, err = wgpu.Open(ctx, wgpu.Options{})
			} else {
				weft.Device, err = cpu.Open(ctx, cpu.Options{})
			}
			return err
		},
		"prepare": func(w struct {
			Op, Dtype, Layout string
			Shape             []int
		},
		) (err error) {
			var contender bench.Contender = weft
			switch w.Op {
			case model.InBrowser.Name:
				mirror := js.Global().Get("location").Get("origin").String() + "/hub"
				files, err := hub.FS(ctx, model.InBrowser.Repo, hub.Options{Endpoint: mirror})
				if err != nil {
					return err
				}
				contender = model.Weft{Weft: weft, Model: model.InBrowser, Files: files}
			case onnxmodel.Op:
				if contender, err = fetchONNX(ctx, weft); err != nil {
					return err
				}
			case training.MLP.Name:
				contender = training.Weft{Weft: weft, Job: training.MLP}
			}
			trial, err = contender.Prepare(ctx, bench.Work{Op: w.Op, Shape: w.Shape, DType: w.Dtype, Layout: w.Layout})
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
