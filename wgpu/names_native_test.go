//go:build !js && !weft_nogpu

package wgpu

import (
	"slices"
	"testing"

	"github.com/weftgpu/weft/wgpu/internal/driver"
)

// A listedAdapter can be listed, but not opened.
type listedAdapter struct {
	driver.Adapter
	name, api string
}

func (a listedAdapter) Info() driver.Info { return driver.Info{Name: a.name, API: a.api} }
func (a listedAdapter) Release()          {}

func TestEachAdapterHasANameThatPicksIt(t *testing.T) {
	list := func(int) []driver.Adapter {
		return []driver.Adapter{
			listedAdapter{name: "Arc", api: "vulkan"},
			listedAdapter{name: "RTX Ti", api: "vulkan"},
			listedAdapter{name: "Arc", api: "vulkan"},
			listedAdapter{name: "RTX", api: "vulkan"},
			listedAdapter{name: "RTX", api: "d3d12"},
		}
	}
	for name, want := range map[string][]string{
		"arc":    {"Arc #1 (vulkan)", "Arc #2 (vulkan)"},
		"Arc #2": {"Arc #2 (vulkan)"},
		"rt":     {"RTX Ti (vulkan)", "RTX (vulkan)", "RTX (d3d12)"},
		"rtx":    {"RTX (vulkan)", "RTX (d3d12)"},
	} {
		s := search{opts: &Options{Adapter: name}}
		adapters, err := s.from(list)
		if err == nil {
			adapters, err = s.choose(adapters, nil)
		}
		var got []string
		for _, a := range adapters {
			got = append(got, label(a.Info()))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q picks %q with the error %v, want %q", name, got, err, want)
		}
	}
}
