package ops_test

import (
	"context"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

func TestTuneRacesEachRowOpOnce(t *testing.T) {
	cache, ctx := new(memoryCache), backend.WithDowngrade(t.Context(), backend.Downgrade{Class: backend.Discrete})
	s := scope(t, testenv.WebGPUWith(ctx, t, wgpu.Options{TuningCache: cache}))
	x, sums := whole(s, 1, 2, 96), s.Zeros(dtype.F32, 2)
	tunings, err := ops.Tune(s, ops.PlanOptions{MaxAlgorithms: 2, Repeats: 1}, func(s *ops.Scope) {
		for range 2 {
			s.Softmax(x, -1)
			s.LayerNorm(x, ops.NormOptions{})
			s.ArgMax(x, -1)
			must(t, s.AddAssign(sums, s.Sum(x, -1)))
		}
	})
	must(t, err)
	stored, err := cache.Load()
	must(t, err)

	problems := []string{"softmax", "norm", "reduce argmax", "reduce sum"}
	if len(tunings) != len(problems) {
		t.Fatalf("tuned %+v, want %q", tunings, problems)
	}
	for i, tuning := range tunings {
		if !strings.HasPrefix(tuning.Problem, problems[i]) || len(tuning.Timings) != 2 || tuning.Timings[1].Err != nil {
			t.Fatalf("tuning %d is %+v, want two sound algorithms for %s", i, tuning, problems[i])
		}
		if entry := tuning.Problem + "\t" + tuning.Timings[0].Name + "\n"; !strings.Contains(string(stored), entry) {
			t.Errorf("the cache lacks %q:\n%s", entry, stored)
		}
	}
	once := s.Sum(x, -1)
	expect(t, sums, read(t, s.Add(once, once))...)
}

func TestTuneReportsWhatStopsIt(t *testing.T) {
	dev, _ := spyDevice(t, engine.Config{})
	s := scope(t, dev)
	a := s.Ones(dtype.F32, 8, 8)
	_, err := ops.Tune(s, quickly, func(s *ops.Scope) { s.MatMul(a, a.View(4, 16)) })
	expectError(t, err, tensor.ErrShape)

	_, err = ops.Tune(s, quickly, nil)
	expectError(t, err, tensor.ErrArgument)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cancellable := ops.NewScope(ctx, dev)
	defer cancellable.Close()
	_, err = ops.Tune(cancellable, ops.PlanOptions{Repeats: 1, Progress: func(int, int) { cancel() }}, func(s *ops.Scope) { s.MatMul(a, a) })
	expectError(t, err, context.Canceled)
}
