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
	s := search{opts: &opts}
	adapters, err := s.find(ctx)
	if err != nil {
		return nil, s.failure(err)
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

// A search is one look for adapters.
type search struct {
	opts    *Options
	notices []string // what it has passed over
}

func (s *search) passOver(what string, why error) {
	reason := strings.Join(strings.Fields(why.Error()), " ") // a driver's may take several lines
	s.notices = append(s.notices, fmt.Sprintf("Passed over %s: %s", what, strings.TrimSuffix(reason, ".")))
}

// failure is the error that a search ends with.
func (s *search) failure(err error) error {
	return fmt.Errorf("wgpu: %w", &backend.NotOpened{Err: err, Notices: s.notices})
}

// find returns at least one adapter, best first.
func (s *search) find(ctx context.Context) ([]driver.Adapter, error) {
	if ctx == nil {
		return nil, fmt.Errorf("%w: the context is nil", tensor.ErrArgument)
	}
	if err := cmp.Or(ctx.Err(), s.opts.validate()); err != nil {
		return nil, err
	}
	all, err := s.enumerate(ctx)
	if err != nil {
		return nil, err
	}
	return s.choose(all, backend.RequiredFrom(ctx))
}

// choose ranks the adapters that the options allow and that have the required
// features, and releases the others.
func (s *search) choose(all []driver.Adapter, required []string) ([]driver.Adapter, error) {
	var allowed []driver.Adapter
	var names []string
	var matched, lacking bool
	for _, a := range all {
		info := usable(a.Info(), s.opts)
		names = append(names, label(info))
		match := s.opts.matches(info)
		matched = matched || match
		if !match || s.opts.HardwareOnly && info.Class == backend.Software {
			a.Release()
		} else if err := checkFeatures(info, required); err != nil {
			lacking = true
			s.passOver(label(info), err)
			a.Release()
		} else {
			allowed = append(allowed, a)
		}
	}
	slices.SortStableFunc(allowed, func(a, b driver.Adapter) int { return s.opts.rank(a.Info()) - s.opts.rank(b.Info()) })
	found := strings.Join(names, ", ")
	switch {
	case len(allowed) > 0:
		return allowed, nil
	case !matched:
		return nil, fmt.Errorf("%w: no adapter has %s; found %s", tensor.ErrArgument, s.opts.wanted(), found)
	case lacking:
		return nil, fmt.Errorf("%s is %w: %w has it", strings.Join(required, " with "), tensor.ErrUnsupported, ErrNoAdapter)
	default:
		return nil, fmt.Errorf("%w in hardware; found only %s", ErrNoAdapter, found)
	}
}

func label(info driver.Info) string { return fmt.Sprintf("%s (%s)", info.Name, info.API) }

// checkFeatures names the first required feature that an adapter lacks.
func checkFeatures(info driver.Info, required []string) error {
	if slices.Contains(required, driver.F64) {
		// Shaders reach the bits of an f64 through a 64-bit integer.
		required = append(slices.Clip(required), driver.I64)
	}
	for _, feature := range required {
		switch {
		case slices.Contains(info.Features, feature):
		case slices.Contains(backend.LibraryAdds(info.Driver, info.API), feature):
			return fmt.Errorf("the embedded driver lacks %s, which wgpu-native 27 adds where the adapter has it", feature)
		default:
			return fmt.Errorf("it lacks %s", feature)
		}
	}
	return nil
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

// rank is lower for better adapters.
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
