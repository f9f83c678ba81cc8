package wgpu

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu/internal/driver"
)

// Adapters describes the adapters that the options allow, best first, without
// opening any. Where there is none it fails just as [Open] would.
func Adapters(ctx context.Context, opts Options) ([]tensor.DeviceInfo, error) {
	adapters, err := findAdapters(ctx, &opts)
	if err != nil {
		return nil, fmt.Errorf("wgpu: %w", err)
	}
	defer releaseAll(adapters)
	infos := make([]tensor.DeviceInfo, len(adapters))
	for i, a := range adapters {
		info := describe(usable(a.Info(), &opts))
		infos[i] = tensor.DeviceInfo{
			Name: info.Name, Class: string(info.Class), API: info.API, Driver: info.Driver, Version: info.Version,
			Features: info.Features, MaxBuffer: info.MaxBuffer, Limits: info.Limits,
		}
	}
	return infos, nil
}

// findAdapters returns at least one adapter, best first.
func findAdapters(ctx context.Context, opts *Options) ([]driver.Adapter, error) {
	if ctx == nil {
		return nil, fmt.Errorf("%w: the context is nil", tensor.ErrArgument)
	}
	if err := cmp.Or(ctx.Err(), opts.validate()); err != nil {
		return nil, err
	}
	all, err := enumerate(ctx, opts)
	if err != nil {
		return nil, err
	}
	return choose(all, opts)
}

// choose ranks the adapters that the options allow, and releases the others.
func choose(all []driver.Adapter, opts *Options) ([]driver.Adapter, error) {
	var ranked [3][]driver.Adapter
	var names []string
	matched := false
	for _, a := range all {
		info := a.Info()
		names = append(names, fmt.Sprintf("%s (%s)", info.Name, info.API))
		match := opts.matches(info)
		matched = matched || match
		if match && (!opts.HardwareOnly || info.Class != backend.Software) {
			rank := opts.rank(info)
			ranked[rank] = append(ranked[rank], a)
		} else {
			a.Release()
		}
	}
	allowed, found := slices.Concat(ranked[:]...), strings.Join(names, ", ")
	switch {
	case !matched:
		return nil, fmt.Errorf("%w: no adapter has %s; found %s", tensor.ErrArgument, opts.wanted(), found)
	case len(allowed) == 0:
		return nil, fmt.Errorf("%w in hardware; found only %s", ErrNoAdapter, found)
	}
	return allowed, nil
}

func (o *Options) matches(info driver.Info) bool {
	return (o.API == "" || o.API == info.API) &&
		strings.Contains(strings.ToLower(info.Name), strings.ToLower(o.Adapter))
}

// wanted puts into words what matches asks for.
func (o *Options) wanted() string {
	var parts []string
	if o.Adapter != "" {
		parts = append(parts, fmt.Sprintf("%q in its name", o.Adapter))
	}
	if o.API != "" {
		parts = append(parts, "the API "+o.API)
	}
	return strings.Join(parts, " and ")
}

// rank is 0, 1 or 2, and lower for better adapters.
func (o *Options) rank(info driver.Info) int {
	switch {
	case info.Class == backend.Software:
		return 2
	case (info.Class == backend.Integrated) == o.LowPower:
		return 0
	default:
		return 1
	}
}
