//go:build !js && !weft_nogpu

package wgpu

// This file lets a name pick out any one adapter.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weftgpu/weft/wgpu/internal/driver"
)

// A numberedAdapter is one of several with the same name and API.
type numberedAdapter struct {
	driver.Adapter
	number int // from 1, in the driver's order
}

func (a numberedAdapter) Info() driver.Info {
	info := a.Adapter.Info()
	info.Name = fmt.Sprintf("%s #%d", info.Name, a.number)
	return info
}

// numberIdentical adds "#1", "#2" and so on to the names of identical adapters.
// One GPU that is reached through two APIs gets no number.
func numberIdentical(adapters []driver.Adapter) []driver.Adapter {
	positions := map[string][]int{}
	for i, a := range adapters {
		key := label(a.Info())
		positions[key] = append(positions[key], i)
	}
	for _, identical := range positions {
		if len(identical) > 1 {
			for n, i := range identical {
				adapters[i] = numberedAdapter{adapters[i], n + 1}
			}
		}
	}
	return adapters
}

// narrowToFullName releases the other adapters if the options give one's full
// name, which may also be part of another's, as with "RTX 4060" and "RTX 4060 Ti".
func (o *Options) narrowToFullName(adapters []driver.Adapter) []driver.Adapter {
	named := func(a driver.Adapter) bool {
		return o.Adapter != "" && o.matches(a.Info()) && strings.EqualFold(a.Info().Name, o.Adapter)
	}
	if !slices.ContainsFunc(adapters, named) {
		return adapters
	}
	var kept []driver.Adapter
	for _, a := range adapters {
		if named(a) {
			kept = append(kept, a)
		} else {
			a.Release()
		}
	}
	return kept
}
