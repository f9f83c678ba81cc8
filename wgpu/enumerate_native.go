//go:build !js && !weft_nogpu

package wgpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu/internal/driver"
	"github.com/weftgpu/weft/wgpu/internal/dynlib"
	"github.com/weftgpu/weft/wgpu/internal/embedded"
	"github.com/weftgpu/weft/wgpu/internal/native"
	"github.com/weftgpu/weft/wgpu/internal/shared"
)

// noLibrary, as the value of WEFT_WGPU_LIB, turns off the search for wgpu-native.
const noLibrary = "off"

// enumerate returns at least one adapter. They all come from one driver: the
// library that is named, or else the first installed one that works, or else
// the embedded one.
func (s *search) enumerate(context.Context) ([]driver.Adapter, error) {
	library := cmp.Or(s.opts.Library, os.Getenv("WEFT_WGPU_LIB"))
	switch {
	case s.opts.Driver == "browser":
		return nil, fmt.Errorf("%w: the browser driver needs a program built with GOOS=js", tensor.ErrArgument)
	case s.opts.Driver == "embedded" || library == noLibrary:
		return s.fromEmbedded()
	case library != "":
		return s.fromNamed(library)
	}
	for _, path := range dynlib.Find("wgpu_native") {
		list, err := shared.Load(path)
		if err != nil {
			s.passOver(path, err)
			continue
		}
		adapters, err := s.from(list)
		if err == nil || s.opts.Driver == "shared" || !embedded.Linked {
			return adapters, err
		}
		if adapters, err = s.fromEmbedded(); err == nil {
			s.passOver(path, errors.New("it finds no adapter"))
		}
		return adapters, err
	}
	return s.fromEmbedded()
}

func (s *search) fromNamed(library string) ([]driver.Adapter, error) {
	list, err := shared.Load(library)
	if err == nil {
		return s.from(list)
	}
	origin := "WEFT_WGPU_LIB"
	if s.opts.Library != "" {
		origin = "Options.Library"
	}
	return nil, fmt.Errorf("cannot use %s, which %s names: %w", library, origin, err)
}

// fromEmbedded is the last resort, when there is no library to load.
func (s *search) fromEmbedded() ([]driver.Adapter, error) {
	const advice = "install wgpu-native 27, or set WEFT_WGPU_LIB to its path"
	switch {
	case s.opts.Driver == "shared":
		return nil, fmt.Errorf("%w: the shared driver has no library: %s", ErrNoAdapter, advice)
	case !embedded.Linked && runtime.GOOS == "windows" && runtime.GOARCH == "arm64":
		return nil, fmt.Errorf("%w: Windows on arm64 has no embedded driver: %s", ErrNoAdapter, advice)
	case !embedded.Linked:
		return nil, fmt.Errorf("%w: this build has no embedded driver: build with cgo, %s", ErrNoAdapter, advice)
	}
	return s.from(embedded.Adapters)
}

// from returns at least one of a driver's adapters.
func (s *search) from(list func(apis int) []driver.Adapter) ([]driver.Adapter, error) {
	adapters := list(native.Primary)
	if s.opts.API == "opengl" {
		adapters = append(adapters, list(native.OpenGL)...)
	}
	if len(adapters) > 0 {
		return s.opts.narrowToFullName(numberIdentical(adapters)), nil
	}
	if runtime.GOOS == "linux" {
		return nil, fmt.Errorf("%w: install the GPU's Vulkan driver, or a software one "+
			"(on Debian and Ubuntu: apt install libvulkan1 mesa-vulkan-drivers)", ErrNoAdapter)
	}
	return nil, fmt.Errorf("%w: install or update the GPU's driver", ErrNoAdapter)
}
