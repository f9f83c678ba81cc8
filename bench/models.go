//go:build !js

package main

import (
	"context"
	"slices"

	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/apps/bench/model"
	"github.com/weftgpu/weft/internal/apps/bench/training"
	"github.com/weftgpu/weft/models/hub"
)

// chooseModels returns those that a command line's operands name.
func chooseModels(names []string) []model.Model {
	if len(names) == 0 || slices.Contains(names, "models") {
		return model.Native
	}
	return slices.DeleteFunc(slices.Clone(model.Native), func(m model.Model) bool { return !slices.Contains(names, m.Name) })
}

// chooseJobs is chooseModels for training.
func chooseJobs(names []string) []training.Job {
	if len(names) == 0 || slices.Contains(names, "training") {
		return training.Jobs
	}
	return slices.DeleteFunc(slices.Clone(training.Jobs), func(j training.Job) bool { return !slices.Contains(names, j.Name) })
}

// raceModels times some models and training jobs, on the CPU and in the browser.
func raceModels(ctx context.Context, runner *bench.Runner, f *field, chosen []model.Model, jobs []training.Job) (results []bench.Result, err error) {
	race := func(m interface{ Task() (bench.Task, error) }, contenders []bench.Contender) error {
		task, err := m.Task()
		if err != nil {
			return err
		}
		some := runner.Race(ctx, task, contenders...)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		for _, result := range some {
			runner.Progress(result)
		}
		results = append(results, some...)
		return nil
	}
	for _, m := range chosen {
		if f.processor != nil {
			files, err := hub.FS(ctx, m.Repo, hub.Options{Progress: cli.DownloadProgress()})
			if err != nil {
				return results, err
			}
			weft := model.Weft{Weft: bench.Weft{Device: f.processor, Kernel: bench.Tuned}, Model: m, Files: files}
			if err := race(m, append([]bench.Contender{weft}, f.remotesOn(f.processor.String())...)); err != nil {
				return results, err
			}
		}
		if page := f.pages[withoutWebGPU]; page != nil && m.Name == model.InBrowser.Name {
			if err := f.exportONNX(ctx, model.InBrowser); err != nil {
				return results, err
			}
			if err := race(model.InBrowser, f.remotesOn(page.device)); err != nil {
				return results, err
			}
		}
	}
	for _, job := range jobs {
		var contenders []bench.Contender
		if f.processor != nil {
			contenders = append([]bench.Contender{training.Weft{Weft: bench.Weft{Device: f.processor, Kernel: bench.Tuned}, Job: job}}, f.remotesOn(f.processor.String())...)
		}
		if page := f.pages[withWebGPU]; page != nil && job.Name == training.MLP.Name {
			contenders = append(contenders, f.remotesOn(page.device)...)
		}
		if err := race(job, contenders); err != nil {
			return results, err
		}
	}
	return results, nil
}
