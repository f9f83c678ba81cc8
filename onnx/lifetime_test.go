package onnx_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// winding gives x + 3·w by way of a loop around a branch, which capture a weight and a value of the outer graph.
func winding() part {
	adding := []part{node("a = Add v wide"), outputs("a")}
	return model(13, inputs("x c"), weight("w", waves(1, 64)), weight("n", longs(3).in()), nodes("shape = Shape x", "wide = Expand w shape"),
		node("y = Loop n _ x", body(inputs("i go v"), branches("next = If c", adding, []part{outputs("w")}), outputs("go next"))), outputs("y"))
}

func TestCloseDuringRuns(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		m := load(t, dev, winding())
		var group, started sync.WaitGroup
		for worker := range 4 {
			started.Add(1)
			group.Go(func() {
				start := sync.OnceFunc(started.Done)
				defer start()
				for ; ; start() {
					got, err := run(t, dev, m, arrays{"x": zeros(1+worker%2, 64), "c": bools(1)})
					if err != nil {
						if !errors.Is(err, tensor.ErrClosed) {
							t.Error(err)
						}
						return
					}
					if !slices.EqualFunc(got["y"].values[:64], waves(1, 64).values, func(y, w float64) bool { return float32(y) == float32(3*w) }) {
						t.Errorf("y is %v", got["y"])
						return
					}
				}
			})
		}
		started.Wait()
		m.Close()
		if group.Wait(); dev.Memory().Live != 0 {
			t.Errorf("closing left %d bytes", dev.Memory().Live)
		}
	})
}

// A countdown is a context that ends once it has been asked so many times.
type countdown struct {
	context.Context
	mu     sync.Mutex
	left   int
	cancel context.CancelFunc
}

func (c *countdown) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.left--; c.left < 0 {
		c.cancel()
	}
	return c.Context.Err()
}

func TestARunThatIsCancelledAnywhereLeavesNoTrace(t *testing.T) {
	dev, given := testenv.CPU(t), arrays{"x": zeros(2, 64), "c": bools(1)}
	want, err := run(t, dev, load(t, dev, winding()), given)
	if err != nil {
		t.Fatal(err)
	}
	before := dev.Memory().Live
	for asked, finished := 0, false; !finished; asked++ {
		m := load(t, dev, winding())
		ctx, cancel := context.WithCancel(t.Context())
		inputs, s := ops.NewScope(t.Context(), dev), ops.NewScope(&countdown{Context: ctx, left: asked, cancel: cancel}, dev)
		_, err := m.Run(s, given.upload(inputs))
		if finished = err == nil; !finished && !errors.Is(err, context.Canceled) {
			t.Fatalf("after %d checks it gives %v", asked, err)
		}
		wantOutputs(t, dev, m, given, want)
		cancel()
		s.Close()
		inputs.Close()
		if m.Close(); dev.Memory().Live != before {
			t.Fatalf("after %d checks it leaves %d bytes", asked, dev.Memory().Live-before)
		}
	}
}
