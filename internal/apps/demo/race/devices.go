package race

import (
	"context"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

// The names of the devices in entrants and results.
const (
	WebGPU = "WebGPU"
	CPU    = "CPU"
)

// Devices is what the demo runs on.
type Devices struct {
	CPU      *tensor.Device
	WebGPU   *tensor.Device // the best adapter, even a software one; nil if there is none
	NoWebGPU error          // why it is nil
}

// OpenDevices opens the CPU and, if it can, WebGPU.
func OpenDevices(ctx context.Context) (d Devices, err error) {
	if d.CPU, err = cpu.Open(ctx, cpu.Options{}); err != nil {
		return d, err
	}
	d.WebGPU, d.NoWebGPU = wgpu.Open(ctx, wgpu.Options{})
	return d, nil
}

// Main returns the WebGPU device if there is one, else the CPU.
func (d Devices) Main() *tensor.Device {
	if d.WebGPU != nil {
		return d.WebGPU
	}
	return d.CPU
}

// Emulated reports whether the main device is a software adapter.
func (d Devices) Emulated() bool { return d.Main().Info().Class == string(backend.Software) }

// Close closes the devices.
func (d Devices) Close() {
	_ = d.CPU.Close()
	if d.WebGPU != nil {
		_ = d.WebGPU.Close()
	}
}
