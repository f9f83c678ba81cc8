package wgpu

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/wgpu/internal/driver"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

const (
	// maxBinding keeps a byte's index within a binding an i32, at any alignment.
	maxBinding = 1<<31 - 256

	// maxBindings is the number of bits in a signature's mask.
	maxBindings = 32
)

// usable returns the part of an adapter that the backend will use.
func usable(info driver.Info, opts *Options) driver.Info {
	l := &info.Limits
	l.Buffer &^= 15
	l.Binding = min(l.Binding, l.Buffer, maxBinding) &^ 15
	l.Bindings = min(l.Bindings, maxBindings)
	if opts.Params == ParamsUniform {
		return without(info, driver.Immediates)
	}
	return without(info)
}

// without also puts the remaining features in order.
func without(info driver.Info, features ...string) driver.Info {
	info.Features = slices.DeleteFunc(slices.Sorted(slices.Values(info.Features)), func(f string) bool {
		return slices.Contains(features, f)
	})
	if !slices.Contains(info.Features, driver.Immediates) {
		info.Limits.Immediate = 0
	}
	return info
}

func downgraded(info driver.Info, to backend.Downgrade) driver.Info {
	l := &info.Limits
	l.Buffer = lower(l.Buffer, to.MaxBuffer)
	l.Binding = lower(l.Binding, to.MaxBinding)
	l.Bindings = lower(l.Bindings, to.MaxBindings)
	l.Workgroups = lower(l.Workgroups, to.MaxWorkgroups)
	l.Invocations = lower(l.Invocations, to.MaxInvocations)
	l.WorkgroupBytes = lower(l.WorkgroupBytes, to.MaxSharedMemory)
	info.Class = cmp.Or(to.Class, info.Class)
	info.FXC = info.FXC || to.FXC
	return without(info, to.Without...)
}

// lower returns the lesser of two limits, of which the second may be unset.
func lower[T int | int64](limit, to T) T { return min(limit, cmp.Or(to, limit)) }

// largeIntegrated holds parts of the names of integrated GPUs that are built like
// discrete ones: all of Apple's and NVIDIA's, and AMD's Strix Halo.
var largeIntegrated = []string{"apple", "nvidia", "8040s", "8050s", "8060s", "gfx1151", "strix_halo"}

// isLarge goes by the name, since WebGPU does not tell how many cores a GPU has.
// A measurement would let the choice of kernels, and so their rounding, vary from
// run to run.
func isLarge(info driver.Info) bool {
	name := strings.ToLower(info.Name)
	named := slices.ContainsFunc(largeIntegrated, func(part string) bool { return strings.Contains(name, part) })
	return info.Class == backend.Discrete || info.Class == backend.Integrated && named
}

func capabilities(info driver.Info) plan.Caps {
	has := func(feature string) bool { return slices.Contains(info.Features, feature) }
	adds := backend.LibraryAdds(info.Driver, info.API)
	return plan.Caps{
		Class:           info.Class,
		Large:           isLarge(info),
		Browser:         info.API == "browser",
		FXC:             info.FXC,
		MaxBinding:      info.Limits.Binding,
		BindingAlign:    info.Limits.StorageAlign,
		MaxBindings:     info.Limits.Bindings,
		MaxWorkgroups:   info.Limits.Workgroups,
		MaxInvocations:  info.Limits.Invocations,
		MaxSharedMemory: info.Limits.WorkgroupBytes,
		MaxWork:         maxWork,
		Subgroups:       has(driver.Subgroups),
		F16:             has(driver.F16),
		F64:             has(driver.F64),
		I64:             has(driver.I64),
		PackedDot:       has(driver.PackedDot),
		LibraryF64:      slices.Contains(adds, driver.F64),
		LibraryI64:      slices.Contains(adds, driver.I64),
	}
}

func describe(info driver.Info) backend.Info {
	l := info.Limits
	return backend.Info{
		Name: info.Name, Class: info.Class, API: info.API, Driver: info.Driver, Version: info.Version,
		Features:  info.Features,
		MaxBuffer: l.Buffer,
		Limits: map[string]int{
			"maxBufferSize":                     l.Buffer,
			"maxStorageBufferBindingSize":       l.Binding,
			"maxStorageBuffersPerShaderStage":   l.Bindings,
			"minStorageBufferOffsetAlignment":   l.StorageAlign,
			"maxComputeWorkgroupsPerDimension":  l.Workgroups,
			"maxComputeInvocationsPerWorkgroup": l.Invocations,
			"maxComputeWorkgroupStorageSize":    l.WorkgroupBytes,
			"maxImmediateSize":                  l.Immediate,
		},
	}
}
