package training

import (
	"testing"

	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/tensor"
)

// smallBatches spare a software adapter most of the benchmark's work.
var smallBatches = map[string]int{MLP.Name: 16, ResNet.Name: 4, GPT.Name: 1}

func TestTwentyStepsGivePyTorchsLosses(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		for _, job := range Jobs {
			t.Run(job.Name, func(t *testing.T) {
				job.Batch = smallBatches[job.Name]
				task, err := job.Task()
				if err != nil {
					t.Fatal(err)
				}
				started, err := Weft{bench.Weft{Device: dev}, job}.Prepare(t.Context(), task.Work)
				if err != nil {
					t.Fatal(err)
				}
				defer started.Close()
				got, err := started.Sample(t.Context(), task.Judge.Positions())
				if err != nil {
					t.Fatal(err)
				}
				worst, err := task.Judge.Check(got)
				if err != nil {
					t.Fatal(err)
				}
				if recordings := started.(trial).run.program.Recordings(); len(got) != 20 || recordings != 1 {
					t.Fatalf("%d steps took %d recordings", len(got), recordings)
				}
				if got[19] > got[3]-0.05 {
					t.Errorf("the loss of one batch went only from %v to %v, which would hide a wrong gradient", got[3], got[19])
				}
				t.Logf("the losses differ by at most %.1e", worst)
			})
		}
	})
}

func BenchmarkStep(b *testing.B) {
	for _, job := range Jobs {
		b.Run(job.Name, func(b *testing.B) {
			run, err := job.Start(b.Context(), testenv.CPU(b))
			if err == nil {
				defer run.Close()
				_, err = run.Step(b.Context())
			}
			for err == nil && b.Loop() {
				_, err = run.Step(b.Context())
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
