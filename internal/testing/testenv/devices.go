package testenv

import (
	"context"
	"errors"
	"runtime"
	"testing"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

// CPU opens the CPU for the length of a test.
func CPU(t testing.TB) *tensor.Device {
	t.Helper()
	dev, err := cpu.Open(t.Context(), cpu.Options{TuningCache: untuned{}})
	return keep(t, dev, err)
}

// WebGPU opens the default adapter and driver for the length of a test.
func WebGPU(t testing.TB) *tensor.Device {
	t.Helper()
	return WebGPUWith(t.Context(), t, wgpu.Options{})
}

// WebGPUWith is WebGPU with options, and with a context that may carry a
// downgrade. It finds the library for the shared driver.
func WebGPUWith(ctx context.Context, t testing.TB, o wgpu.Options) *tensor.Device {
	t.Helper()
	if o.Driver == "shared" && o.Library == "" {
		o.Library = SharedLibrary(t)
	}
	if o.TuningCache == nil {
		o.TuningCache = untuned{}
	}
	dev, err := wgpu.Open(ctx, o)
	if errors.Is(err, wgpu.ErrNoAdapter) {
		Need(t, err)
	}
	return keep(t, dev, err)
}

// Drivers names the WebGPU drivers of this platform.
func Drivers() []string {
	if runtime.GOOS == "js" {
		return []string{"browser"}
	}
	return []string{"embedded", "shared"}
}

// EachDevice runs a subtest on the CPU, and one on each driver.
func EachDevice(t *testing.T, test func(t *testing.T, dev *tensor.Device)) {
	t.Helper()
	t.Run("cpu", func(t *testing.T) { test(t, CPU(t)) })
	for _, driver := range Drivers() {
		t.Run(driver, func(t *testing.T) { test(t, WebGPUWith(t.Context(), t, wgpu.Options{Driver: driver})) })
	}
}

func keep(t testing.TB, dev *tensor.Device, err error) *tensor.Device {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := dev.Close(); err != nil {
			t.Errorf("closing %v: %v", dev, err)
		}
	})
	return dev
}

// untuned is a tuning cache that keeps nothing, so that tests neither depend on
// the user's cache nor change it.
type untuned struct{}

func (untuned) Load() ([]byte, error) { return nil, nil }
func (untuned) Save([]byte) error     { return nil }
