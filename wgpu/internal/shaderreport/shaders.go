package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

// A profile is a kind of adapter that the planner picks kernels for.
type profile struct {
	name  string
	class backend.Class
	fxc   bool // Direct3D 12 without DXC
}

var profiles = []profile{
	{name: "discrete", class: backend.Discrete},
	{name: "integrated", class: backend.Integrated},
	{name: "fxc-discrete", class: backend.Discrete, fxc: true},
	{name: "fxc-integrated", class: backend.Integrated, fxc: true},
	{name: "fxc-software", class: backend.Software, fxc: true}, // WARP, which Windows has where there is no GPU
}

// A driver is a build of wgpu-native, named by the version of its naga.
type driver struct {
	naga     string
	features bool // whether it offers push constants, subgroups and the optional types
	measured bool // whether its shaders go on to AMD's compiler
}

// The embedded driver holds 22 only on arm64 Linux, where few Radeons are.
var drivers = []driver{
	{naga: "0.19", measured: true},
	{naga: "22"},
	{naga: "27", features: true, measured: true},
}

// caps returns limits that desktop adapters have under every API.
func (s *sample) caps(p profile, d driver) plan.Caps {
	modern := d.features && !p.fxc
	return plan.Caps{
		Class: p.class, Large: p.class == backend.Discrete, FXC: p.fxc,
		MaxBinding: cmp.Or(s.binding, 1<<30), BindingAlign: 256, MaxBindings: 16, MaxWorkgroups: 65535,
		MaxInvocations: 1024, MaxSharedMemory: 32 << 10, MaxWork: 1 << 35,
		Subgroups: modern, F16: modern, F64: modern, I64: modern, PackedDot: d.features,
	}
}

// A shader is one source as one driver is given it.
type shader struct {
	sample   string
	kernel   string    // the planner's name for it
	profiles []profile // those that pick it
	driver   driver
	source   string
	buffers  int // how many storage buffers it binds
	floor    int // see sample
	file     string
}

func (s *shader) goesToFXC() bool {
	return slices.ContainsFunc(s.profiles, func(p profile) bool { return p.fxc })
}

// goesToRADV reports whether AMD's compiler measures the shader.
func (s *shader) goesToRADV() bool {
	return s.driver.measured && slices.ContainsFunc(s.profiles, func(p profile) bool { return p.class != backend.Software })
}

// shadersOf plans a sample for each profile and driver. A shader that several
// profiles or dispatches share is listed once.
func shadersOf(s sample, profiles []profile, drivers []driver) ([]*shader, error) {
	var all []*shader
	for _, p := range profiles {
		for _, d := range drivers {
			planned, err := planFor(s, p, d)
			if err != nil {
				return nil, fmt.Errorf("%s for %s: %w", s.name, p.name, err)
			}
			for _, next := range planned {
				i := slices.IndexFunc(all, func(old *shader) bool { return old.driver == d && old.source == next.source })
				if i < 0 {
					next.file = fileName(next, all)
					all = append(all, next)
					continue
				}
				all[i].profiles = slices.Compact(append(all[i].profiles, p))
				all[i].floor = max(all[i].floor, next.floor)
			}
		}
	}
	return all, nil
}

// planFor returns a shader for each dispatch of a sample. The one with the most
// work is held to the sample's floor, unless it was chosen for FXC's sake.
func planFor(s sample, p profile, d driver) ([]*shader, error) {
	caps := s.caps(p, d)
	if s.source != nil {
		return customShader(s, p, d, caps.F64)
	}
	lowered, err := plan.Lower(&s.op, caps)
	switch {
	case errors.Is(err, backend.ErrUnsupported) && s.op.In[0].DType.Size() == 8 && !caps.F64:
		return nil, nil
	case errors.Is(err, backend.ErrDecompose) && p.fxc:
		return nil, nil // other samples stand for its parts
	case err != nil:
		return nil, err
	}
	var shaders []*shader
	heaviest := 0
	for i, dispatch := range lowered.Dispatches {
		source, err := dispatch.Shader.Source()
		if err != nil {
			return nil, err
		}
		shaders = append(shaders, &shader{
			sample: s.name, kernel: dispatch.Shader.Name, profiles: []profile{p}, driver: d,
			source: source + d.declareParams(len(dispatch.Params)), buffers: len(dispatch.Bindings),
		})
		if dispatch.Work > lowered.Dispatches[heaviest].Work {
			heaviest = i
		}
	}
	if !p.fxc {
		shaders[heaviest].floor = s.floor
	}
	return shaders, nil
}

// customShader returns the one shader of a sample that has a source, if the device can run it.
func customShader(s sample, p profile, d driver, hasF64 bool) ([]*shader, error) {
	source, err := s.source()
	if err != nil || strings.Contains(source, "f64") && !hasF64 {
		return nil, err
	}
	return []*shader{{
		sample: s.name, kernel: "custom", profiles: []profile{p}, driver: d, source: source, buffers: strings.Count(source, "var<storage"),
	}}, nil
}

// declareParams returns the declaration that the backend appends to a
// plan.Shader whose parameters are so many words.
func (d driver) declareParams(words int) string {
	const maxPushedWords = 32 // what Vulkan promises
	switch {
	case words == 0:
		return ""
	case d.features && words <= maxPushedWords:
		return "\nvar<push_constant> params: Params;\n"
	default:
		return "\n@group(1) @binding(0) var<uniform> params: Params;\n"
	}
}

// fileName returns a name for s's files that none of the others has.
func fileName(s *shader, others []*shader) string {
	kernel := strings.ReplaceAll(s.kernel, " ", "-")
	for n := 1; ; n++ {
		name := strings.Join([]string{s.sample, kernel, s.profiles[0].name, "naga" + s.driver.naga}, "_")
		if !slices.ContainsFunc(others, func(other *shader) bool { return other.file == name }) {
			return name
		}
		kernel = fmt.Sprintf("%s-%d", strings.ReplaceAll(s.kernel, " ", "-"), n+1)
	}
}
