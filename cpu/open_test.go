package cpu_test

import (
	"context"
	"errors"
	"testing"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/tensor"
)

func TestOpenRefuses(t *testing.T) {
	for _, options := range []cpu.Options{{Threads: -1}, {MemoryBudget: -1}} {
		if _, err := cpu.Open(t.Context(), options); !errors.Is(err, tensor.ErrArgument) {
			t.Errorf("%+v: got %v", options, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := cpu.Open(ctx, cpu.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("with a cancelled context: got %v", err)
	}
}

func TestOpenHonoursThreads(t *testing.T) {
	dev, err := cpu.Open(t.Context(), cpu.Options{Threads: 5})
	if err != nil {
		t.Fatal(err)
	}
	defer dev.Close()
	if got := dev.Info().Limits["threads"]; got != 5 {
		t.Errorf("got %d threads", got)
	}
}
