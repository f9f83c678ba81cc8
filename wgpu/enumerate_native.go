//go:build !js && !weft_nogpu

package wgpu

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"

	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu/internal/driver"
	"github.com/weftgpu/weft/wgpu/internal/embedded"
	"github.com/weftgpu/weft/wgpu/internal/native"
	"github.com/weftgpu/weft/wgpu/internal/shared"
)

// enumerate returns at least one adapter, from the driver that the options choose.
func enumerate(_ context.Context, opts *Options) ([]driver.Adapter, error) {
	list, err := nativeDriver(opts)
	if err != nil {
		return nil, err
	}
	adapters := list(native.Primary)
	if opts.API == "opengl" {
		adapters = append(adapters, list(native.OpenGL)...)
	}
	if len(adapters) > 0 {
		return adapters, nil
	}
	if runtime.GOOS == "linux" {
		return nil, fmt.Errorf("%w: install the GPU's Vulkan driver, or a software one "+
			"(on Debian and Ubuntu: apt install libvulkan1 mesa-vulkan-drivers)", ErrNoAdapter)
	}
	return nil, fmt.Errorf("%w: install or update the GPU's driver", ErrNoAdapter)
}

func nativeDriver(opts *Options) (func(apis int) []driver.Adapter, error) {
	const advice = "set WEFT_WGPU_LIB to the path of wgpu-native 27"
	library := cmp.Or(opts.Library, os.Getenv("WEFT_WGPU_LIB"))
	switch {
	case opts.Driver == "browser":
		return nil, fmt.Errorf("%w: the browser driver needs a program built with GOOS=js", tensor.ErrArgument)
	case opts.Driver == "shared" && library == "":
		return nil, fmt.Errorf("%w: the shared driver has no library: %s", ErrNoAdapter, advice)
	case opts.Driver != "embedded" && library != "":
		return loadShared(library, opts)
	case !embedded.Linked:
		return nil, fmt.Errorf("%w: this build has no embedded driver: build with cgo, or %s", ErrNoAdapter, advice)
	}
	return embedded.Adapters, nil
}

func loadShared(library string, opts *Options) (func(apis int) []driver.Adapter, error) {
	list, err := shared.Load(library)
	if err == nil {
		return list, nil
	}
	origin := "WEFT_WGPU_LIB"
	if opts.Library != "" {
		origin = "Options.Library"
	}
	return nil, fmt.Errorf("cannot use %s, which %s names: %w", library, origin, err)
}
