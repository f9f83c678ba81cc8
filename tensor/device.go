package tensor

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
)

// A Device holds tensors and runs ops on them. weft.Open returns the best one
// at hand; packages cpu and wgpu open a chosen one.
type Device engine.Device

func (d *Device) core() *engine.Device { return (*engine.Device)(d) }

// DeviceInfo describes a device.
type DeviceInfo struct {
	Name string // the adapter's or the processor's own name

	// Class is "cpu", "discrete GPU", "integrated GPU" or, for WebGPU that is
	// emulated on the CPU, "software adapter".
	Class string

	API      string   // "cpu", "vulkan", "metal", "d3d12", "opengl" or "browser"
	Driver   string   // "embedded", "shared" or "browser"; on the CPU, the instruction set
	Version  string   // of the system's driver, if known
	Features []string // optional abilities in use, such as "f16", "f64", "i64" and "subgroups"

	MaxBuffer int            // bytes in the largest tensor
	Limits    map[string]int // other limits, under their WebGPU names where they have one
}

// Info describes the device.
func (d *Device) Info() DeviceInfo {
	info := d.core().Info()
	return DeviceInfo{
		Name: info.Name, Class: string(info.Class), API: info.API, Driver: info.Driver, Version: info.Version,
		Features: slices.Clone(info.Features), MaxBuffer: info.MaxBuffer, Limits: maps.Clone(info.Limits),
	}
}

// String returns the device's name and kind, for people to read.
func (d *Device) String() string {
	info := d.core().Info()
	if info.Class == backend.CPU {
		return fmt.Sprintf("%s (cpu, %s)", info.Name, info.Driver)
	}
	return fmt.Sprintf("%s (%s, %s)", info.Name, info.Class, info.API)
}

// Notices lists, as sentences, the fallbacks that the device has taken: for a
// GPU or library that was passed over, a kernel that its compiler rejected, or a
// tuning cache that it could not write. Results are right regardless.
func (d *Device) Notices() []string { return d.core().Notices() }

// Memory counts a device's bytes.
type Memory struct {
	Live   int // held by tensors and running ops
	Pooled int // released, and kept for reuse
	Peak   int // the most that Live has been
}

// Memory returns the device's present use of memory.
func (d *Device) Memory() Memory {
	live, pooled, peak := d.core().Memory()
	return Memory{Live: live, Pooled: pooled, Peak: peak}
}

// Trim gives pooled memory back to the system.
func (d *Device) Trim() { d.core().Trim() }

// Sync waits until all ops called so far are done. It reports only a failure of
// the device: the error of an op stays with the tensors that depend on it.
func (d *Device) Sync(ctx context.Context) error { return d.core().Sync(ctx) }

// Close frees the device and all its tensors, after calls that other goroutines
// have under way. It may be repeated. Any later use fails with [ErrClosed].
func (d *Device) Close() error { return d.core().Close() }

// A TuningCache keeps the winners of tuning between runs of a program. By
// default a native program keeps them in the user's cache folder.
type TuningCache interface {
	// Load returns what was last saved, or nothing and no error at first.
	Load() ([]byte, error)

	// Save replaces the saved data atomically.
	Save(data []byte) error
}
