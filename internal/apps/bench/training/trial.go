package training

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/tensor"
)

// lossesJSON is what bench/peers/python/training.py prints: PyTorch's first losses, by job
// and batch size.
//
//go:embed losses.json
var lossesJSON []byte

// tolerance bounds the difference of each loss from PyTorch's.
const tolerance = 1e-3

// Task returns the job's work, to be held against the losses stored from PyTorch.
func (j Job) Task() (bench.Task, error) {
	var stored map[string]losses
	err := json.Unmarshal(lossesJSON, &stored)
	want := stored[fmt.Sprint(j.Name, " ", j.Batch)]
	if err == nil && want == nil {
		err = fmt.Errorf("losses.json has nothing for %s with a batch of %d", j.Name, j.Batch)
	}
	return bench.Task{Work: bench.Work{Op: j.Name, Shape: []int{j.Batch}, DType: "f32"}, Judge: want, Amount: 1, Unit: "steps/s"}, err
}

// losses are those of a run's first steps.
type losses []float64

// Positions implements [bench.Judge].
func (l losses) Positions() (steps []int) {
	for step := range l {
		steps = append(steps, step)
	}
	return steps
}

// Check implements [bench.Judge].
func (l losses) Check(got []float64) (worst float64, err error) {
	if len(got) != len(l) {
		return 0, fmt.Errorf("%d losses came back for %d steps", len(got), len(l))
	}
	for step, want := range l {
		if worst = max(worst, math.Abs(got[step]-want)); !(worst <= tolerance) {
			return 0, fmt.Errorf("its loss at step %d is %.5f, and PyTorch's was %.5f", step, got[step], want)
		}
	}
	return worst, nil
}

// Weft is this library at one job.
type Weft struct {
	bench.Weft
	Job Job
}

// Prepare implements [bench.Contender].
func (c Weft) Prepare(ctx context.Context, _ bench.Work) (bench.Trial, error) {
	run, err := c.Job.Start(ctx, c.Device)
	if err != nil {
		return nil, err
	}
	return trial{run, c.Job, c.Device}, nil
}

// A trial keeps its data on the device, and reads each step's loss, as the peers do.
type trial struct {
	run *Run
	job Job
	dev *tensor.Device
}

// Sample returns the losses of as many steps as there are positions.
func (t trial) Sample(ctx context.Context, at []int) (values []float64, err error) {
	values = make([]float64, len(at))
	for step := 0; step < len(at) && err == nil; step++ {
		values[step], err = t.run.Step(ctx)
	}
	return values, err
}

func (t trial) Run(ctx context.Context, n int) (time.Duration, error) {
	start := time.Now()
	_, err := t.Sample(ctx, make([]int, n))
	return time.Since(start), err
}

// PeakMemory implements [bench.Weigher]. It takes two steps on a CPU device of their own.
// As for PyTorch, memory that is free for reuse does not count.
func (t trial) PeakMemory(ctx context.Context) (int, error) {
	if t.dev.Info().API != "cpu" {
		return 0, nil
	}
	dev, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		return 0, err
	}
	defer dev.Close()
	if t.run, err = t.job.Start(ctx, dev); err == nil {
		_, err = t.Run(ctx, 2)
	}
	return dev.Memory().Peak, err
}

func (t trial) Close() {
	t.run.Close()
	t.dev.Trim()
}
